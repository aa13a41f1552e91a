/* One buffer on several NICs, as libraries register it to use every rail. */
#include "fixtures/gdr/route.h"
#include "fixtures/memory/bytes.h"
#include "fixtures/verbs/transfer.h"
#include "framework/inventory.h"

enum { MOST_NICS = 4, BLOCK = 4 * MIB, WINDOW = 64 * KIB, OFFSET = 4099, LENGTH = 9000 };

/* The case's own path comes first. */
static struct path paths[MOST_NICS];
static size_t path_count;

static void find_paths(void)
{
    const char *obstacle = NULL;
    paths[0] = this_path(HERE);
    path_count = 1;
    FOR_EACH(nic, inventory.devices) {
        if (path_count == MOST_NICS || !is_selected(nic, "nic") ||
            same(nic->name, paths->nic->name) || !inventory_meets(nic->name, "nic.transfer"))
            continue;
        paths[path_count] = (struct path){paths->gpu, nic_named(HERE, nic->name), paths->route};
        obstacle = why_unreachable(HERE, paths[path_count]);
        path_count += !obstacle;
    }
    if (path_count == 1)
        skip("one-nic", "no second NIC reaches %s%s%s", paths->gpu->name, obstacle ? ": " : "",
             obstacle ? obstacle : "");
}

/* Each NIC writes, and the next one reads what it wrote. */
static void check_transfers(struct region **windows, struct link **links, size_t first)
{
    prime(HERE, windows[first]->buffer, BACKGROUND);
    for (size_t i = first; i < path_count; i++) {
        size_t next = i + 1 < path_count ? i + 1 : first, at = OFFSET + i * LENGTH;
        struct region *from =
            region_new(HERE, paths[i].nic, source_new(HERE, HOST, MEMORY_PLAIN, LENGTH));
        struct region *back =
            region_new(HERE, paths[next].nic, target_new(HERE, HOST, MEMORY_PLAIN, LENGTH));
        CHECK_OK(transfer_verified(HERE, links[i],
                                   (struct transfer){RDMA_WRITE, windows[i], at, from, 0, LENGTH}));
        CHECK_OK(transfer_verified(
            HERE, links[next], (struct transfer){RDMA_READ, back, 0, windows[next], at, LENGTH}));
    }
}

/* False if nothing shows where the buffer is. */
static bool check_accounts(struct gpu_usage before)
{
    struct obstacle moved = path_placement(HERE, paths[0], before, BLOCK);
    struct gpu_usage now = gpu_usage(paths->gpu);
    CHECK_THAT(!moved.message, "%s", moved.message);
    CHECK_THAT(now.vram < before.vram + BLOCK,
               "the process is charged %zu MiB more of %s's memory than before the buffer of %zu "
               "MiB was registered",
               (now.vram - before.vram) / MIB, paths->gpu->name, BLOCK / MIB);
    return !moved.unproven;
}

static void register_everywhere(const struct buffer *block)
{
    struct buffer *start = buffer_window(HERE, block, 0, WINDOW);
    struct region *regions[MOST_NICS];
    const size_t count = path_count;
    for (size_t i = 0; i < count; i++)
        regions[i] = path_region(HERE, paths[i], start);
    for (size_t i = 0; i < count; i++)
        CHECK_OK(deregister(HERE, regions[i]));
}

CASE(gdr, shared,
     .claim =
         "A buffer that is registered on up to four NICs at once takes transfers through each, "
         "stays on the GPU, is charged once, and is given back.",
     ON_EACH_PATH, .surveys = ALL("nic"))
{
    find_paths();
    const size_t count = path_count;
    struct buffer *block = buffer_new(HERE, paths->gpu, MEMORY_DEVICE, BLOCK);
    struct buffer *start = buffer_window(HERE, block, 0, WINDOW);
    struct region *wholes[MOST_NICS], *windows[MOST_NICS] = {0};
    struct link *links[MOST_NICS] = {0};
    /* The runtime's first copies allocate, which would blur the accounts. */
    prime(HERE, start, BACKGROUND);
    check_bytes(HERE, start);
    struct gpu_usage before = gpu_usage(paths->gpu);
    observe_number("nics", (intmax_t)count);
    observe_text("driver_accounting", before.known ? "yes" : "no");

    bool stayed = true;
    for (size_t i = 0; i < count; i++) {
        during("registered on %zu NICs, the last of them %s", i + 1, paths[i].nic->name);
        wholes[i] = path_region(HERE, paths[i], block);
        stayed &= check_accounts(before);
        windows[i] = region_part(HERE, wholes[i], start);
        links[i] = link_new(HERE, paths[i].nic);
    }
    for (size_t i = 0; i < count; i++) {
        check_transfers(windows, links, i);
        during("after deregistering on %s", paths[i].nic->name);
        CHECK_OK(deregister(HERE, wholes[i]));
        stayed &= check_accounts(before);
    }
    during("after registering on %zu NICs, deregistering and freeing", count);
    check_gpu_regains(HERE, paths->gpu, MEMORY_DEVICE, register_everywhere);
    if (!stayed)
        skip("placement-unknown",
             "the bytes arrive, but nothing shows that the buffer stayed on %s", paths->gpu->name);
}
