#include "suites/load/load.h"

#include <errno.h>
#include <stdlib.h>

#include "fixtures/gdr/pairs.h"
#include "fixtures/node/files.h"
#include "framework/fixture.h"
#include "framework/util.h"

SUITE(load, .order = 10, .only_when_named = true);

static size_t free_host_bytes(void)
{
    unsigned long long kib = 0;
    char *meminfo = node_read("/proc/meminfo");
    bool known = number_in(meminfo, "MemAvailable", &kib);
    free(meminfo);
    return known ? (size_t)kib * KIB : SIZE_MAX;
}

/* The most that a case may take of anything. */
static size_t share_of(size_t available)
{
    return available / 5 * 3;
}

static size_t spare_bytes(struct site at, const struct device *device)
{
    size_t available = same(device->name, "host") ? free_host_bytes() : free_bytes(at, device);
    if (available == SIZE_MAX)
        skip("unsupported", "nothing says how much memory of %s is free", device->name);
    return share_of(available);
}

/* Vendors number their BARs differently, but the largest shows the memory. 0 if it is unknown. */
static size_t largest_bar(const struct device *device)
{
    const struct node_device *gpu = node_gpu_named(this_node(), device->name);
    unsigned long long largest = 0, size;
    for (unsigned bar = 0; gpu && gpu->pci && bar <= 2; bar++)
        if (pci_bar_size(gpu->pci, bar, &size) && size > largest)
            largest = size;
    return largest;
}

size_t registrable_bytes(struct site at, struct path path)
{
    if (!path.gpu)
        return spare_bytes(at, device_named(at, "host"));
    size_t spare = spare_bytes(at, path.gpu), bar = largest_bar(path.gpu);
    return bar && share_of(bar) < spare ? share_of(bar) : spare;
}

struct buffer *buffer_beyond_4_gib(struct site at, const struct device *gpu, enum memory_kind kind)
{
    size_t spare = spare_bytes(at, gpu);
    if (spare < BEYOND_4_GIB)
        skip("gpu-busy", "%s can spare %zu MiB, and the case needs %zu", gpu->name, spare / MIB,
             BEYOND_4_GIB / MIB);
    return buffer_new(at, gpu, kind, BEYOND_4_GIB);
}

const size_t window_offsets[WINDOWS] = {
    0,
    MIB,
    BEYOND_4_GIB - WINDOW - 4 * GIB,
    2 * GIB - WINDOW / 2,
    4 * GIB - WINDOW / 2,
    4 * GIB + MIB,
    BEYOND_4_GIB - WINDOW,
};

struct windows windows_new(struct site at, const struct buffer *buffer)
{
    struct windows windows;
    for (size_t i = 0; i < WINDOWS; i++) {
        during("the window at offset %zu", window_offsets[i]);
        windows.at[i] = buffer_window(at, buffer, window_offsets[i], WINDOW);
        prime(at, windows.at[i], BACKGROUND);
    }
    return windows;
}

void check_all_windows(struct site at, const struct windows *windows, const char *after)
{
    for (size_t i = 0; i < WINDOWS; i++) {
        during("the window at offset %zu, after %s", window_offsets[i], after);
        check_bytes(at, windows->at[i]);
    }
}

void stop_below_limit(struct site at, const struct nic *nic, struct answer refusal,
                      const char *held, const char *cause)
{
    if (refusal.name == errno_name && refusal.code == EAGAIN)
        skip("rdma-cgroup", "the RDMA cgroup allows no more objects on %s after %s", nic->name,
             held);
    fail_at(at, "%s stopped at %s: %s gave %s. Most likely %s", nic->name, held, refusal.call,
            refusal.name(refusal.code), cause);
}
