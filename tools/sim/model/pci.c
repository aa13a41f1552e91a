/*
 * Each switch has a host bridge and a root port of its own. There are as many as give every GPU a
 * NIC on its switch, and every NIC a GPU. All are on NUMA node 0, since KFD shows one CPU.
 */
#include "tools/sim/model/pci.h"

#include <inttypes.h>
#include <linux/pci_regs.h>
#include <stdio.h>
#include <string.h>

#include "tools/sim/model/hardware.h"

enum { FIRST_NIC_BUS = 0x20, FIRST_HOST_BUS = 0x80, BUSES_PER_SWITCH = 4 };
enum { VENDOR_AMD_CPU = 0x1022, VENDOR_BROADCOM = 0x1000, VENDOR_RED_HAT = 0x1b36 };
enum { CLASS_BRIDGE = 0x060400, CLASS_ETHERNET = 0x020000, CLASS_ACCELERATOR = 0x120000 };
enum { EXPRESS = 0x40, ACS = PCI_CFG_SPACE_SIZE, LANES = 16, SPEED_32_GT = 5 };

#define SMALL_BAR_BYTES (UINT64_C(256) << 20)

struct function {
    unsigned vendor, device, class, port_type;
    const char *driver;
};

static const struct function root_port = {VENDOR_AMD_CPU, 0x14ab, CLASS_BRIDGE,
                                          PCI_EXP_TYPE_ROOT_PORT, "pcieport"};
static const struct function upstream_port = {VENDOR_BROADCOM, 0xc030, CLASS_BRIDGE,
                                              PCI_EXP_TYPE_UPSTREAM, "pcieport"};
static const struct function downstream_port = {VENDOR_BROADCOM, 0xc030, CLASS_BRIDGE,
                                                PCI_EXP_TYPE_DOWNSTREAM, "pcieport"};
/* Soft-RoCE has no PCI driver. */
static const struct function nic_card = {VENDOR_RED_HAT, 0, CLASS_ETHERNET, PCI_EXP_TYPE_ENDPOINT,
                                         NULL};

struct folder {
    char path[TREE_PATH_BYTES];
};

static void put_word(uint8_t *space, unsigned offset, uint32_t word)
{
    memcpy(space + offset, &word, sizeof word);
}

/* Ports that face downstream have ACS, with no redirect turned on. */
static void add_config_space(struct tree *tree, const char *folder, const struct function *function)
{
    uint8_t space[PCI_CFG_SPACE_EXP_SIZE] = {0};
    uint32_t link = LANES << PCI_EXP_LNKSTA_NLW_SHIFT | SPEED_32_GT;
    put_word(space, PCI_VENDOR_ID, function->device << 16 | function->vendor);
    put_word(space, PCI_COMMAND,
             PCI_STATUS_CAP_LIST << 16 | PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER);
    put_word(space, PCI_CLASS_REVISION, function->class << 8);
    space[PCI_HEADER_TYPE] = function->class == CLASS_BRIDGE;
    space[PCI_CAPABILITY_LIST] = EXPRESS;
    put_word(space, EXPRESS, (function->port_type << 4 | 2) << 16 | PCI_CAP_ID_EXP);
    put_word(space, EXPRESS + PCI_EXP_LNKCAP, link);
    put_word(space, EXPRESS + PCI_EXP_LNKCTL, link << 16);
    if (function == &root_port || function == &downstream_port) {
        put_word(space, ACS, 1 << 16 | PCI_EXT_CAP_ID_ACS);
        put_word(space, ACS + PCI_ACS_CAP, PCI_ACS_SV | PCI_ACS_RR | PCI_ACS_CR | PCI_ACS_UF);
    }
    tree_add(tree, ENTRY_FILE, folder, "config", space, sizeof space);
}

/* RCCL finds a function as /sys/class/pci_bus/BUS/../../ADDRESS. */
static void add_bus(struct tree *tree, const char *bridge, int bus)
{
    char name[sizeof "0000:00"], folder[TREE_PATH_BYTES + sizeof "/pci_bus/0000:00"];
    snprintf(name, sizeof name, "0000:%02x", (uint8_t)bus);
    snprintf(folder, sizeof folder, "%s/pci_bus/%s", bridge, name);
    tree_add_link(tree, folder, "device", bridge);
    tree_add_link(tree, "/sys/class/pci_bus", name, folder);
}

/* Moves the folder down to the new function. */
static void add_function(struct tree *tree, struct folder *folder, int bus, int slot,
                         const struct function *function)
{
    char *path = folder->path, *end = path + strlen(path), driver[TREE_PATH_BYTES];
    add_bus(tree, path, bus);
    snprintf(end, path + sizeof folder->path - end, "/0000:%02x:%02x.0", bus, slot);
    tree_add_link(tree, "/sys/bus/pci/devices", end + 1, path);
    tree_add_link(tree, path, "subsystem", "/sys/bus/pci");
    if (function->driver) {
        snprintf(driver, sizeof driver, "/sys/bus/pci/drivers/%s", function->driver);
        tree_add_link(tree, path, "driver", driver);
        tree_add_link(tree, driver, end + 1, path);
    }
    tree_add_file(tree, path, "vendor", "0x%04x\n", function->vendor);
    tree_add_file(tree, path, "device", "0x%04x\n", function->device);
    tree_add_file(tree, path, "class", "0x%06x\n", function->class);
    tree_add_file(tree, path, "irq", "0\n");
    if (function->class != CLASS_ACCELERATOR)
        tree_add_file(tree, path, "resource", "0x0 0x0 0x0\n");
    tree_add_file(tree, path, "numa_node", "0\n");
    tree_add_file(tree, path, "max_link_speed", "32.0 GT/s PCIe\n");
    tree_add_file(tree, path, "current_link_speed", "32.0 GT/s PCIe\n");
    tree_add_file(tree, path, "max_link_width", "%d\n", LANES);
    tree_add_file(tree, path, "current_link_width", "%d\n", LANES);
    add_config_space(tree, path, function);
}

static void add_gpu(struct tree *tree, struct folder folder, const struct settings *settings,
                    int gpu)
{
    const uint64_t bar = settings->large_bar ? VRAM_BYTES : SMALL_BAR_BYTES;
    const uint64_t start = (gpu + UINT64_C(1)) << 40, prefetchable_64_bits = 0x14220c;
    add_function(tree, &folder, FIRST_PCI_BUS + gpu, 0,
                 &(struct function){PCI_VENDOR_AMD, gpu_models[settings->model].pci_device,
                                    CLASS_ACCELERATOR, PCI_EXP_TYPE_ENDPOINT, "amdgpu"});
    tree_add_file(tree, folder.path, "resource",
                  "0x%016" PRIx64 " 0x%016" PRIx64 " 0x%016" PRIx64 "\n", start, start + bar - 1,
                  prefetchable_64_bits);
    tree_add_file(tree, folder.path, "mem_info_vram_total", "%" PRIu64 "\n", VRAM_BYTES);
    tree_add_file(tree, folder.path, "mem_info_vis_vram_total", "%" PRIu64 "\n", bar);
    char name[NAME_MAX];
    snprintf(name, sizeof name, "drm/renderD%d",
             FIRST_RENDER_MINOR + gpu * partitions_of(settings));
    tree_add(tree, ENTRY_FOLDER, folder.path, name, "", 0);
}

/* The kernel's own link from the class to the virtual device is not the tree's to follow. */
static void add_nic(struct tree *tree, struct folder folder, int nic)
{
    static const char *const homes[] = {"/sys/class/infiniband", "/sys/devices/virtual/infiniband"};
    add_function(tree, &folder, FIRST_NIC_BUS + nic, 0, &nic_card);
    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        char device[TREE_PATH_BYTES];
        snprintf(device, sizeof device, "%s/rxe%d", homes[i], nic);
        tree_add_link(tree, device, "device", folder.path);
    }
}

static struct folder add_port(struct tree *tree, struct folder folder, int bus, int slot)
{
    add_function(tree, &folder, bus, slot, &downstream_port);
    return folder;
}

void pci_build(struct tree *tree, const struct settings *settings)
{
    int gpus = settings->gpus / partitions_of(settings);
    int nics = settings->guest == GUEST_NONE ? 0 : settings->nics;
    int switches = !gpus || (nics && nics < gpus) ? nics : gpus;
    tree_add(tree, ENTRY_FOLDER, "/sys/bus/pci", "devices", "", 0);
    for (int i = 0, gpu = 0, nic = 0; i < switches; i++) {
        int bus = FIRST_HOST_BUS + i * BUSES_PER_SWITCH, slot = 0;
        struct folder folder;
        snprintf(folder.path, sizeof folder.path, "/sys/devices/pci0000:%02x", bus);
        tree_claim(tree, folder.path);
        add_function(tree, &folder, bus, 1, &root_port);
        add_function(tree, &folder, bus + 1, 0, &upstream_port);
        for (; gpu < gpus && gpu * switches / gpus == i; gpu++)
            add_gpu(tree, add_port(tree, folder, bus + 2, slot++), settings, gpu);
        for (; nic < nics && nic * switches / nics == i; nic++)
            add_nic(tree, add_port(tree, folder, bus + 2, slot++), nic);
    }
}
