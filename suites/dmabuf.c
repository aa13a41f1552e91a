/* The export of GPU memory as a dma-buf. No NIC takes part. */
#include <sys/vfs.h>
#include <unistd.h>

#include "fixtures/memory/backend.h"
#include "fixtures/memory/usage.h"
#include "framework/fixture.h"

SUITE(dmabuf, .order = 5);

enum { DMA_BUF_FILE_SYSTEM = 0x444d4142 };

static size_t check_is_dmabuf(int fd)
{
    struct statfs file_system;
    off_t size;
    CHECK_OK(ERRNO_IF(fstatfs(fd, &file_system)));
    CHECK_THAT(file_system.f_type == DMA_BUF_FILE_SYSTEM,
               "the descriptor is no dma-buf: its file system has type %#jx",
               (uintmax_t)file_system.f_type);
    CHECK_OK(ERRNO_IF((size = lseek(fd, 0, SEEK_END)) < 0));
    return (size_t)size;
}

/* Where a range lies in its dma-buf, and how large that is. */
struct place {
    uint64_t offset;
    size_t whole;
};

static struct place check_export(const struct buffer *buffer, size_t offset, size_t size)
{
    struct dmabuf *dmabuf;
    during("%zu bytes at offset %zu of %zu", size, offset, buffer->size);
    CHECK_OK(buffer_export(HERE, buffer, offset, size, &dmabuf));
    struct place place = {dmabuf->offset, check_is_dmabuf(dmabuf->fd)};
    CHECK_INT(place.whole, >=, place.offset + size);
    /* The offset and the iova, which is the pointer, must be equal modulo the page size. */
    CHECK_INT(place.offset % page_size(), ==, (uintptr_t)(buffer->address + offset) % page_size());
    CHECK_OK(dmabuf_close(HERE, dmabuf));
    return place;
}

CASE(dmabuf, export, .claim = "GPU memory exports as a dma-buf that covers it.",
     .each = ALL("gpu", DEVICE_KINDS), .needs = ALL("gpu.export"))
{
    struct buffer *buffer = buffer_new(HERE, this_device(HERE), this_kind(HERE), 4 * MIB);
    struct dmabuf *trial;
    if (buffer->kind >= MEMORY_POOL && !is_promised_to_rdma(buffer) &&
        buffer_export(HERE, buffer, 0, buffer->size, &trial).code)
        skip("no-export", "the runtime does not export %s memory", kind_name(buffer->kind));
    check_export(buffer, 0, buffer->size);
}

CASE(dmabuf, interior, .claim = "Interior and unaligned ranges export as dma-bufs that cover them.",
     .each = ALL("gpu", BLOCK_KINDS), .needs = ALL("gpu.export"))
{
    struct buffer *buffer = buffer_new(HERE, this_device(HERE), this_kind(HERE), 4 * MIB);
    check_export(buffer, MIB, MIB);
    check_export(buffer, 1027, 1024);
    check_export(buffer, page_size() - 1, 2);
    check_export(buffer, buffer->size - 1, 1);
}

CASE(dmabuf, offsets,
     .claim = "The offset of p + d exceeds that of p by d, below and above a page.",
     .each = ALL("gpu", BLOCK_KINDS), .needs = ALL("gpu.export", "gpu.hsa"))
{
    const size_t page = page_size(), distances[] = {1, page - 1, page, page + 3, 128 * KIB};
    /* One cut from a block, and one that is a block of its own. */
    const size_t sizes[] = {256 * KIB, 4 * MIB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        struct buffer *buffer = buffer_new(HERE, this_device(HERE), this_kind(HERE), sizes[i]);
        uint64_t base = check_export(buffer, 0, 64).offset;
        for (size_t d = 0; d < COUNT(distances); d++)
            CHECK_INT(check_export(buffer, distances[d], 64).offset - base, ==, distances[d]);
    }
}

CASE(dmabuf, far_offsets,
     .claim = "256 MiB, or less on a busy GPU, export whole, and the offset is right at each power "
              "of two and at the end.",
     .each = ALL("gpu"), .needs = ALL("gpu.export", "gpu.hsa"))
{
    const struct device *gpu = this_device(HERE);
    size_t size = size_that_fits(HERE, gpu, 256 * MIB);
    struct buffer *buffer = buffer_new(HERE, gpu, MEMORY_DEVICE, size);
    uint64_t base = check_export(buffer, 0, size).offset;

    for (size_t distance = 256 * KIB; distance < size; distance *= 2)
        CHECK_INT(check_export(buffer, distance, 64).offset - base, ==, distance);
    CHECK_INT(check_export(buffer, size - 64, 64).offset - base, ==, size - 64);
}

CASE(dmabuf, shared_block,
     .claim = "Small allocations that share a block each export with their own place in it.",
     .each = ALL("gpu", BLOCK_KINDS), .needs = ALL("gpu.export"))
{
    uintptr_t starts[8], ends[8];
    for (size_t i = 0; i < COUNT(starts); i++) {
        struct buffer *small = buffer_new(HERE, this_device(HERE), this_kind(HERE), 64);
        struct place place = check_export(small, 0, small->size);
        observe_number("dmabuf_size", (intmax_t)place.whole);
        /* The addresses that the dma-buf stands for. Two are the same block, or apart. */
        starts[i] = (uintptr_t)small->address - place.offset;
        ends[i] = starts[i] + place.whole;
        for (size_t other = 0; other < i; other++)
            CHECK_THAT(starts[i] == starts[other] || starts[i] >= ends[other] ||
                           ends[i] <= starts[other],
                       "by their offsets, the blocks of two allocations start %jd bytes apart, yet "
                       "are %zu long",
                       (intmax_t)(starts[i] - starts[other]), place.whole);
    }
}

CASE(dmabuf, rounded,
     .claim = "An allocation rounded to 64 KiB exports in whole host pages, as perftest asks.",
     .each = ALL("gpu"), .needs = ALL("gpu.export"))
{
    static const size_t sizes[] = {2, 8 * KIB, 128 * KIB + 1};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        size_t allocated = round_up(sizes[i], 64 * KIB);
        struct buffer *buffer = buffer_new(HERE, this_device(HERE), MEMORY_DEVICE, allocated);
        check_export(buffer, 0, round_up(sizes[i], page_size()));
        check_export(buffer, 0, allocated);
    }
}

static void check_refused(const char *what, const struct buffer *buffer, size_t offset, size_t size)
{
    struct dmabuf *dmabuf;
    during("%zu bytes at offset %zu of %zu", size, offset, buffer->size);
    struct answer answer = buffer_export(HERE, buffer, offset, size, &dmabuf);
    observe_text(what, answer.name(answer.code));
    CHECK_THAT(answer.code, "%s: expected a refusal of the %s range, got success", answer.call,
               what);
}

CASE(dmabuf, refused,
     .claim = "Host, freed and empty ranges, and those past the last page, are refused.",
     .each = ALL("gpu"), .needs = ALL("gpu.export", "gpu.hsa"))
{
    const struct device *gpu = this_device(HERE);
    struct buffer *large = buffer_new(HERE, gpu, MEMORY_DEVICE, 4 * MIB);
    struct buffer *small = buffer_new(HERE, gpu, MEMORY_DEVICE, 64);
    check_export(large, 0, large->size);

    check_refused("plain", buffer_new(HERE, gpu, MEMORY_PLAIN, MIB), 0, MIB);
    check_refused("pinned", buffer_new(HERE, gpu, MEMORY_PINNED, MIB), 0, MIB);
    check_refused("empty", large, 0, 0);
    check_refused("overlong", large, 0, large->size + 1);
    check_refused("overhanging", large, large->size - 1, 2);
    check_refused("overlong_small", small, 0, page_size() + 1);
    CHECK_OK(buffer_free(HERE, large));
    check_refused("freed", large, 0, MIB);
}

/* Apart, so that "*managed*" names every case that allocates such memory. */
CASE(dmabuf, managed_refused, .claim = "Managed memory is refused.", .each = ALL("gpu"),
     .needs = ALL("gpu.export", "gpu.hsa", "memory.managed"))
{
    check_refused("managed", buffer_new(HERE, this_device(HERE), MEMORY_MANAGED, MIB), 0, MIB);
}

CASE(dmabuf, no_leak, .claim = "Exporting and closing 2,000 times leaves no descriptor behind.",
     .each = ALL("gpu"), .needs = ALL("gpu.export"))
{
    struct buffer *buffer = buffer_new(HERE, this_device(HERE), MEMORY_DEVICE, 2 * MIB);
    check_export(buffer, 0, buffer->size);
    size_t before = count_descriptors(HERE);
    for (int round = 0; round < 2000; round++)
        check_export(buffer, 0, buffer->size);
    during("after 2,000 exports");
    CHECK_INT(count_descriptors(HERE), ==, before);
}

CASE(dmabuf, descriptors,
     .claim = "The descriptors that allocations take are recorded, and come back with them.",
     .each = ALL("gpu", "memory"))
{
    const struct device *gpu = this_device(HERE);
    struct buffer *blocks[16];
    size_t before = 0, held = 0;
    /* The first round is for whatever the runtime opens once. */
    for (int round = 0; round < 2; round++) {
        before = count_descriptors(HERE);
        for (size_t i = 0; i < COUNT(blocks); i++)
            blocks[i] = buffer_new(HERE, gpu, this_kind(HERE), 4 * MIB);
        held = count_descriptors(HERE);
        for (size_t i = 0; i < COUNT(blocks); i++)
            CHECK_OK(buffer_free(HERE, blocks[i]));
        MUST(device_synchronize(HERE, gpu));
    }
    observe_number("per_allocation",
                   ((intmax_t)held - (intmax_t)before + 8) / (intmax_t)COUNT(blocks));
    CHECK_INT(count_descriptors(HERE), <=, before);
}

/* The runtime's own call gives no offset, so its dma-buf has to start at the range's page. */
#define EXPORTS_RANGES(...) .needs = ALL("gpu.export", "gpu.range_export", __VA_ARGS__)

static size_t size_of_range_export(const struct buffer *buffer, size_t offset, size_t size)
{
    struct dmabuf *dmabuf;
    during("%zu bytes at offset %zu of %zu", size, offset, buffer->size);
    CHECK_OK(buffer_export_range(HERE, buffer, offset, size, &dmabuf));
    size_t dmabuf_size = check_is_dmabuf(dmabuf->fd);
    CHECK_OK(dmabuf_close(HERE, dmabuf));
    CHECK_INT(dmabuf_size, >=, size);
    return dmabuf_size;
}

/* A dma-buf ends within its block, so one that is longer than the rest of it starts too early. */
static void check_starts_at_range(const struct buffer *buffer, size_t offset, size_t size)
{
    struct place place = check_export(buffer, offset, size);
    size_t dmabuf_size = size_of_range_export(buffer, offset, size);
    observe_text("covers", dmabuf_size > size ? "the allocation" : "the range");
    CHECK_THAT(dmabuf_size <= place.whole - place.offset / page_size() * page_size(),
               "the dma-buf starts before the range: it has %zu bytes, and the range is at offset "
               "%ju of a block of %zu",
               dmabuf_size, (uintmax_t)place.offset, place.whole);
}

CASE(dmabuf, range_handle,
     .claim = "The runtime's own export call gives a dma-buf that starts at the range and covers "
              "it, for a whole allocation and for a part of one.",
     .each = ALL("gpu"), EXPORTS_RANGES(NULL))
{
    struct buffer *buffer = buffer_new(HERE, this_device(HERE), MEMORY_DEVICE, 4 * MIB);
    check_starts_at_range(buffer, 0, buffer->size);
    check_starts_at_range(buffer, 0, MIB);
    check_starts_at_range(buffer, MIB, MIB);
}

CASE(dmabuf, range_shared_block,
     .claim = "The runtime's own export call gives each of several small allocations a dma-buf "
              "that starts at its own bytes.",
     .each = ALL("gpu"), EXPORTS_RANGES(NULL))
{
    for (int i = 0; i < 4; i++)
        check_starts_at_range(buffer_new(HERE, this_device(HERE), MEMORY_DEVICE, 64 * KIB), 0,
                              64 * KIB);
}

CASE(dmabuf, range_two_handles,
     .claim = "The runtime's own export call covers a range over two VMM handles, or refuses it.",
     .each = ALL("gpu"), EXPORTS_RANGES("memory.vmm"))
{
    struct buffer request = {
        .device = this_device(HERE), .kind = MEMORY_VMM, .size = 4 * MIB, .handles = 2};
    struct buffer *mapped = buffer_like(HERE, request);
    struct dmabuf *dmabuf;
    struct answer answer = buffer_export_range(HERE, mapped, 0, mapped->extent, &dmabuf);

    observe_text("answer", answer.name(answer.code));
    size_t covered = answer.code ? 0 : check_is_dmabuf(dmabuf->fd);
    CHECK_THAT(answer.code || covered >= mapped->extent,
               "the dma-buf has %zu of the %zu bytes, which is %s", covered, mapped->extent,
               covered == mapped->extent / 2 ? "one handle" : "not even whole handles");
}

static void export_and_close(const struct buffer *block)
{
    size_of_range_export(block, 0, block->size);
}

/* Alone, since what this case finds would look like a leak to others on the same GPU. */
CASE(dmabuf, range_returned,
     .claim = "Memory and descriptors come back after the runtime's own export call.",
     .each = ALL("gpu", "memory:device,vmm"), EXPORTS_RANGES(NULL), .alone = true)
{
    const struct device *gpu = this_device(HERE);
    struct buffer *first = buffer_new(HERE, gpu, this_kind(HERE), 4 * MIB);
    struct dmabuf *trial;
    if (first->kind == MEMORY_VMM && !is_promised_to_rdma(first) &&
        buffer_export_range(HERE, first, 0, first->size, &trial).code)
        skip("no-export", "the runtime does not export %s memory", kind_name(first->kind));
    export_and_close(first);

    size_t descriptors = count_descriptors(HERE);
    for (int round = 0; round < 100; round++)
        export_and_close(first);
    CHECK_INT(count_descriptors(HERE), <=, descriptors);
    if (!check_gpu_regains(HERE, gpu, first->kind, export_and_close))
        skip("unsupported", "the runtime does not say how much memory of %s is free", gpu->name);
}
