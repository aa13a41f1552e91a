#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "framework/tests/unit.h"
#include "tools/sim/model/topology.h"

#define NODES "/sys/class/kfd/kfd/topology/nodes"

static struct tree tree;

static void build(struct settings settings)
{
    tree_free(&tree);
    topology_build(&tree, &settings, NULL);
    ck_assert(!tree.incomplete);
}

static bool file_has(const char *path, const char *text)
{
    const struct tree_entry *entry = tree_find(&tree, path);
    return entry && strstr(entry->text, text);
}

static const char *listing(const char *folder)
{
    static char names[PATH_MAX];
    char name[NAME_MAX + 1];
    int used = 0;
    names[0] = '\0';
    for (size_t position = 0; tree_next_child(&tree, folder, &position, name);)
        used += snprintf(names + used, sizeof names - used, "%s%s", used ? " " : "", name);
    return names;
}

UNIT(topology_has_the_cpu_and_each_gpu)
{
    build((struct settings){.gpus = 3});
    ck_assert_str_eq(listing(NODES), "0 1 2 3");
    ck_assert_str_eq(listing("/dev/dri"), "renderD128 renderD129 renderD130");
    ck_assert_str_eq(listing("/sys/dev/char/226:130/device/drm"), "card2 renderD130");
    ck_assert(file_has(NODES "/0/properties", "\nsimd_count 0\n"));
    ck_assert(file_has(NODES "/3/properties", "\ndrm_render_minor 130\n"));
    build((struct settings){.gpus = 0});
    ck_assert_str_eq(listing(NODES), "0");
    ck_assert(!tree_has_folder(&tree, "/dev/dri"));
}

UNIT(topology_links_each_gpu_to_the_others_with_a_large_bar)
{
    build((struct settings){.gpus = 3, .large_bar = true});
    ck_assert_str_eq(listing(NODES "/0/io_links"), "0 1 2");
    ck_assert_str_eq(listing(NODES "/2/p2p_links"), "0 1");
    ck_assert(file_has(NODES "/2/p2p_links/0/properties", "node_from 2\nnode_to 1\n"));
    ck_assert(file_has(NODES "/2/p2p_links/1/properties", "node_from 2\nnode_to 3\n"));
    ck_assert(file_has(NODES "/2/mem_banks/0/properties", "heap_type 1\n"));
}

UNIT(topology_has_no_link_into_a_gpu_with_a_small_bar)
{
    build((struct settings){.gpus = 2});
    ck_assert(file_has(NODES "/0/properties", "\nio_links_count 0\n"));
    ck_assert(!tree_has_folder(&tree, NODES "/1/p2p_links"));
    ck_assert(file_has(NODES "/1/mem_banks/0/properties", "heap_type 2\n"));
}

UNIT(topology_shows_peer_memory_only_when_there_is_a_client)
{
    build((struct settings){.peer_memory = true});
    ck_assert_ptr_nonnull(tree_find(&tree, "/sys/kernel/mm/memory_peers/amdkfd/version"));
    build((struct settings){.peer_memory = false});
    ck_assert(!tree_has_folder(&tree, "/sys/kernel/mm/memory_peers"));
}

UNIT(topology_owns_all_of_its_files_and_not_their_neighbours)
{
    build((struct settings){.gpus = MAX_GPUS, .large_bar = true, .peer_memory = true});
    for (size_t i = 0; i < tree.count; i++)
        ck_assert_msg(tree_owns(&tree, tree.entries[i].path), "%s", tree.entries[i].path);
    ck_assert(tree_owns(&tree, "/dev/dri/renderD200"));
    ck_assert(!tree_owns(&tree, "/dev") && !tree_owns(&tree, "/dev/kfd0"));
    ck_assert(!tree_owns(&tree, "/sys/dev/char/2260:0"));
}

static const char *resolved(const char *path, bool follow_last)
{
    static char tidy[TREE_PATH_BYTES];
    return tree_resolve(&tree, path, follow_last, tidy) < 0 ? "refused" : tidy;
}

UNIT(paths_are_resolved_or_refused)
{
    tree_free(&tree);
    tree_add_link(&tree, "/a/b", "up", "/c/d");
    tree_add(&tree, ENTRY_LINK, "/c", "absolute", "/a/b/up", strlen("/a/b/up"));
    tree_add_link(&tree, "/a", "loop", "/a/loop/x");
    ck_assert_str_eq(resolved("//dev/./kfd/", true), "/dev/kfd");
    ck_assert_str_eq(resolved("/a/../..", true), "/");
    ck_assert_str_eq(resolved("/c/absolute/../e", false), "/c/e");
    ck_assert_str_eq(resolved("/a/b/up", true), "/c/d");
    ck_assert_str_eq(resolved("/a/b/up", false), "/a/b/up");
    ck_assert_str_eq(resolved("/a/b/up/", false), "/c/d");
    ck_assert_str_eq(resolved("/a/loop", true), "refused");
    ck_assert_str_eq(resolved("dev/kfd", true), "refused");
    char longest[TREE_PATH_BYTES + 1] = {0};
    memset(longest, 'x', TREE_PATH_BYTES);
    longest[0] = '/';
    ck_assert_str_eq(resolved(longest, true), "refused");
    longest[TREE_PATH_BYTES - 1] = '\0';
    ck_assert_str_eq(resolved(longest, true), longest);
}

/* The host bridge above a PCI function. */
static int bus_above(const char *before, int number, const char *after)
{
    char link[PATH_MAX];
    snprintf(link, sizeof link, "%s%d%s", before, number, after);
    const char *folder = resolved(link, true), start[] = "/sys/devices/pci0000:";
    ck_assert_msg(strstr(folder, start) == folder && tree_has_folder(&tree, folder), "%s", folder);
    return (int)strtol(folder + strlen(start), NULL, 16);
}

UNIT(pci_gives_every_gpu_a_nic_on_its_switch_and_every_nic_a_gpu)
{
    for (int gpus = 1; gpus <= MAX_GPUS; gpus++)
        for (int nics = 1; nics <= MAX_NICS; nics++) {
            build((struct settings){.gpus = gpus, .nics = nics, .guest = GUEST_6_12});
            int pairs = 0, paired_gpus = 0, paired_nics = 0;
            for (int gpu = 0; gpu < gpus; gpu++)
                for (int nic = 0; nic < nics; nic++)
                    if (bus_above("/sys/bus/pci/devices/0000:1", gpu, ":00.0") ==
                        bus_above("/sys/class/infiniband/rxe", nic, "/device")) {
                        ck_assert(gpus != nics || gpu == nic);
                        pairs++;
                        paired_gpus |= 1 << gpu;
                        paired_nics |= 1 << nic;
                    }
            ck_assert(paired_gpus == (1 << gpus) - 1 && paired_nics == (1 << nics) - 1);
            ck_assert_int_eq(pairs, gpus > nics ? gpus : nics);
        }
}

UNIT(pci_has_one_function_for_a_partitioned_gpu_and_no_nic_outside_a_guest)
{
    build((struct settings){.gpus = 4, .partitions = 4, .model = MODEL_MI300X, .nics = 1});
    ck_assert_str_eq(listing("/sys/bus/pci/devices"),
                     "0000:80:01.0 0000:81:00.0 0000:82:00.0 0000:10:00.0");
}
