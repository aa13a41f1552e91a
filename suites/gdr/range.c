/* Transfers through the runtime's own export call, which libraries take to start at the range. */
#include <unistd.h>

#include "fixtures/gdr/route.h"
#include "fixtures/memory/bytes.h"
#include "fixtures/verbs/transfer.h"

enum { SMALL = 64 * KIB, LENGTH = 9000 };

#define THROUGH_RANGE_EXPORTS(...)                                                                 \
    .needs = ALL("nic.transfer", "gpu.range_export", __VA_ARGS__), .after = "gdr.control"

struct range {
    size_t offset, size;
};

/*
 * Exports the range, and moves LENGTH bytes at `at` out of the GPU and then into it. The read comes
 * first, so that a dma-buf of other memory, which may be the runtime's own, is never written.
 */
static void check_reaches(struct path path, struct buffer *buffer, struct range range, size_t at)
{
    struct dmabuf *dmabuf;
    prime(HERE, buffer, PAYLOAD);
    struct answer exported = buffer_export_range(HERE, buffer, range.offset, range.size, &dmabuf);
    if (exported.code && buffer->kind == MEMORY_VMM && !is_promised_to_rdma(buffer))
        skip("no-export", "%s gave %s for VMM memory", exported.call, exported.name(exported.code));
    CHECK_OK(exported);
    during("%zu bytes at offset %zu of %zu, in a dma-buf of %jd", range.size, range.offset,
           buffer->size, (intmax_t)lseek(dmabuf->fd, 0, SEEK_END));
    struct region *gpu = region_over(HERE, path.nic, buffer, range.offset, range.size);
    CHECK_OK(register_dmabuf(HERE, gpu, dmabuf));

    struct link *link = link_new(HERE, path.nic);
    struct region *host = region_new(HERE, path.nic, target_new(HERE, HOST, MEMORY_PLAIN, LENGTH));
    CHECK_OK(transfer_verified(HERE, link, (struct transfer){RDMA_READ, host, 0, gpu, at, LENGTH}));
    prime(HERE, buffer, BACKGROUND);
    prime(HERE, host->buffer, PAYLOAD);
    CHECK_OK(
        transfer_verified(HERE, link, (struct transfer){RDMA_WRITE, gpu, at, host, 0, LENGTH}));
}

CASE(gdr, range_whole,
     .claim = "Transfers land exactly in a whole allocation that the runtime's own call exported.",
     .each = ALL("gpu", "near_nic", "route:dmabuf", "memory:device,vmm"),
     THROUGH_RANGE_EXPORTS(NULL))
{
    struct path path = this_path(HERE);
    struct buffer *block = buffer_new(HERE, path.gpu, this_kind(HERE), 2 * MIB);
    check_reaches(path, block, (struct range){0, block->size}, MIB + 4099);
}

CASE(gdr, range_interior,
     .claim = "Transfers land exactly in a part of an allocation that the runtime's own call "
              "exported.",
     .each = ALL("gpu", "near_nic", "route:dmabuf"), THROUGH_RANGE_EXPORTS(NULL))
{
    struct path path = this_path(HERE);
    struct buffer *block = buffer_new(HERE, path.gpu, MEMORY_DEVICE, 2 * MIB);
    check_reaches(path, block, (struct range){MIB, SMALL}, MIB + 4099);
}

CASE(gdr, range_shared_block,
     .claim = "Transfers land exactly in a small allocation that the runtime's own call exported.",
     .each = ALL("gpu", "near_nic", "route:dmabuf"), THROUGH_RANGE_EXPORTS(NULL))
{
    struct path path = this_path(HERE);
    source_new(HERE, path.gpu, MEMORY_DEVICE,
               SMALL); /* so that the next is not first in its block */
    check_reaches(path, buffer_new(HERE, path.gpu, MEMORY_DEVICE, SMALL), (struct range){0, SMALL},
                  4099);
}

CASE(gdr, range_seam,
     .claim = "Transfers cross the seam of two VMM handles that the runtime's own call exported.",
     .each = ALL("gpu", "near_nic", "route:dmabuf"), THROUGH_RANGE_EXPORTS("memory.vmm"))
{
    struct path path = this_path(HERE);
    struct buffer *mapped = buffer_like(
        HERE,
        (struct buffer){.device = path.gpu, .kind = MEMORY_VMM, .size = 4 * MIB, .handles = 2});
    check_reaches(path, mapped, (struct range){0, mapped->extent}, mapped->extent / 2 - 4099);
}
