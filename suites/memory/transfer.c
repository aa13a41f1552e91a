/* Copies and fills, at odd lengths and offsets, between guards. */
#include "fixtures/memory/bytes.h"

/* Runtimes change engine and method with the length. */
static const size_t lengths[] = {1, 63, 4099, MIB + 3};
enum { SIZE = MIB + 8 * KIB, TO_OFFSET = 4097, FROM_OFFSET = 3 };

static void check_copies(struct buffer *to, const struct buffer *from)
{
    for (size_t i = 0; i < 2 * COUNT(lengths); i++) {
        size_t length = lengths[i / 2];
        bool inferred = i % 2;
        during("%zu bytes from %s to %s memory, direction %s", length, kind_name(from->kind),
               kind_name(to->kind), inferred ? "inferred" : "given");
        prime(HERE, to, BACKGROUND);
        if (inferred)
            CHECK_OK(buffer_copy_inferred(HERE, to, TO_OFFSET, from, FROM_OFFSET, length));
        else
            CHECK_OK(buffer_copy(HERE, to, TO_OFFSET, from, FROM_OFFSET, length));
        expect_copy(to, TO_OFFSET, from, FROM_OFFSET, length);
        check_bytes(HERE, to);
    }
}

CASE(memory, copy,
     .claim = "Copies in every direction, given or inferred, move their range and nothing else.",
     .each = ALL("device", "memory"))
{
    const struct device *device = this_device(HERE);
    struct buffer *source = source_new(HERE, device, this_kind(HERE), SIZE);
    struct buffer *target = buffer_new(HERE, device, source->kind, SIZE);

    check_copies(target, source);
    check_copies(target, source_new(HERE, HOST, MEMORY_PLAIN, SIZE));
    check_copies(buffer_new(HERE, HOST, MEMORY_PLAIN, SIZE), source);
    if (source->kind != MEMORY_PLAIN && source->kind != MEMORY_DEVICE) {
        check_copies(target, source_new(HERE, device, MEMORY_DEVICE, SIZE));
        check_copies(buffer_new(HERE, device, MEMORY_DEVICE, SIZE), source);
    }
    check_bytes(HERE, source);
}

CASE(memory, copy_to_peer, .claim = "Copies to another GPU move their range and nothing else.",
     .each = ALL("gpu", "peer", BLOCK_KINDS), .needs = ALL("gpu.peer_copy"))
{
    struct buffer *source = source_new(HERE, this_device(HERE), this_kind(HERE), SIZE);
    check_copies(buffer_new(HERE, this_peer(HERE), source->kind, SIZE), source);
}

/* More than a copy engine takes in one packet, or a runtime in one staging buffer. */
static size_t large_size(const struct device *gpu)
{
    return size_that_fits(HERE, gpu, 40 * MIB);
}

static void check_large_copy(struct buffer *to, const struct buffer *from)
{
    size_t length = to->size - 8 * KIB + 3;
    during("from %s to %s memory", kind_name(from->kind), kind_name(to->kind));
    CHECK_OK(buffer_copy(HERE, to, TO_OFFSET, from, FROM_OFFSET, length));
    expect_copy(to, TO_OFFSET, from, FROM_OFFSET, length);
    check_bytes(HERE, to);
}

/* Priming and reading back are copies from and to plain memory. */
CASE(memory, copy_large,
     .claim = "40 MiB, or less on a busy GPU, go into it, across it and out again, intact.",
     .each = ALL("gpu", "memory:device,pinned"))
{
    const struct device *gpu = this_device(HERE);
    size_t size = large_size(gpu);
    struct buffer *on_gpu = target_new(HERE, gpu, MEMORY_DEVICE, size);
    struct buffer *other = source_new(HERE, gpu, this_kind(HERE), size);

    check_large_copy(on_gpu, other);
    prime(HERE, other, BACKGROUND);
    check_large_copy(other, on_gpu);
}

CASE(memory, copy_large_to_peer,
     .claim = "40 MiB, or less on a busy GPU, go to another GPU intact.",
     .each = ALL("gpu", "next_peer"), .needs = ALL("gpu.peer_copy"))
{
    const struct device *gpu = this_device(HERE), *peer = this_peer(HERE);
    size_t size = size_that_fits(HERE, peer, large_size(gpu));
    check_large_copy(target_new(HERE, peer, MEMORY_DEVICE, size),
                     source_new(HERE, gpu, MEMORY_DEVICE, size));
}

static void check_fill(struct buffer *buffer, size_t offset, unsigned char byte, size_t length)
{
    during("%zu bytes of %#x at offset %zu", length, byte, offset);
    prime(HERE, buffer, BACKGROUND);
    CHECK_OK(buffer_fill(HERE, buffer, offset, byte, length));
    expect_fill(buffer, offset, byte, length);
    check_bytes(HERE, buffer);
}

CASE(memory, fill, .claim = "A fill sets its range and nothing else.",
     .each = ALL("device", "memory"), .needs = ALL("gpu.fill"))
{
    struct buffer *buffer = buffer_new(HERE, this_device(HERE), this_kind(HERE), SIZE);
    for (size_t i = 0; i < COUNT(lengths); i++) {
        check_fill(buffer, 4096, 0xa5, lengths[i]);
        check_fill(buffer, TO_OFFSET, 0xa5, lengths[i] + 8);
    }
    /* These may take a path of their own. */
    check_fill(buffer, TO_OFFSET, 0, 64 * KIB);
    check_fill(buffer, TO_OFFSET, 0xff, 64 * KIB);
}

CASE(memory, fill_large,
     .claim = "A fill of 40 MiB, or less on a busy GPU, sets its range and nothing else.",
     .each = ALL("gpu"), .needs = ALL("gpu.fill"))
{
    const struct device *gpu = this_device(HERE);
    struct buffer *buffer = buffer_new(HERE, gpu, MEMORY_DEVICE, large_size(gpu));
    check_fill(buffer, TO_OFFSET, 0xa5, buffer->size - 8 * KIB);
}

CASE(memory, fill_within_word,
     .claim = "A fill that starts and ends inside one 8-byte word sets its range and nothing else.",
     .each = ALL("device", "memory"), .needs = ALL("gpu.fill"))
{
    struct buffer *buffer = buffer_new(HERE, this_device(HERE), this_kind(HERE), 64);
    check_fill(buffer, 17, 0xa5, 1);
    check_fill(buffer, 19, 0xa5, 4);
}
