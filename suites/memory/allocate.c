/* Each allocator: sizes, alignment, exhaustion and leaks. */
#include <limits.h>

#include "fixtures/memory/backend.h"
#include "fixtures/memory/bytes.h"
#include "fixtures/memory/usage.h"
#include "framework/fixture.h"

SUITE(memory, .order = 1);

static void check_holds_bytes(struct buffer *buffer, size_t offset, size_t size)
{
    struct buffer *window = buffer_window(HERE, buffer, offset, size);
    prime(HERE, window, PAYLOAD);
    check_bytes(HERE, window);
}

/* A dropped address bit would make two of these one, so all are written before any is read. */
static void check_powers_of_two(struct buffer *buffer, size_t piece)
{
    struct buffer *windows[CHAR_BIT * sizeof(size_t)];
    size_t count = 0;
    for (size_t offset = 0; offset + piece <= buffer->size; offset = offset ? 2 * offset : piece) {
        windows[count] = buffer_window(HERE, buffer, offset, piece);
        prime(HERE, windows[count++], PAYLOAD);
    }
    for (size_t i = 0; i < count; i++) {
        during("offset %td of %zu bytes, after writes at each power of two",
               windows[i]->address - buffer->address, buffer->size);
        check_bytes(HERE, windows[i]);
    }
}

static void check_size(const struct device *device, enum memory_kind kind, size_t size)
{
    during("%zu bytes", size);
    struct buffer *buffer = buffer_new(HERE, device, kind, size);
    size_t edge = size < 4 * KIB ? size : 4 * KIB;
    CHECK_INT((uintptr_t)buffer->address % device->backend->alignment, ==, 0);
    check_holds_bytes(buffer, size - edge, edge);
    check_powers_of_two(buffer, edge);
    CHECK_OK(buffer_free(HERE, buffer));
}

CASE(memory, sizes,
     .claim = "From 1 byte to 256 MiB, or less on a busy GPU, an allocation is aligned, and holds "
              "bytes at both ends and at each power of two.",
     .each = ALL("device", "memory"))
{
    static const size_t edges[] = {2, 4 * KIB, 64 * KIB, 2 * MIB};
    const struct device *device = this_device(HERE);
    for (size_t i = 0; i < COUNT(edges); i++)
        for (size_t size = edges[i] - 1; size <= edges[i] + 1; size++)
            check_size(device, this_kind(HERE), size);
    check_size(device, this_kind(HERE), size_that_fits(HERE, device, 256 * MIB));
}

/* managed.size_zero asks for more of that kind. */
CASE(memory, size_zero,
     .claim = "A request for 0 bytes gives NULL or is refused as invalid, and does no harm.",
     .each = ALL("gpu", "memory"))
{
    const struct device *gpu = this_device(HERE);
    struct buffer *nothing;
    struct answer answer =
        buffer_try(HERE, (struct buffer){.device = gpu, .kind = this_kind(HERE)}, &nothing);

    observe_text("answer", answer.name(answer.code));
    if (answer.code)
        CHECK_ANSWER(answer, gpu->backend->invalid_value);
    else
        CHECK_POINTER(nothing->address, NULL);
    check_size(gpu, this_kind(HERE), 1);
}

CASE(memory, no_overlap, .claim = "Live blocks share no address and no byte.",
     .each = ALL("device", "memory"))
{
    static const size_t sizes[] = {1, 64, 4097, 64 * KIB, 300001, 2 * MIB + 1};
    const struct device *device = this_device(HERE);
    struct buffer *blocks[3 * COUNT(sizes)];
    for (size_t i = 0; i < COUNT(blocks); i++)
        blocks[i] = source_new(HERE, device, this_kind(HERE), sizes[i % COUNT(sizes)]);
    /* Some go into the holes that others leave. */
    for (size_t i = 1; i < COUNT(blocks); i += 4) {
        CHECK_OK(buffer_free(HERE, blocks[i]));
        blocks[i] = source_new(HERE, device, this_kind(HERE), sizes[(i + 1) % COUNT(sizes)]);
    }

    for (size_t i = 0; i < COUNT(blocks); i++) {
        uintptr_t start = (uintptr_t)blocks[i]->address;
        for (size_t other = 0; other < COUNT(blocks); other++)
            CHECK_THAT(other == i || (uintptr_t)blocks[other]->address - start >= blocks[i]->size,
                       "the block at %p starts within the %zu bytes at %p",
                       (void *)blocks[other]->address, blocks[i]->size, (void *)blocks[i]->address);
        check_bytes(HERE, blocks[i]);
    }
}

CASE(memory, pitch, .claim = "The pitch is at least the width, and every row can be used.",
     .each = ALL("gpu"), .needs = ALL("memory.pitched"))
{
    static const size_t widths[] = {1, 99, 255, 257, 4097};
    for (size_t i = 0; i < COUNT(widths); i++) {
        during("width %zu", widths[i]);
        struct buffer *rows = buffer_like(HERE, (struct buffer){.device = this_device(HERE),
                                                                .kind = MEMORY_PITCHED,
                                                                .width = widths[i],
                                                                .rows = 7});
        observe_number(scratch_text(HERE, "pitch_for_%zu", widths[i]), (intmax_t)rows->pitch);
        CHECK_INT(rows->pitch, >=, widths[i]);
        check_holds_bytes(rows, 0, rows->size);
    }
}

CASE(memory, impossible,
     .claim = "An impossible request gives out-of-memory and leaves the runtime usable.",
     .each = ALL("gpu", DEVICE_KINDS))
{
    const struct device *gpu = this_device(HERE);
    struct buffer *earlier = source_new(HERE, gpu, this_kind(HERE), 4 * KIB), *huge;
    struct buffer request = {.device = gpu, .kind = earlier->kind, .size = IMPOSSIBLE_SIZE};

    CHECK_ANSWER(buffer_try(HERE, request, &huge), gpu->backend->out_of_memory);
    check_bytes(HERE, earlier);
    check_size(gpu, earlier->kind, MIB);
}

static void churn(const struct device *gpu, size_t size, int rounds)
{
    while (rounds--)
        CHECK_OK(buffer_free(HERE, buffer_new(HERE, gpu, this_kind(HERE), size)));
    MUST(device_synchronize(HERE, gpu));
}

CASE(
    memory, returned,
    .claim = "After many rounds of allocating and freeing, this process holds no more than before.",
    .each = ALL("gpu", "memory"))
{
    /* Blocks of their own, and pieces cut from one. A new thread's heap takes 64 MiB or more. */
    const size_t block = 4 * MIB, piece = MIB / 2, spare_vram = 2 * block,
                 spare_addresses = 160 * MIB;
    const struct device *gpu = this_device(HERE);
    churn(gpu, block, 8);
    churn(gpu, piece, 8);
    bool on_gpu = type_of_kind(this_kind(HERE)) == TYPE_DEVICE;
    bool regained = on_gpu && check_gpu_regains(HERE, gpu, this_kind(HERE), NULL);
    struct gpu_usage before = gpu_usage(gpu);
    size_t descriptors = count_descriptors(HERE), addresses = address_space_bytes();

    churn(gpu, block, 100);
    churn(gpu, piece, 400);
    struct gpu_usage after = gpu_usage(gpu);
    observe_text("driver_accounting", before.known ? "yes" : "no");
    CHECK_INT(after.vram, <=, before.vram + spare_vram);
    CHECK_INT(after.gtt, <=, before.gtt + spare_vram);
    CHECK_INT(address_space_bytes(), <=, addresses + spare_addresses);
    CHECK_INT(count_descriptors(HERE), <=, descriptors);
    if (on_gpu && !regained && !before.known)
        skip("unsupported",
             "no address or descriptor is lost, but neither the driver nor the "
             "runtime says how much memory of %s is in use",
             gpu->name);
}
