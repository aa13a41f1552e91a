/* What a runtime says of an address, which decides how a library treats it. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fixtures/concurrent.h"
#include "fixtures/memory/backend.h"
#include "fixtures/memory/bytes.h"
#include "framework/fixture.h"

SUITE(pointer, .order = 3);

enum { ODD_SIZE = 70001 };

static void check_unknown(const struct device *gpu, const void *address)
{
    struct pointer_view view = pointer_query(HERE, gpu, address);
    observe_number("raw_type", view.raw_type);
    CHECK_TEXT(type_name(view.type), "unknown");
    CHECK_POINTER(view.base, NULL);
}

static void check_address(const struct buffer *buffer, size_t offset)
{
    const struct device *gpu = buffer->device;
    char *address = buffer->address + offset;
    during("offset %zu", offset);
    if (buffer->kind == MEMORY_PLAIN) {
        check_unknown(gpu, address);
        return;
    }

    struct pointer_view view = pointer_query(HERE, gpu, address);
    observe_number("raw_type", view.raw_type);
    CHECK_TEXT(type_name(view.type), type_name(type_of_kind(buffer->kind)));
    CHECK_INT(view.ordinal, ==, gpu->ordinal);
    CHECK_POINTER(view.device_address, buffer->device_address + offset);
    CHECK_POINTER(view.host_address, view.type == TYPE_DEVICE ? NULL : address);
    CHECK_INT(view.size, ==, buffer->extent);
    /* HIP gives no base for memory that it did not allocate. */
    if (buffer->kind == MEMORY_REGISTERED)
        observe_text("has_base", view.base ? "yes" : "no");
    if (view.base || buffer->kind != MEMORY_REGISTERED)
        CHECK_POINTER(view.base, buffer->address);
}

static void check_whole(const struct buffer *buffer)
{
    const size_t offsets[] = {0, 1, 4099, buffer->size - 1};
    for (size_t i = 0; i < COUNT(offsets); i++)
        check_address(buffer, offsets[i]);
}

CASE(pointer, classify,
     .claim = "From its first byte to its last, memory has the right type, device, addresses and "
              "size, and its base unless it was only registered.",
     .each = ALL("gpu", "any_memory"), .needs = ALL("gpu.query"))
{
    check_whole(buffer_new(HERE, this_device(HERE), this_kind(HERE), ODD_SIZE));
}

CASE(pointer, past_end, .claim = "The byte after an allocation is not taken for part of it.",
     .each = ALL("gpu", "memory"), .needs = ALL("gpu.query"))
{
    const struct device *gpu = this_device(HERE);
    struct buffer *buffer = buffer_new(HERE, gpu, this_kind(HERE), ODD_SIZE);
    struct pointer_view inside = pointer_query(HERE, gpu, buffer->address);
    struct pointer_view outside = pointer_query(HERE, gpu, buffer->address + buffer->extent);

    CHECK_TEXT(type_name(inside.type), type_name(type_of_kind(buffer->kind)));
    /*
     * It may well be the first byte of a neighbour. Only the id can tell for registered memory,
     * which has no base, and for a pool, which may be cut from a larger block.
     */
    if (outside.type != TYPE_UNKNOWN && outside.base && buffer->kind != MEMORY_POOL)
        CHECK_POINTER(outside.base, buffer->address + buffer->extent);
    else if (outside.type != TYPE_UNKNOWN)
        CHECK_THAT(outside.buffer_id && outside.buffer_id != inside.buffer_id,
                   "the byte after %zu is %s memory of no other allocation", buffer->extent,
                   type_name(outside.type));
}

CASE(pointer, between,
     .claim = "If the runtime gives a range for the byte after an allocation, it is one that could "
              "be allocated and holds that byte.",
     .each = ALL("gpu", "memory:device,pool,vmm"), .needs = ALL("gpu.query"))
{
    const struct device *gpu = this_device(HERE);
    struct buffer *buffer = buffer_new(HERE, gpu, this_kind(HERE), ODD_SIZE);
    char *after = buffer->address + buffer->extent;
    struct pointer_view view = pointer_query(HERE, gpu, after);

    observe_text("has_range", view.base ? "yes" : "no");
    bool holds_it = (uintptr_t)after - (uintptr_t)view.base < view.size;
    CHECK_THAT(!view.base || (holds_it && view.size < IMPOSSIBLE_SIZE),
               "the byte after the allocation is said to lie in %zu bytes at %p", view.size,
               view.base);
}

/* Not for a pool, which may keep what it is given back. */
CASE(pointer, after_free, .claim = "Freed memory is unknown again.",
     .each = ALL("gpu", BLOCK_KINDS ",managed,pinned,registered,vmm"), .needs = ALL("gpu.query"))
{
    const struct device *gpu = this_device(HERE);
    /* Starting a queue later could allocate at the address that was freed. */
    MUST(device_synchronize(HERE, gpu));
    struct buffer *buffer = source_new(HERE, gpu, this_kind(HERE), ODD_SIZE);

    CHECK_OK(buffer_free(HERE, buffer));
    MUST(device_synchronize(HERE, gpu));
    check_unknown(gpu, buffer->address);
    check_unknown(gpu, buffer->address + buffer->size - 1);
}

static void release_file_page(struct site at, void *page)
{
    MUST_AT(at, ERRNO_IF(munmap(page, 1)));
}

static const void *map_a_file(void)
{
    int file;
    MUST(ERRNO_IF((file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC)) < 0));
    void *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, file, 0);
    MUST(ERRNO_IF(close(file) || page == MAP_FAILED));
    defer(HERE, release_file_page, page);
    return page;
}

CASE(pointer, foreign, .claim = "NULL, the stack, the heap and a file mapping are unknown.",
     .each = ALL("gpu"), .needs = ALL("gpu.query"))
{
    const struct device *gpu = this_device(HERE);
    const struct {
        const char *name;
        const void *address;
    } places[] = {
        {"null", NULL}, {"stack", &gpu}, {"heap", scratch(HERE, 100)}, {"file", map_a_file()}};

    for (size_t i = 0; i < COUNT(places); i++) {
        during("%s", places[i].name);
        device_enter(HERE, gpu);
        check_unknown(gpu, places[i].address);
        observe_number(places[i].name, pointer_query(HERE, gpu, places[i].address).raw_type);
        device_leave(HERE, gpu, NOTHING_TO_DO);
    }
}

static void check_from_thread(size_t index, void *buffer)
{
    (void)index;
    check_whole(buffer);
}

CASE(pointer, other_thread, .claim = "A thread that has made no other call gets the same answers.",
     .each = ALL("gpu", "memory"), .needs = ALL("gpu.query"))
{
    in_threads(HERE, 1, check_from_thread,
               buffer_new(HERE, this_device(HERE), this_kind(HERE), ODD_SIZE));
}

CASE(pointer, other_device, .claim = "With another GPU current, the answers are the same.",
     .each = ALL("gpu", "next_peer", "memory"), .needs = ALL("gpu.query"))
{
    struct buffer *buffer = buffer_new(HERE, this_device(HERE), this_kind(HERE), ODD_SIZE);
    const struct device *other = this_peer(HERE);

    device_enter(HERE, other);
    check_whole(buffer);
    device_leave(HERE, other, NOTHING_TO_DO);
}

CASE(pointer, hsa_agrees,
     .claim = "HSA, which UCX asks, finds device memory where HIP does and nowhere else.",
     .each = ALL("gpu", "any_memory"), .needs = ALL("gpu.hsa"))
{
    const struct device *gpu = this_device(HERE);
    struct buffer *buffer = buffer_new(HERE, gpu, this_kind(HERE), ODD_SIZE);
    char *address = buffer->address + 4099;
    bool hip_says_device = pointer_query(HERE, gpu, address).type == TYPE_DEVICE;
    struct driver_answer hsa;
    CHECK_OK(gpu->backend->query_beneath(address, &hsa));

    observe_number("hsa_type", hsa.raw_type);
    observe_text("ucx_takes_it_for", hsa.type == TYPE_DEVICE ? "rocm" : "host");
    if (hip_says_device && *hsa.pci)
        CHECK_TEXT(hsa.pci, gpu->pci);
    CHECK_THAT(!hip_says_device || hsa.type != TYPE_UNKNOWN,
               "HSA does not know this device memory, so UCX will take it for host memory");
    CHECK_INT(hsa.type == TYPE_DEVICE, ==, hip_says_device);
    if (hip_says_device) {
        CHECK_TEXT(hsa.pci, gpu->pci);
        CHECK_POINTER(hsa.base, buffer->address);
        CHECK_INT(hsa.size, >=, buffer->size);
    }
    if (hip_says_device && hsa.grain) {
        bool fine = buffer->kind == MEMORY_FINE_GRAINED || buffer->kind == MEMORY_UNCACHED;
        CHECK_TEXT(hsa.grain, fine ? "fine" : "coarse");
    }
}

/* What GASNet asks before it takes a client's memory as the segment of a device. */
static const char *segment_verdict(const struct device *gpu, const struct buffer *segment)
{
    struct pointer_view view = pointer_query(HERE, gpu, segment->address);
    if (view.type == TYPE_MANAGED)
        return "managed memory";
    if (view.type != TYPE_DEVICE)
        return "not device memory";
    return view.ordinal == gpu->ordinal ? "accepted" : "memory of another GPU";
}

CASE(pointer, segment,
     .claim = "By GASNet's rules for a device segment, only device memory is accepted, and the "
              "rest is refused for the right reason.",
     .each = ALL("gpu", "any_memory"), .needs = ALL("gpu.query"))
{
    static const char *const verdicts[] = {[TYPE_UNKNOWN] = "not device memory",
                                           [TYPE_HOST] = "not device memory",
                                           [TYPE_DEVICE] = "accepted",
                                           [TYPE_MANAGED] = "managed memory"};
    const struct device *gpu = this_device(HERE);
    struct buffer *segment = buffer_new(HERE, gpu, this_kind(HERE), 2 * MIB);
    CHECK_TEXT(segment_verdict(gpu, segment), verdicts[type_of_kind(segment->kind)]);
}

CASE(pointer, segment_of_peer,
     .claim = "By the same rules, another GPU's memory is refused as that.",
     .each = ALL("gpu", "next_peer", DEVICE_KINDS), .needs = ALL("gpu.query"))
{
    struct buffer *segment = buffer_new(HERE, this_peer(HERE), this_kind(HERE), 2 * MIB);
    CHECK_TEXT(segment_verdict(this_device(HERE), segment), "memory of another GPU");
}

enum { SHARED_SIZE = 2 * MIB + 4 * KIB, REPLY_AT = 4096, REPLY_SIZE = 1000 };

/* It has the seed of its parent, so the first pattern that each makes is the same. */
static void open_and_reply(int channel, const void *unused)
{
    (void)unused;
    const struct device *gpu = this_device(HERE);
    struct buffer *same_pattern = source_new(HERE, HOST, MEMORY_PLAIN, SHARED_SIZE);
    struct buffer opened = {.device = gpu, .kind = this_kind(HERE), .size = SHARED_SIZE};
    struct ipc_handle handle;
    MUST(ERRNO_IF(read(channel, &handle, sizeof handle) != sizeof handle));

    CHECK_OK(ON_DEVICE(HERE, gpu, ipc_open, &handle, &opened.address));
    opened.device_address = opened.address;
    opened.expected = same_pattern->expected;
    check_bytes(HERE, &opened);
    CHECK_OK(buffer_fill(HERE, &opened, REPLY_AT, 0, REPLY_SIZE));
    CHECK_OK(ON_DEVICE(HERE, gpu, ipc_close, opened.address));
}

CASE(pointer, ipc, .claim = "A handle opened in a second process shows the same bytes, both ways.",
     .each = ALL("gpu", BLOCK_KINDS), .needs = ALL("gpu.ipc"), .fresh_process = true)
{
    struct child *other = child_start(HERE, open_and_reply, NULL);
    const struct device *gpu = this_device(HERE);
    struct buffer *shared = source_new(HERE, gpu, this_kind(HERE), SHARED_SIZE);
    struct ipc_handle handle = {0}; /* a runtime fills only part of it */

    CHECK_OK(ON_DEVICE(HERE, gpu, ipc_export, shared->address, &handle));
    child_send(HERE, other, &handle, sizeof handle);
    child_wait(HERE, other);
    expect_fill(shared, REPLY_AT, 0, REPLY_SIZE);
    check_bytes(HERE, shared);
}
