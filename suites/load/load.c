#include "suites/load/load.h"

#include <stdlib.h>

#include "fixtures/node/files.h"
#include "framework/fixture.h"
#include "framework/util.h"

SUITE(load, .order = 11, .only_when_named = true);

static size_t free_host_bytes(void)
{
    unsigned long long kib = 0;
    char *meminfo = node_read("/proc/meminfo");
    bool known = number_in(meminfo, "MemAvailable", &kib);
    free(meminfo);
    return known ? (size_t)kib * KIB : SIZE_MAX;
}

size_t spare_bytes(struct site at, const struct device *device)
{
    size_t available = same(device->name, "host") ? free_host_bytes() : free_bytes(at, device);
    if (available == SIZE_MAX)
        skip("unsupported", "nothing says how much memory of %s is free", device->name);
    return available / 5 * 3;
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
