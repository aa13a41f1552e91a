/* Choosing a device, and knowing which one it is. */
#include <limits.h>
#include <stdlib.h>

#include "fixtures/concurrent.h"
#include "fixtures/memory/backend.h"
#include "fixtures/memory/bytes.h"
#include "fixtures/memory/rocm/driver.h"
#include "fixtures/memory/rocm/runtime.h"
#include "framework/inventory.h"

static int current(const struct device *gpu)
{
    int ordinal = -1;
    MUST(gpu->backend->get_current(&ordinal));
    return ordinal;
}

static int device_count(const struct device *gpu)
{
    int count = 0;
    MUST(gpu->backend->count_devices(&count));
    return count;
}

/* Threads, since each has a current device of its own and so leaves the worker's alone. */
static void select_by_rank(size_t round, void *context)
{
    const struct device *gpu = context;
    int count = device_count(gpu), rank = gpu->ordinal + (int)round * count;
    CHECK_INT(count, >, gpu->ordinal);
    CHECK_OK(gpu->backend->set_current(rank % count));
    CHECK_INT(current(gpu), ==, gpu->ordinal);

    /* Straight from the back end, so that only the selection says where it goes. */
    struct buffer block = {.device = gpu, .kind = MEMORY_DEVICE, .size = 4 * KIB};
    MUST(gpu->backend->allocate(&block));
    int owning_gpu = pointer_query(HERE, gpu, block.address).ordinal;
    MUST(gpu->backend->free(&block));
    CHECK_INT(owning_gpu, ==, gpu->ordinal);
}

CASE(memory, select_by_rank,
     .claim = "A rank that selects its number modulo the device count allocates on that device.",
     .each = ALL("gpu"), .needs = ALL("gpu.query"))
{
    const struct device *gpu = this_device(HERE);
    skip_unless_free(HERE, gpu, 0);
    in_threads(HERE, 3, select_by_rank, (void *)gpu);
}

CASE(memory, select_invalid,
     .claim = "An ordinal that is negative or too high is refused, and the current device stays.",
     .each = ALL("runtime"))
{
    const struct device *gpu = this_device(HERE);
    const int invalid[] = {-1, INT_MIN, device_count(gpu), INT_MAX}, before = current(gpu);
    for (size_t i = 0; i < COUNT(invalid); i++) {
        during("ordinal %d", invalid[i]);
        CHECK_ANSWER(gpu->backend->set_current(invalid[i]), gpu->backend->invalid_device);
        CHECK_INT(current(gpu), ==, before);
    }
}

static void work_elsewhere(size_t index, void *unused)
{
    (void)index, (void)unused;
    const struct device *caller = this_device(HERE);
    struct buffer *source = source_new(HERE, this_peer(HERE), MEMORY_DEVICE, 64 * KIB);
    struct buffer *target = target_new(HERE, this_peer(HERE), MEMORY_DEVICE, 64 * KIB);
    MUST(caller->backend->set_current(caller->ordinal));

    /* Both ways in which libraries do it: by switching and switching back, and by address alone. */
    CHECK_OK(buffer_fill(HERE, target, 0, 1, 4 * KIB));
    CHECK_INT(current(caller), ==, caller->ordinal);
    CHECK_OK(caller->backend->copy(target->address, source->address, target->size, INFERRED));
    CHECK_OK(caller->backend->synchronize());
    CHECK_INT(current(caller), ==, caller->ordinal);
    MUST(device_synchronize(HERE, target->device));
    expect_copy(target, 0, source, 0, target->size);
    check_bytes(HERE, target);
    target->live = false;
    CHECK_OK(caller->backend->free(target));
    CHECK_INT(current(caller), ==, caller->ordinal);
}

CASE(memory, current_device_stays,
     .claim = "Work on another GPU's memory leaves the caller's current device as it was.",
     .each = ALL("gpu", "peer"), .needs = ALL("gpu.fill", "gpu.peer_copy"))
{
    in_threads(HERE, 1, work_elsewhere, NULL);
}

static void see_only_this_gpu(int channel, const void *variable)
{
    (void)channel;
    backend_of(HERE, axis_value("gpu"))->show_only(variable, axis_value("gpu"));
    const struct device *gpu = this_device(HERE);
    char pci[PCI_SIZE] = "";
    CHECK_INT(device_count(gpu), ==, 1);
    CHECK_OK(gpu->backend->get_pci(0, pci));
    CHECK_TEXT(pci, gpu->pci);
}

static void see_no_gpu(int channel, const void *variable)
{
    (void)channel;
    backend_of(HERE, axis_value("gpu"))->show_only(variable, NULL);
    const struct backend *backend = this_device(HERE)->backend;
    int count = 0;
    struct answer counting = backend->count_devices(&count);
    if (counting.code)
        CHECK_ANSWER(counting, backend->no_device);
    CHECK_INT(count, ==, 0);
    CHECK_THAT(backend->set_current(0).code, "device 0 was selected, though there is none");
}

static void with_each_variable(void (*body)(int channel, const void *variable))
{
    FOR_EACH_NAME(variable, backend_of(HERE, axis_value("gpu"))->visibility_variables) {
        during("%s", *variable);
        child_wait(HERE, child_start(HERE, body, *variable));
    }
}

CASE(memory, visible_devices,
     .claim = "Each visibility variable can show this GPU alone, as device 0 at its PCI address.",
     .each = ALL("gpu"), .needs = ALL("gpu.hiding"), .fresh_process = true)
{
    with_each_variable(see_only_this_gpu);
}

CASE(memory, no_devices,
     .claim = "With every GPU hidden the count is 0, and no rank can select a device.",
     .each = ALL("runtime"), .needs = ALL("gpu.hiding"), .fresh_process = true)
{
    with_each_variable(see_no_gpu);
}

CASE(memory, identity, .claim = "HIP, HSA and the driver know the GPU by the same PCI address.",
     .each = ALL("gpu"), .needs = ALL("gpu.hsa"))
{
    const struct device *gpu = this_device(HERE);
    struct buffer *block = buffer_new(HERE, gpu, MEMORY_DEVICE, 4 * KIB);
    struct driver_view driver = look_at_driver();
    struct driver_answer hsa;
    char pci_by_hip[PCI_SIZE] = "";

    CHECK_OK(gpu->backend->query_beneath(block->address, &hsa));
    CHECK_OK(gpu->backend->get_pci(gpu->ordinal, pci_by_hip));
    CHECK_TEXT(pci_by_hip, hsa.pci);
    CHECK_THAT(driver_gpu_at(&driver, pci_by_hip), "the KFD topology has no GPU at %s", pci_by_hip);
}

static bool runtime_lists(const char *pci)
{
    FOR_EACH(device, inventory.devices)
        if (same(device->class, "gpu") &&
            (same(inventory_property(device->name, "runtime_pci"), pci) ||
             (!inventory_property(device->name, "runtime_pci") && same(device->pci, pci))))
            return true;
    return false;
}

CASE(memory, all_listed, .claim = "The runtime lists every GPU of its type that the driver offers.",
     .each = ALL("runtime"), .needs = ALL("gpu.hsa"))
{
    const char *hider =
        getenv("ROCR_VISIBLE_DEVICES") ? "ROCR_VISIBLE_DEVICES" : hip_visibility_variable();
    if (hider)
        skip(CAUSE_DESELECTED, "%s chooses the GPUs", hider);
    struct driver_view driver = look_at_driver();
    const struct roster_entry *own = driver_gpu_at(&driver, this_device(HERE)->pci);

    CHECK_THAT(!driver.refusal, "%s", driver.refusal);
    if (!own)
        fail_at(HERE, "the driver offers no GPU at %s", this_device(HERE)->pci);
    /* A runtime rightly leaves out a type that it does not support. */
    FOR_EACH(gpu, driver.usable)
        CHECK_THAT(gpu->target != own->target || runtime_lists(gpu->address),
                   "the driver offers a GPU at %s, which the runtime does not list", gpu->address);
}
