/* Regions of host memory that are registered in one way or another, proved by a write. */
#include <errno.h>
#include <unistd.h>

#include "fixtures/concurrent.h"
#include "fixtures/memory/bytes.h"
#include "fixtures/verbs/memlock.h"
#include "fixtures/verbs/transfer.h"

enum { SIZE = 16 * KIB, OFFSET = 4099, LENGTH = 9000, ONE_PACKET = 256 };

#define ON_A_WORKING_NIC .each = ALL("nic"), .needs = ALL("nic.transfer"), .after = "verbs.write"

static struct region *target_for(const struct nic *nic)
{
    return region_over(HERE, nic, target_new(HERE, HOST, MEMORY_PLAIN, SIZE), 0, SIZE);
}

static void check_part_lands(const struct region *to, size_t offset, size_t length)
{
    struct region *from = region_new(HERE, to->nic, source_new(HERE, HOST, MEMORY_PLAIN, SIZE));
    CHECK_OK(transfer_verified(HERE, link_new(HERE, to->nic),
                               (struct transfer){RDMA_WRITE, to, offset, from, 1, length}));
}

static void check_write_lands(const struct region *to)
{
    check_part_lands(to, OFFSET, LENGTH);
}

CASE(verbs, write,
     .claim = "An RDMA write fills an unaligned region exactly, and nothing around it.",
     .each = ALL("nic"), .needs = ALL("nic.transfer"))
{
    struct buffer *buffer = target_new(HERE, HOST, MEMORY_PLAIN, SIZE);
    struct region *to = region_over(HERE, this_nic(HERE), buffer, OFFSET, LENGTH);
    CHECK_OK(register_address(HERE, to));
    check_write_lands(to);
}

CASE(verbs, iova, .claim = "A region is addressed by the iova that it was given.", ON_A_WORKING_NIC)
{
    const uint64_t iovas[] = {0, UINT64_C(1) << 40};
    struct nic *nic = this_nic(HERE);
    for (size_t i = 0; i < COUNT(iovas); i++) {
        struct region *to = target_for(nic);
        during("iova %#jx", (uintmax_t)iovas[i]);
        to->iova = iovas[i];
        CHECK_OK(register_address(HERE, to));
        check_write_lands(to);
    }
}

CASE(verbs, relaxed_ordering,
     .claim = "A region with relaxed ordering registers and takes a write.", ON_A_WORKING_NIC)
{
    struct region *to = target_for(this_nic(HERE));
    to->access |= IBV_ACCESS_RELAXED_ORDERING;
    CHECK_OK(register_address(HERE, to));
    check_write_lands(to);
}

CASE(verbs, on_demand, .claim = "A region that is paged on demand pins nothing and takes a write.",
     ON_A_WORKING_NIC)
{
    struct region *to = target_for(this_nic(HERE));
    if (!nic_pages_on_demand(to->nic))
        skip("unsupported", "%s has no on-demand paging for RDMA writes", to->nic->name);
    size_t before = pinned_bytes();
    to->access |= IBV_ACCESS_ON_DEMAND;

    CHECK_OK(register_address(HERE, to));
    CHECK_INT(pinned_bytes(), ==, before);
    /* Soft-RoCE's known defect spares one packet at the start of a page, so it cannot excuse this.
     */
    check_part_lands(to, 0, ONE_PACKET);
    check_write_lands(to);
}

CASE(verbs, reregister, .claim = "A region that is moved to other memory takes writes there only.",
     ON_A_WORKING_NIC)
{
    struct nic *nic = this_nic(HERE);
    struct buffer *second = target_new(HERE, HOST, MEMORY_PLAIN, SIZE);
    struct region *to = region_new(HERE, nic, target_new(HERE, HOST, MEMORY_PLAIN, SIZE));
    struct buffer *first = to->buffer;

    struct answer moved = ERRNO_IF(
        verbs.rereg_mr(to->mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, second->address, SIZE, 0));
    if (means_unsupported(moved.code))
        skip("unsupported", "%s cannot re-register a region", nic->name);
    skip_if_memlock(moved, SIZE);
    CHECK_OK(moved);

    during("after re-registration");
    to->buffer = second;
    to->iova = (uintptr_t)second->address;
    to->rkey = to->mr->rkey;
    check_write_lands(to);
    check_bytes(HERE, first);
}

static void hold_pages(int channel, const void *unused)
{
    (void)unused;
    MUST(ERRNO_IF(read(channel, &(char){0}, 1) < 0));
}

CASE(verbs, fork,
     .claim = "After a fork, and a store of its own, the parent still gets the writes.",
     ON_A_WORKING_NIC, .fresh_process = true)
{
    enum { FORK_NEEDS_NOTHING = 2 };
    verbs_load(HERE);
    bool kernel_copies =
        verbs.is_fork_initialized && verbs.is_fork_initialized() == FORK_NEEDS_NOTHING;
    observe_text("needs_ibv_fork_init", kernel_copies ? "no" : "yes");
    if (!kernel_copies)
        MUST(IBV(fork_init, ));

    struct region *to = target_for(this_nic(HERE));
    CHECK_OK(register_address(HERE, to));
    struct child *child = child_start(HERE, hold_pages, NULL);
    during("after a fork");
    /* With copy-on-write, this would leave the pinned pages to the child. */
    prime(HERE, to->buffer, BACKGROUND);
    check_write_lands(to);
    child_send(HERE, child, "", 1);
    child_wait(HERE, child);
}
