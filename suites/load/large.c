/* Regions that reach beyond 4 GiB. Few bytes are moved. */
#include "fixtures/memory/repeated.h"
#include "fixtures/verbs/transfer.h"
#include "suites/load/load.h"

enum { START = 4099, LENGTH = WINDOW - 2 * START };

/* Into the window and out again. */
static void check_transfers(struct link *link, const struct region *window)
{
    struct region *host = region_new(HERE, link->nic, source_new(HERE, HOST, MEMORY_PLAIN, LENGTH));
    CHECK_OK(transfer_verified(HERE, link,
                               (struct transfer){RDMA_WRITE, window, START, host, 0, LENGTH}));
    prime(HERE, host->buffer, BACKGROUND);
    CHECK_OK(transfer_verified(HERE, link,
                               (struct transfer){RDMA_READ, host, 0, window, START, LENGTH}));
}

static void must_have_registered(const struct region *whole, struct answer answer)
{
    uintmax_t advertised = whole->nic->device_attributes.max_mr_size / MIB;
    observe_number("advertised_mib", (intmax_t)advertised);
    if (answer.code && advertised < whole->size / MIB)
        skip("unsupported", "%s advertises regions of at most %ju MiB", whole->nic->name,
             advertised);
    if (answer.code)
        stop_below_limit(HERE, whole->nic, answer,
                         scratch_text(HERE, "a region of %zu MiB, though it advertises %ju MiB",
                                      whole->size / MIB, advertised),
                         "its driver cannot list so many pages for one region; "
                         "perf.largest_* find the size that works");
}

static void check_through_windows(const struct region *whole, const struct windows *windows)
{
    struct link *link = link_new(HERE, whole->nic);
    for (size_t i = 0; i < WINDOWS; i++) {
        during("the window at offset %zu", window_offsets[i]);
        check_transfers(link, region_part(HERE, whole, windows->at[i]));
    }
    check_all_windows(HERE, windows, "transfers to all");
}

CASE(load, large_host_region,
     .claim = "One host region beyond 4 GiB takes writes and reads below, across and above that "
              "line.",
     .each = ALL("nic"), CONTROLLED, HEAVY)
{
    struct buffer *buffer = repeated_pages(HERE, HOST, BEYOND_4_GIB);
    for (size_t i = 0; i < WINDOWS; i++)
        give_own_pages(HERE, buffer, window_offsets[i], WINDOW);
    struct region *whole = region_over(HERE, this_nic(HERE), buffer, 0, buffer->size);
    must_have_registered(whole, register_address(HERE, whole));
    struct windows windows = windows_new(HERE, buffer);
    check_through_windows(whole, &windows);
}

CASE(load, large_gpu_region,
     .claim = "One GPU region beyond 4 GiB stays there, and takes writes and reads below, across "
              "and above that line.",
     ON_EACH_PATH, HEAVY)
{
    struct path path = this_path(HERE);
    bool fits_bar = registrable_bytes(HERE, path) >= BEYOND_4_GIB;
    struct buffer *buffer = buffer_beyond_4_gib(HERE, path.gpu, MEMORY_DEVICE);
    if (!fits_bar)
        skip("unsupported", "the BAR of %s is too small for a region beyond 4 GiB", path.gpu->name);
    struct windows windows = windows_new(HERE, buffer);
    struct region *whole = region_over(HERE, path.nic, buffer, 0, buffer->size);

    during("%zu MiB", buffer->size / MIB);
    struct gpu_usage before = gpu_usage(path.gpu);
    must_have_registered(whole, path_register(HERE, path, whole));
    struct obstacle moved = path_placement(HERE, path, before, buffer->size);
    CHECK_THAT(!moved.message, "%s", moved.message);
    check_through_windows(whole, &windows);
    if (moved.unproven)
        skip("placement-unknown",
             "the bytes arrive, but nothing shows that the region stayed on %s", path.gpu->name);
}

CASE(load, far_gpu_region,
     .claim = "A small region that lies beyond the first 4 GiB of a GPU buffer takes writes and "
              "reads.",
     ON_EACH_PATH, HEAVY)
{
    struct path path = this_path(HERE);
    struct windows windows = windows_new(HERE, buffer_beyond_4_gib(HERE, path.gpu, MEMORY_DEVICE));

    during("the window at offset %zu", window_offsets[WINDOWS - 1]);
    check_transfers(link_new(HERE, path.nic), path_region(HERE, path, windows.at[WINDOWS - 1]));
    check_all_windows(HERE, &windows, "transfers to the last");
}
