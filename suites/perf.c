/* Bandwidth and the cost of registration, for GPU memory beside host memory on the same NIC. */
#include "fixtures/gdr/route.h"
#include "fixtures/memory/bytes.h"
#include "fixtures/memory/repeated.h"
#include "fixtures/settings.h"
#include "fixtures/verbs/memlock.h"
#include "fixtures/verbs/transfer.h"
#include "framework/util.h"

SUITE(perf, .order = 9, .only_when_named = true);

#define MEASURES_TRANSFERS CONTROLLED, .alone = true

enum { MESSAGE = 64 * KIB };

static struct region *host_region(const struct nic *nic)
{
    return region_new(HERE, nic, buffer_new(HERE, HOST, MEMORY_PLAIN, MESSAGE));
}

/* Between host memory and the region, which is the remote side. */
static intmax_t bandwidth(enum operation operation, struct region *remote)
{
    struct region *local = host_region(remote->nic);
    struct region *to = operation == RDMA_WRITE ? remote : local;
    struct region *from = operation == RDMA_WRITE ? local : remote;
    prime(HERE, from->buffer, PAYLOAD);
    prime(HERE, to->buffer, BACKGROUND);
    return measure_bandwidth(HERE, link_new(HERE, remote->nic),
                             (struct transfer){operation, to, 0, from, 0, MESSAGE});
}

CASE(perf, host_bandwidth,
     .claim = "Host memory takes a full queue of 64 KiB writes and reads, at a recorded rate.",
     .each = ALL("nic"), MEASURES_TRANSFERS)
{
    struct region *remote = host_region(this_nic(HERE));
    intmax_t writes = bandwidth(RDMA_WRITE, remote), reads = bandwidth(RDMA_READ, remote);
    observe_number("write_mbit", writes);
    observe_number("read_mbit", reads);
    remark("writes %jd Mbit/s, reads %jd Mbit/s", writes, reads);
}

static void check_bandwidth(enum operation operation)
{
    struct path path = this_path(HERE);
    struct buffer *on_gpu = buffer_new(HERE, path.gpu, MEMORY_DEVICE, MESSAGE);
    intmax_t host_mbit = bandwidth(operation, host_region(path.nic));
    intmax_t gpu_mbit = bandwidth(operation, path_region(HERE, path, on_gpu));

    observe_number("host_mbit", host_mbit);
    observe_number("gpu_mbit", gpu_mbit);
    if (fixture_settings.least_gbit > 0)
        CHECK_THAT((double)gpu_mbit >= fixture_settings.least_gbit * 1000,
                   "expected at least %g Gbit/s, got %jd Mbit/s; host memory gives %jd Mbit/s",
                   fixture_settings.least_gbit, gpu_mbit, host_mbit);
    remark("GPU %jd Mbit/s, host %jd Mbit/s", gpu_mbit, host_mbit);
}

CASE(perf, write_bandwidth,
     .claim = "A full queue of RDMA writes into GPU memory gives the right bytes, at a recorded "
              "rate that is not below any --min-bandwidth.",
     .each = ALL("gpu", "near_nic", "route"), MEASURES_TRANSFERS)
{
    check_bandwidth(RDMA_WRITE);
}

CASE(perf, read_bandwidth,
     .claim = "A full queue of RDMA reads from GPU memory gives the right bytes, at a recorded "
              "rate that is not below any --min-bandwidth.",
     .each = ALL("gpu", "near_nic", "route"), MEASURES_TRANSFERS)
{
    check_bandwidth(RDMA_READ);
}

static intmax_t fastest_registration_us(struct path path, struct buffer *buffer)
{
    double fastest = 0;
    for (int round = 0; round < 20; round++) {
        struct region *region = region_over(HERE, path.nic, buffer, 0, buffer->size);
        double start = monotonic_seconds();
        CHECK_OK(path_register(HERE, path, region));
        double seconds = monotonic_seconds() - start;
        fastest = !round || seconds < fastest ? seconds : fastest;
        CHECK_OK(deregister(HERE, region));
    }
    return (intmax_t)(fastest * 1e6);
}

CASE(perf, registration, .claim = "Registering 2 MiB, its export included, takes a recorded time.",
     .each = ALL("gpu", "near_nic", "route"), .alone = true)
{
    struct path path = this_path(HERE);
    intmax_t host_us = fastest_registration_us(path, source_new(HERE, HOST, MEMORY_PLAIN, 2 * MIB));
    intmax_t gpu_us =
        fastest_registration_us(path, buffer_new(HERE, path.gpu, MEMORY_DEVICE, 2 * MIB));
    observe_number("host_us", host_us);
    observe_number("gpu_us", gpu_us);
    remark("GPU %jd us, host %jd us", gpu_us, host_us);
}

/* Past the 2 GiB and 4 GiB at which NICs and IOMMUs are known to give up. */
#define LARGEST_TRIED (8192 * MIB)

/* Doubles the size, since the advertised limit can be wrong either way. */
static void find_largest(struct path path, const struct device *device, size_t most,
                         struct buffer *(*make)(const struct device *device, size_t size))
{
    const char *stopped_by = "the end of the test";
    size_t largest = 0;
    for (size_t size = MIB; size <= most; size *= 2) {
        struct buffer *buffer = make(device, size);
        struct region *region = region_over(HERE, path.nic, buffer, 0, size);
        region->probes_limit = largest > 0;
        struct answer answer = path_register(HERE, path, region);
        if (answer.code && largest) {
            stopped_by = memlock_refused(region, answer) ? "memlock" : answer.name(answer.code);
            break;
        }
        CHECK_OK(answer);
        CHECK_OK(deregister(HERE, region));
        MUST(buffer_free(HERE, buffer));
        largest = size;
    }
    uintmax_t advertised = path.nic->device_attributes.max_mr_size / MIB;
    observe_number("largest_mib", (intmax_t)(largest / MIB));
    observe_number("advertised_mib", (intmax_t)advertised);
    observe_text("stopped_by", stopped_by);
    remark("%zu MiB, stopped by %s; %ju MiB advertised", largest / MIB, stopped_by, advertised);
}

static struct buffer *host_block(const struct device *host, size_t size)
{
    return repeated_pages(HERE, host, size);
}

CASE(perf, largest_host_region,
     .claim = "The largest host region that registers, up to 8 GiB, is recorded beside the "
              "advertised limit.",
     .each = ALL("nic"), .alone = true)
{
    find_largest((struct path){.nic = this_nic(HERE)}, HOST, LARGEST_TRIED, host_block);
}

static struct buffer *gpu_block(const struct device *gpu, size_t size)
{
    return buffer_new(HERE, gpu, MEMORY_DEVICE, size);
}

CASE(perf, largest_gpu_region,
     .claim = "The largest GPU region that registers, up to 8 GiB or a quarter of what is free, is "
              "recorded.",
     .each = ALL("gpu", "near_nic", "route"), .alone = true)
{
    struct path path = this_path(HERE);
    find_largest(path, path.gpu, size_that_fits(HERE, path.gpu, LARGEST_TRIED), gpu_block);
}
