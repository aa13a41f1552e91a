/* Allocation and free events, on which the registration caches of UCX and others depend. */
#include "fixtures/hooks/hooks.h"
#include "fixtures/concurrent.h"
#include "fixtures/memory/bytes.h"
#include "framework/fixture.h"
#include "framework/inventory.h"

SUITE(hooks, .order = 2);

/* On ROCm without SVM, managed memory comes from a pool of the host. */
static void check_owner(struct event event, const struct buffer *buffer)
{
    enum memory_type type = type_of_kind(buffer->kind);
    if (type == TYPE_MANAGED && inventory_meets(buffer->device->name, "gpu.hsa"))
        type = TYPE_HOST;
    CHECK_TEXT(type_name(event.type), type_name(type));
    if (type == TYPE_DEVICE)
        CHECK_TEXT(event.pci, buffer->device->pci);
}

static struct buffer *check_allocation(struct watch *watch, struct buffer *buffer)
{
    CHECK_THAT(watch_track(HERE, watch, buffer), "the mechanism refuses %s memory",
               kind_name(buffer->kind));
    CHECK_INT(count_events(watch, FREED, buffer->address), ==, 0);
    if (watch_tells_only_frees(watch))
        return buffer;
    struct event allocation = only_event(HERE, watch, ALLOCATED, buffer->address);
    CHECK_INT(allocation.size, ==, buffer->extent);
    check_owner(allocation, buffer);
    return buffer;
}

/* The event has its type only if it came while the memory was still there. */
static void check_free(struct watch *watch, struct buffer *buffer)
{
    CHECK_OK(buffer_free(HERE, buffer));
    struct event release = only_event(HERE, watch, FREED, buffer->address);
    if (watch_tells_only_frees(watch))
        return;
    observe_number("size_at_free", (intmax_t)release.size); /* HIP 5 rounds it up */
    CHECK_INT(release.size, >=, buffer->extent);
    CHECK_INT(release.size, <=, round_up(buffer->extent, page_size()));
    check_owner(release, buffer);
}

static void check_device_block(struct watch *watch, size_t size)
{
    struct buffer *block = buffer_new(HERE, this_device(HERE), MEMORY_DEVICE, size);
    check_free(watch, check_allocation(watch, block));
}

CASE(hooks, small_block,
     .claim =
         "64 bytes give one event when freed. A mechanism that sees allocations gives one then "
         "too, and both have the size and kind.",
     .each = ALL("gpu", "mechanism"))
{
    check_device_block(watch_new(HERE, this_device(HERE)), 64);
}

CASE(hooks, large_block,
     .claim = "256 MiB, or less on a busy GPU, give the same events as a small block.",
     .each = ALL("gpu", "mechanism"))
{
    const struct device *gpu = this_device(HERE);
    check_device_block(watch_new(HERE, gpu), size_that_fits(HERE, gpu, 256 * MIB));
}

CASE(hooks, reverse_order,
     .claim = "Two 1 MiB blocks freed in reverse order each give their own events.",
     .each = ALL("gpu", "mechanism"))
{
    const struct device *gpu = this_device(HERE);
    struct watch *watch = watch_new(HERE, gpu);
    struct buffer *first = check_allocation(watch, buffer_new(HERE, gpu, MEMORY_DEVICE, MIB));
    struct buffer *second = check_allocation(watch, buffer_new(HERE, gpu, MEMORY_DEVICE, MIB));

    check_free(watch, second);
    CHECK_INT(count_events(watch, FREED, first->address), ==, 0);
    check_free(watch, first);
}

CASE(hooks, pitched,
     .claim = "A pitched allocation gives its events, and any size in them covers every row at its "
              "pitch.",
     .each = ALL("gpu", "mechanism"), .needs = ALL("memory.pitched"))
{
    const struct device *gpu = this_device(HERE);
    struct watch *watch = watch_new(HERE, gpu);
    struct buffer request = {.device = gpu, .kind = MEMORY_PITCHED, .width = 4, .rows = 8};

    check_free(watch, check_allocation(watch, buffer_like(HERE, request)));
}

CASE(hooks, managed,
     .claim = "Managed memory gives its events, except on ROCm with SVM, where it gives none.",
     .each = ALL("gpu", "mechanism"), .needs = ALL("memory.managed"))
{
    const struct device *gpu = this_device(HERE);
    struct watch *watch = watch_new(HERE, gpu);
    struct buffer *managed = buffer_new(HERE, gpu, MEMORY_MANAGED, 64);

    if (!same(inventory_property(gpu->name, "svm"), "yes")) {
        check_free(watch, check_allocation(watch, managed));
        return;
    }
    watch_track(HERE, watch, managed);
    CHECK_OK(buffer_free(HERE, managed));
    CHECK_INT(count_events(watch, ALLOCATED, managed->address), ==, 0);
    CHECK_INT(count_events(watch, FREED, managed->address), ==, 0);
}

CASE(hooks, allocator,
     .claim = "Blocks of device memory give their events. Other allocators may be invisible, which "
              "is recorded, but none announces memory and then hides its free.",
     .each = ALL("gpu", "mechanism", "memory"))
{
    const struct device *gpu = this_device(HERE);
    struct watch *watch = watch_new(HERE, gpu);
    struct buffer *buffer = buffer_new(HERE, gpu, this_kind(HERE), 2 * MIB);
    if (type_of_kind(buffer->kind) == TYPE_DEVICE && buffer->kind < MEMORY_POOL) {
        check_free(watch, check_allocation(watch, buffer));
        observe_text("visible", "yes");
        return;
    }

    size_t announced = watch_tells_only_frees(watch)
                           ? watch_track(HERE, watch, buffer)
                           : count_events(watch, ALLOCATED, buffer->address);
    CHECK_INT(announced, <=, 1);
    CHECK_OK(buffer_free(HERE, buffer));
    MUST(device_synchronize(HERE, gpu)); /* a pool lets go of its blocks only now */
    size_t freed = count_events(watch, FREED, buffer->address);
    observe_text("visible", freed ? "yes" : announced ? "only the allocation" : "no");
    CHECK_INT(freed, <=, 1);
    CHECK_INT(freed, >=, announced);
}

struct life {
    struct buffer *buffer;
    uint64_t id;
};

/* Allocates and frees until an address comes back, and returns the earlier life of it. */
static struct life reuse_an_address(struct watch *watch, uint64_t *new_id)
{
    const struct device *gpu = this_device(HERE);
    struct life lives[256];
    for (size_t round = 0; round < COUNT(lives); round++) {
        struct buffer *next = buffer_new(HERE, gpu, this_kind(HERE), 64 * KIB);
        *new_id = pointer_query(HERE, gpu, next->address).buffer_id;
        for (size_t earlier = 0; earlier < round; earlier++)
            if (lives[earlier].buffer->address == next->address)
                return lives[earlier];
        lives[round] = (struct life){next, *new_id};
        prime(HERE, next, PAYLOAD);
        watch_track(HERE, watch, next);
        CHECK_OK(buffer_free(HERE, next));
    }
    skip("no-reuse", "the allocator gave no address twice in %zu rounds", COUNT(lives));
}

CASE(hooks, address_reuse,
     .claim = "When an address is given out again, an event or a new buffer id tells a cache so.",
     .each = ALL("gpu", "mechanism", "memory"), .needs = ALL("gpu.query"))
{
    static const char *const signs[2][2] = {{"nothing", "id"}, {"event", "event and id"}};
    struct watch *watch = watch_new(HERE, this_device(HERE));
    uint64_t id;
    struct life earlier = reuse_an_address(watch, &id);
    bool event = count_events(watch, FREED, earlier.buffer->address), new_id = id != earlier.id;

    observe_text("told_by", signs[event][new_id]);
    CHECK_THAT(event || new_id, "no free event, and the buffer id is %ju again", (uintmax_t)id);
}

CASE(hooks, free_null, .claim = "Freeing NULL succeeds and gives no event.",
     .each = ALL("gpu", FULL_MECHANISMS))
{
    const struct device *gpu = this_device(HERE);
    struct watch *watch = watch_new(HERE, gpu);

    CHECK_OK(device_free_nothing(HERE, gpu));
    CHECK_INT(count_all_events(watch), ==, 0);
    check_device_block(watch, 64); /* silence means something only if the hooks can speak */
}

CASE(hooks, failed_allocation, .claim = "An allocation that fails gives no event.",
     .each = ALL("gpu", FULL_MECHANISMS))
{
    const struct device *gpu = this_device(HERE);
    struct watch *watch = watch_new(HERE, gpu);
    struct buffer request = {.device = gpu, .kind = MEMORY_DEVICE, .size = IMPOSSIBLE_SIZE}, *huge;

    CHECK_ANSWER(buffer_try(HERE, request, &huge), gpu->backend->out_of_memory);
    if (inventory_meets(gpu->name, "gpu.hsa"))
        CHECK(fail_beneath_hook(HERE).code != 0);
    CHECK_INT(count_all_events(watch), ==, 0);
    check_device_block(watch, 64);
}

CASE(hooks, two_handlers, .claim = "Each of two handlers gets every event, until it is removed.",
     .each = ALL("gpu", "mechanism"))
{
    const struct device *gpu = this_device(HERE);
    struct watch *removed = watch_new(HERE, gpu), *kept = watch_before_runtime(HERE);
    struct buffer *early = buffer_new(HERE, gpu, MEMORY_DEVICE, MIB);
    struct buffer *late = buffer_new(HERE, gpu, MEMORY_DEVICE, MIB);
    check_allocation(kept, check_allocation(removed, early));
    check_allocation(kept, check_allocation(removed, late));

    check_free(kept, early);
    only_event(HERE, removed, FREED, early->address);

    watch_stop(HERE, removed);
    size_t heard = count_all_events(removed);
    check_free(kept, late);
    buffer_new(HERE, gpu, MEMORY_DEVICE, MIB);
    CHECK_INT(count_all_events(removed), ==, heard);
}

enum { THREADS = 8, BLOCKS_EACH = 32 };

struct crowd {
    struct watch *watch;
    struct buffer *blocks[THREADS][BLOCKS_EACH];
};

static void allocate_blocks(size_t thread, void *context)
{
    struct crowd *crowd = context;
    for (size_t i = 0; i < BLOCKS_EACH; i++)
        crowd->blocks[thread][i] = check_allocation(
            crowd->watch, buffer_new(HERE, this_device(HERE), MEMORY_DEVICE, 64 * KIB));
}

static void free_blocks(size_t thread, void *context)
{
    struct crowd *crowd = context;
    for (size_t i = 0; i < BLOCKS_EACH; i++)
        check_free(crowd->watch, crowd->blocks[thread][i]);
}

CASE(hooks, threads, .claim = "Eight threads that allocate and free at once lose no event.",
     .each = ALL("gpu", "mechanism"))
{
    struct crowd crowd = {.watch = watch_new(HERE, this_device(HERE))};
    in_threads(HERE, THREADS, allocate_blocks, &crowd);
    in_threads(HERE, THREADS, free_blocks, &crowd);
}

CASE(hooks, late_runtime, .claim = "A runtime that is loaded after the hook was set gives events.",
     .each = ALL("gpu", FULL_MECHANISMS), .fresh_process = true)
{
    check_device_block(watch_before_runtime(HERE), MIB);
}
