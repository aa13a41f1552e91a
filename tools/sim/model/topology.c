/* KFD node 0 is the CPU; node N is GPU N - 1. */
#include "tools/sim/model/topology.h"

#include <inttypes.h>
#include <linux/kfd_sysfs.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "tools/sim/model/hardware.h"
#include "tools/sim/model/pci.h"
#include "tools/sim/model/sysroot.h"

enum {
    CPU_NODE = 0,
    SIMDS_PER_COMPUTE_UNIT = 4,
    HIVE_ID = 0x5eed,
    PCI_BUS_SHIFT = 8,
    FIRST_UNIQUE_ID = 0xe0000,
    HOST_LINK_WEIGHT = 20,
    PEER_LINK_WEIGHT = 40,
    DRAM_BUS_BITS = 64,
    HBM_BUS_BITS = 4096,
    PATH_BYTES = 96,
};

static const int cache_kib[] = {16, 8192};

/* On a real node the second is a link to the first. */
static const char *const topology_folders[] = {
    "/sys/devices/virtual/kfd/kfd/topology",
    "/sys/class/kfd/kfd/topology",
};

/* A real GPU's files are hidden, so that the runtime cannot mix it up with the model. */
static const char *const owned_paths[] = {
    "/dev/kfd",
    "/dev/dri",
    "/sys/bus/pci",
    "/sys/class/kfd",
    "/sys/class/pci_bus",
    "/sys/dev/char/226:", /* RENDER_MAJOR */
    "/sys/devices/virtual/kfd",
    "/sys/kernel/mm/memory_peers",
    "/sys/module/amdgpu",
};

struct node {
    struct tree *tree;
    const struct settings *settings;
    int number;
    char folder[PATH_BYTES];
};

static uint32_t first_simd_id(const struct node *node)
{
    const uint32_t gpu_processors = 0x80000000, ids_per_node = 0x1000;
    return gpu_processors + ids_per_node * node->number;
}

static void add_memory(const struct node *node, int heap_type, uint64_t bytes, int bus_bits)
{
    tree_add_file(node->tree, node->folder, "mem_banks/0/properties",
                  "heap_type %d\nsize_in_bytes %" PRIu64 "\nflags 0\nwidth %d\nmem_clk_max 1600\n",
                  heap_type, bytes, bus_bits);
}

static void add_link(const struct node *node, const char *kind, int index, int to)
{
    char name[PATH_BYTES];
    snprintf(name, sizeof name, "%s/%d/properties", kind, index);
    tree_add_file(node->tree, node->folder, name,
                  "type %d\nnode_from %d\nnode_to %d\nweight %d\n"
                  "min_bandwidth 312\nmax_bandwidth 32000\nflags %d\n",
                  HSA_IOLINK_TYPE_PCIEXPRESS, node->number, to,
                  node->number == CPU_NODE || to == CPU_NODE ? HOST_LINK_WEIGHT : PEER_LINK_WEIGHT,
                  HSA_IOLINK_FLAGS_ENABLED);
}

static void add_cpu(const struct node *node)
{
    /* HIP takes a link from the CPU as proof of a large BAR; 5.2 then writes straight to VRAM. */
    int links = node->settings->large_bar ? node->settings->gpus : 0;
    tree_add_file(node->tree, node->folder, "gpu_id", "0\n");
    tree_add_file(node->tree, node->folder, "properties",
                  "cpu_cores_count %ld\nsimd_count 0\nmem_banks_count 1\ncaches_count 0\n"
                  "io_links_count %d\np2p_links_count 0\ncpu_core_id_base 0\n"
                  "max_engine_clk_ccompute 2000\n",
                  sysconf(_SC_NPROCESSORS_ONLN), links);
    add_memory(node, HSA_MEM_HEAP_TYPE_SYSTEM, sysconf(_SC_PHYS_PAGES) * PAGE_BYTES, DRAM_BUS_BITS);
    for (int i = 0; i < links; i++)
        add_link(node, "io_links", i, i + 1);
}

static void add_gpu_properties(const struct node *node, int peers)
{
    const struct gpu_model *model = &gpu_models[node->settings->model];
    int gpu = node->number - 1, parts = partitions_of(node->settings);
    /* The driver numbers partitions in the function bits, though PCI has only function 0. */
    int location = (FIRST_PCI_BUS + gpu / parts) << PCI_BUS_SHIFT | gpu % parts;
    unsigned capability = HSA_CAP_DOORBELL_TYPE_2_0 << HSA_CAP_DOORBELL_TYPE_TOTALBITS_SHIFT |
                          HSA_CAP_SRAM_EDCSUPPORTED | HSA_CAP_MEM_EDCSUPPORTED |
                          (node->settings->svm ? HSA_CAP_SVMAPI_SUPPORTED : 0);
    tree_add_file(node->tree, node->folder, "properties",
                  "cpu_cores_count 0\nsimd_count %d\nmem_banks_count 1\ncaches_count %zu\n"
                  "io_links_count 1\np2p_links_count %d\nsimd_id_base %u\nmax_waves_per_simd 8\n"
                  "lds_size_in_kb 64\ngds_size_in_kb 0\nnum_gws 64\nwave_front_size 64\n"
                  "array_count %d\nsimd_arrays_per_engine 1\ncu_per_simd_array %d\n"
                  "simd_per_cu %d\nmax_slots_scratch_cu 32\ngfx_target_version %d\n"
                  "vendor_id %d\ndevice_id %d\nlocation_id %d\ndomain 0\ndrm_render_minor %d\n"
                  "hive_id %d\nnum_sdma_engines 2\nnum_sdma_xgmi_engines 0\n"
                  "num_sdma_queues_per_engine 8\nnum_cp_queues 24\nmax_engine_clk_fcompute 1700\n"
                  "local_mem_size 0\nfw_version 78\ncapability %u\nsdma_fw_version 8\n"
                  "unique_id %d\nnum_xcc 1\n",
                  SHADER_ENGINES * COMPUTE_UNITS_PER_ENGINE * SIMDS_PER_COMPUTE_UNIT,
                  COUNT_OF(cache_kib), peers, first_simd_id(node), SHADER_ENGINES,
                  COMPUTE_UNITS_PER_ENGINE, SIMDS_PER_COMPUTE_UNIT, model->gfx_target,
                  PCI_VENDOR_AMD, model->pci_device, location, FIRST_RENDER_MINOR + gpu,
                  model->xgmi ? HIVE_ID : 0, capability, FIRST_UNIQUE_ID + gpu);
}

static void add_gpu(const struct node *node)
{
    bool large_bar = node->settings->large_bar;
    int peers = large_bar ? node->settings->gpus - 1 : 0;
    tree_add_file(node->tree, node->folder, "gpu_id", "%u\n", gpu_id_of(node->number - 1));
    add_gpu_properties(node, peers);
    add_memory(node, large_bar ? HSA_MEM_HEAP_TYPE_FB_PUBLIC : HSA_MEM_HEAP_TYPE_FB_PRIVATE,
               VRAM_BYTES, HBM_BUS_BITS);
    for (size_t i = 0; i < COUNT_OF(cache_kib); i++) {
        char name[PATH_BYTES];
        snprintf(name, sizeof name, "caches/%zu/properties", i);
        tree_add_file(node->tree, node->folder, name,
                      "processor_id_low %u\nlevel %zu\nsize %d\ncache_line_size 64\ntype %d\n"
                      "sibling_map 1\n",
                      first_simd_id(node), i + 1, cache_kib[i],
                      HSA_CACHE_TYPE_DATA | HSA_CACHE_TYPE_HSACU);
    }
    add_link(node, "io_links", 0, CPU_NODE);
    for (int i = 0; i < peers; i++)
        add_link(node, "p2p_links", i, i + 1 < node->number ? i + 1 : i + 2);
}

static void add_topology(struct tree *tree, const struct settings *settings, const char *folder)
{
    tree_add_file(tree, folder, "generation_id", "1\n");
    tree_add_file(tree, folder, "system_properties",
                  "platform_oem 0\nplatform_id 0\nplatform_rev 0\n");
    for (int number = 0; number <= settings->gpus; number++) {
        struct node node = {.tree = tree, .settings = settings, .number = number};
        snprintf(node.folder, sizeof node.folder, "%s/nodes/%d", folder, number);
        if (number == CPU_NODE)
            add_cpu(&node);
        else
            add_gpu(&node);
    }
}

/* libdrm tells GPUs apart by their cardN. Without one, virtual memory on the second GPU faults. */
static void add_render_node(struct tree *tree, int gpu)
{
    int render_minor = FIRST_RENDER_MINOR + gpu;
    char path[PATH_BYTES], name[PATH_BYTES];
    snprintf(path, sizeof path, "/dev/dri/renderD%d", render_minor);
    tree_add_device(tree, path, makedev(RENDER_MAJOR, render_minor));

    snprintf(path, sizeof path, "/sys/dev/char/%d:%d/device/drm", RENDER_MAJOR, render_minor);
    snprintf(name, sizeof name, "card%d/dev", gpu);
    tree_add_file(tree, path, name, "%d:%d\n", RENDER_MAJOR, gpu);
    snprintf(name, sizeof name, "renderD%d/dev", render_minor);
    tree_add_file(tree, path, name, "%d:%d\n", RENDER_MAJOR, render_minor);
}

void topology_build(struct tree *tree, const struct settings *settings, const char *sysroot)
{
    for (size_t i = 0; i < COUNT_OF(owned_paths); i++)
        tree_claim(tree, owned_paths[i]);
    if (sysroot)
        sysroot_load(tree, sysroot);
    else
        pci_build(tree, settings);
    tree_add_device(tree, "/dev/kfd", makedev(KFD_MAJOR, 0));
    tree_add_file(tree, "/sys/module/amdgpu", "initstate", "live\n");
    for (size_t i = 0; i < COUNT_OF(topology_folders); i++)
        add_topology(tree, settings, topology_folders[i]);
    for (int gpu = 0; gpu < settings->gpus; gpu++)
        add_render_node(tree, gpu);
    if (!sysroot && settings->peer_memory && settings->fault != PEERMEM_UNLISTED)
        tree_add_file(tree, "/sys/kernel/mm/memory_peers/amdkfd", "version", "1.0\n");
}
