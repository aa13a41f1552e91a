/* Verified transfers into and out of GPU memory, by one route at a time. */
#include <errno.h>

#include "fixtures/gdr/pairs.h"
#include "fixtures/gdr/route.h"
#include "fixtures/memory/bytes.h"
#include "fixtures/verbs/transfer.h"

/* Whole pages even where they are large, so that offset 0 is aligned and still has a guard. */
enum { GUARD = 64 * KIB, FARTHEST = 128 * KIB };

struct range {
    size_t offset, size;
};

static struct region *register_range(struct path path, struct buffer *buffer, size_t offset,
                                     size_t size)
{
    struct region *region = region_over(HERE, path.nic, buffer, offset, size);
    CHECK_OK(path_register(HERE, path, region));
    return region;
}

/* Both regions are exactly the range, so the offset has to survive registration too. */
static void check_range(struct path path, struct link *link, enum operation operation,
                        struct buffer *target, struct buffer *source, struct range range)
{
    size_t offset = GUARD + range.offset;
    during("%zu bytes at offset %zu", range.size, offset);
    struct region *to = register_range(path, target, offset, range.size);
    struct region *from = register_range(path, source, offset, range.size);

    CHECK_OK(transfer_verified(HERE, link,
                               (struct transfer){operation, to, offset, from, offset, range.size}));
    CHECK_OK(deregister(HERE, from));
    CHECK_OK(deregister(HERE, to));
    /* Back to a background, so that the next transfer changes every byte. */
    prime(HERE, target, BACKGROUND);
}

/* Into the GPU, out of it, and from one of its buffers to another. */
static void check_directions(struct path path, enum operation operation, enum memory_kind kind,
                             const struct range *ranges, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        if (size < ranges[i].offset + ranges[i].size)
            size = ranges[i].offset + ranges[i].size;
    size += 2 * GUARD;

    struct link *link = link_new(HERE, path.nic);
    struct buffer *host_source = source_new(HERE, HOST, MEMORY_PLAIN, size);
    struct buffer *host_target = target_new(HERE, HOST, MEMORY_PLAIN, size);
    struct buffer *gpu_source = source_new(HERE, path.gpu, kind, size);
    struct buffer *gpu_target = target_new(HERE, path.gpu, kind, size);
    for (size_t i = 0; i < count; i++) {
        check_range(path, link, operation, gpu_target, host_source, ranges[i]);
        check_range(path, link, operation, host_target, gpu_source, ranges[i]);
        check_range(path, link, operation, gpu_target, gpu_source, ranges[i]);
    }
    check_bytes(HERE, gpu_source);
}

static void check_operation(enum operation operation)
{
    const size_t page = page_size();
    /* Up to 64 bytes fit in a completion, where a NIC may leave them for the CPU to store. */
    const struct range ranges[] = {
        {0, 1},           {0, 2 * page}, {100, 64},
        {page - 1, 2},    {page, 33},    {page + 3, 1},
        {page + 3, 9000}, {FARTHEST, 7}, {FARTHEST, 64 * KIB + 1},
    };
    check_directions(this_path(HERE), operation, MEMORY_DEVICE, ranges, COUNT(ranges));
}

CASE(gdr, write,
     .claim = "RDMA writes into, out of and within GPU memory land exactly, at any offset.",
     ON_EACH_PATH)
{
    check_operation(RDMA_WRITE);
}

CASE(gdr, read,
     .claim = "RDMA reads into, out of and within GPU memory land exactly, at any offset.",
     ON_EACH_PATH)
{
    check_operation(RDMA_READ);
}

CASE(gdr, send, .claim = "Sends into, out of and within GPU memory land exactly, at any offset.",
     ON_EACH_PATH)
{
    check_operation(SEND_RECEIVE);
}

CASE(gdr, large,
     .claim = "Writes, reads and sends of 3 MiB, across the GPU's largest pages, land exactly.",
     ON_EACH_PATH)
{
    const struct range range = {4099, 3 * MIB + 5};
    const size_t size = 2 * GUARD + range.offset + range.size;
    struct path path = this_path(HERE);
    struct link *link = link_new(HERE, path.nic);
    struct buffer *gpu_source = source_new(HERE, path.gpu, MEMORY_DEVICE, size);
    struct buffer *gpu_target = target_new(HERE, path.gpu, MEMORY_DEVICE, size);

    check_range(path, link, RDMA_WRITE, gpu_target, source_new(HERE, HOST, MEMORY_PLAIN, size),
                range);
    check_range(path, link, RDMA_READ, target_new(HERE, HOST, MEMORY_PLAIN, size), gpu_source,
                range);
    check_range(path, link, SEND_RECEIVE, gpu_target, gpu_source, range);
}

CASE(gdr, to_peer, .claim = "An RDMA write and a read move bytes from one GPU to another.",
     .each = ALL("gpu", "next_peer", "near_nic", "route"), CONTROLLED)
{
    const struct range range = {4099, 9000};
    struct path path = this_path(HERE), far = {this_peer(HERE), path.nic, path.route};
    const char *obstacle = why_unreachable(HERE, far);
    if (obstacle)
        skip("no-route", "%s", obstacle);
    struct link *link = link_new(HERE, path.nic);
    struct buffer *source = source_new(HERE, path.gpu, MEMORY_DEVICE, 3 * GUARD);
    struct buffer *target = target_new(HERE, far.gpu, MEMORY_DEVICE, 3 * GUARD);

    check_range(path, link, RDMA_WRITE, target, source, range);
    check_range(path, link, RDMA_READ, target, source, range);
}

/* The drivers treat mapped and peerable memory apart, so a route that works may refuse it. */
static void skip_unless_registers(struct path path, struct buffer *mapped, size_t offset,
                                  size_t size, const char *what)
{
    struct region *region = region_over(HERE, path.nic, mapped, offset, size);
    struct answer answer = path_register(HERE, path, region);
    if (is_promised_to_rdma(mapped))
        must_succeed(HERE, answer);
    if (answer.code)
        skip("unsupported", "the %s route does not take %s: %s gave %s", route_name(path.route),
             what, answer.call, answer.name(answer.code));
    CHECK_THAT(
        path.route != ROUTE_PEERMEM || !has_host_pages(mapped->address + offset),
        "%s registers by address, but the NIC got the host pages that the runtime keeps there",
        what);
    MUST(deregister(HERE, region));
}

CASE(gdr, kinds,
     .claim = "Other kinds of GPU memory take writes and reads as ordinary memory does.",
     .each = ALL("gpu", "near_nic", "route", "memory:fine_grained,uncached,peerable,vmm"),
     CONTROLLED)
{
    const struct range ranges[] = {{4099, 9000}};
    struct path path = this_path(HERE);
    enum memory_kind kind = this_kind(HERE);
    if (kind == MEMORY_VMM || kind == MEMORY_PEERABLE)
        skip_unless_registers(path, buffer_new(HERE, path.gpu, kind, 2 * MIB), 0, 64 * KIB,
                              scratch_text(HERE, "%s memory", kind_name(kind)));
    /* A block of its own, since the trial above may have moved that one already. */
    struct region *region =
        region_over(HERE, path.nic, buffer_new(HERE, path.gpu, kind, 2 * MIB), 0, 64 * KIB);
    check_registers_in_place(HERE, path, region);
    CHECK_OK(deregister(HERE, region));

    check_directions(path, RDMA_WRITE, kind, ranges, COUNT(ranges));
    check_directions(path, RDMA_READ, kind, ranges, COUNT(ranges));
}

CASE(gdr, seam, .claim = "A transfer crosses the seam between two handles mapped back to back.",
     .each = ALL("gpu", "near_nic", "route"), .needs = ALL("nic.transfer", "memory.vmm"),
     .after = "gdr.control")
{
    struct path path = this_path(HERE);
    struct buffer *mapped = buffer_like(
        HERE,
        (struct buffer){.device = path.gpu, .kind = MEMORY_VMM, .size = 4 * MIB, .handles = 2});
    size_t seam = mapped->extent / 2;
    struct range range = {seam - GUARD - 4099, 9000};
    skip_unless_registers(path, mapped, seam - GUARD, 2 * GUARD, "a range across two handles");

    struct link *link = link_new(HERE, path.nic);
    prime(HERE, mapped, BACKGROUND);
    check_range(path, link, RDMA_WRITE, mapped, source_new(HERE, HOST, MEMORY_PLAIN, mapped->size),
                range);
    prime(HERE, mapped, PAYLOAD);
    check_range(path, link, RDMA_READ, target_new(HERE, HOST, MEMORY_PLAIN, mapped->size), mapped,
                range);
}

enum { SIZE = 64 * KIB, OFFSET = 4099, LENGTH = 9000 };

static void check_write_lands(const struct region *to)
{
    struct region *from = region_new(HERE, to->nic, source_new(HERE, HOST, MEMORY_PLAIN, LENGTH));
    CHECK_OK(transfer_verified(HERE, link_new(HERE, to->nic),
                               (struct transfer){RDMA_WRITE, to, OFFSET, from, 0, LENGTH}));
}

CASE(gdr, fd_closed, .claim = "A region still works after its dma-buf descriptor is closed.",
     .each = ALL("gpu", "near_nic", "route:dmabuf"), CONTROLLED)
{
    struct path path = this_path(HERE);
    struct region *region =
        path_region(HERE, path, target_new(HERE, path.gpu, MEMORY_DEVICE, SIZE));

    CHECK_OK(dmabuf_close(HERE, region->dmabuf));
    during("after closing the dma-buf");
    check_write_lands(region);
}

CASE(gdr, same_address,
     .claim =
         "When a freed address is allocated and registered again, the new memory gets the data.",
     ON_EACH_PATH)
{
    struct path path = this_path(HERE);
    const char *addresses[8];
    for (size_t round = 0; round < COUNT(addresses); round++) {
        during("allocation %zu, after freeing the others", round + 1);
        /* Too large for the runtime's cache of blocks, so that the memory really is new. */
        struct buffer *block = buffer_new(HERE, path.gpu, MEMORY_DEVICE, 4 * MIB);
        struct buffer *start = buffer_window(HERE, block, 0, SIZE);
        prime(HERE, start, BACKGROUND);
        struct region *region = path_region(HERE, path, start);
        check_write_lands(region);
        CHECK_OK(deregister(HERE, region));
        CHECK_OK(buffer_free(HERE, block));

        addresses[round] = block->address;
        for (size_t earlier = 0; earlier < round; earlier++)
            if (addresses[earlier] == block->address)
                return;
    }
    skip("no-reuse", "the allocator gave no address twice in %zu rounds", COUNT(addresses));
}

CASE(gdr, managed,
     .claim =
         "An RDMA write into managed memory is seen by the GPU. This is no proof of GPU-direct.",
     .each = ALL("gpu", "near_nic"), .needs = ALL("nic.transfer", "memory.managed"),
     .after = "gdr.control")
{
    const struct device *gpu = this_device(HERE);
    struct buffer *managed = target_new(HERE, gpu, MEMORY_MANAGED, SIZE);
    struct buffer *on_gpu = target_new(HERE, gpu, MEMORY_DEVICE, SIZE);
    struct region *region = region_over(HERE, this_nic(HERE), managed, 0, SIZE);

    /* Pinning keeps the pages on the host, so neither route has a part. */
    struct answer answer = register_address(HERE, region);
    if (answer.code == EFAULT)
        skip("unsupported", "the managed memory of %s cannot be pinned", gpu->name);
    CHECK_OK(answer);
    check_write_lands(region);
    CHECK_OK(buffer_copy(HERE, on_gpu, 0, managed, 0, SIZE));
    expect_copy(on_gpu, 0, managed, 0, SIZE);
    check_bytes(HERE, on_gpu);
}
