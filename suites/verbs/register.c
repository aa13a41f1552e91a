/* Registration of host memory. No transfer is made, so any NIC can take these. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "fixtures/memory/bytes.h"
#include "fixtures/verbs/memlock.h"
#include "fixtures/verbs/region.h"

SUITE(verbs, .order = 6);

static struct region *pages_for(const struct nic *nic, size_t size)
{
    return region_over(HERE, nic, buffer_new(HERE, HOST, MEMORY_PLAIN, size), 0, size);
}

static void check_registers(struct region *region)
{
    CHECK_OK(register_address(HERE, region));
    CHECK_OK(deregister(HERE, region));
}

/* The manual names no errno for most refusals, so these take what real kernels give. */
static void check_refused_with(const char *key, struct region *region, int usual, int other)
{
    struct answer answer = register_address(HERE, region);
    observe_text(key, errno_name(answer.code));
    CHECK_ANSWER(answer, answer.code == other ? other : usual);
}

CASE(verbs, register,
     .claim =
         "Aligned, unaligned, one-byte and page-crossing ranges register, and keep their bytes.",
     .each = ALL("nic"))
{
    const size_t page = page_size();
    const size_t ranges[][2] = {{0, 3 * page}, {1024, 1024}, {page + 1, 1}, {page - 1, page + 2}};
    struct nic *nic = this_nic(HERE);
    struct buffer *buffer = target_new(HERE, HOST, MEMORY_PLAIN, 3 * page);

    for (size_t i = 0; i < COUNT(ranges); i++) {
        during("%zu bytes at offset %zu", ranges[i][1], ranges[i][0]);
        check_registers(region_over(HERE, nic, buffer, ranges[i][0], ranges[i][1]));
    }
    check_bytes(HERE, buffer);
}

CASE(verbs, large, .claim = "A region of 64 MiB registers.", .each = ALL("nic"))
{
    check_registers(pages_for(this_nic(HERE), 64 * MIB));
}

CASE(verbs, access_flags,
     .claim = "Every set of the NIC's rights registers, but for remote write or atomic without "
              "local write.",
     .each = ALL("nic"))
{
    enum {
        NEED_LOCAL_WRITE = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC,
        ALL_RIGHTS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | NEED_LOCAL_WRITE,
    };
    struct nic *nic = this_nic(HERE);
    bool atomics = nic->device_attributes.atomic_cap != IBV_ATOMIC_NONE;
    int promised = nic->access | (atomics ? IBV_ACCESS_REMOTE_ATOMIC : 0);

    for (int access = 0; access <= ALL_RIGHTS; access++) {
        struct region *region = pages_for(nic, page_size());
        region->access = access;
        during("access %#x", access);
        if (access & NEED_LOCAL_WRITE && !(access & IBV_ACCESS_LOCAL_WRITE))
            check_refused_with("without_local_write", region, EINVAL, EOPNOTSUPP);
        else if (!(access & ~promised))
            check_registers(region);
    }
}

CASE(verbs, unmapped, .claim = "A range with a hole in it, or at NULL, is refused.",
     .each = ALL("nic"))
{
    const size_t page = page_size();
    struct nic *nic = this_nic(HERE);
    struct region *holed = pages_for(nic, 3 * page);
    struct buffer nowhere = {.device = HOST};

    MUST(ERRNO_IF(munmap(holed->buffer->address + page, page)));
    /* With either variable libibverbs may call madvise first, which has its own word for it. */
    int other = getenv("RDMAV_FORK_SAFE") || getenv("IBV_FORK_SAFE") ? ENOMEM : EINVAL;
    check_refused_with("hole", holed, EFAULT, other);
    check_refused_with("null", region_over(HERE, nic, &nowhere, 0, page), EFAULT, other);
}

CASE(verbs, read_only,
     .claim = "Read-only memory registers for reading, and is refused for writing.",
     .each = ALL("nic"))
{
    struct nic *nic = this_nic(HERE);
    struct buffer *buffer = source_new(HERE, HOST, MEMORY_PLAIN, page_size());
    struct region *region = region_over(HERE, nic, buffer, 0, buffer->size);
    MUST(ERRNO_IF(mprotect(buffer->address, buffer->size, PROT_READ)));

    check_refused_with("for_writing", region, EFAULT, EINVAL);
    region->access &= IBV_ACCESS_REMOTE_READ;
    check_registers(region);
}

CASE(verbs, busy_pd, .claim = "A protection domain cannot be freed until its regions have gone.",
     .each = ALL("nic"))
{
    struct nic *nic = nic_with_other_pd(HERE, this_nic(HERE));
    struct region *region =
        region_new(HERE, nic, buffer_new(HERE, HOST, MEMORY_PLAIN, page_size()));

    struct answer early = IBV(dealloc_pd, nic->pd);
    if (!early.code)
        nic->pd = NULL;
    CHECK_ANSWER(early, EBUSY);
    CHECK_OK(deregister(HERE, region));
    CHECK_OK(IBV(dealloc_pd, nic->pd));
    nic->pd = NULL;
}

CASE(verbs, pinned_returned, .claim = "A region's pages are pinned while it lives, and no longer.",
     .each = ALL("nic"))
{
    struct region *region = pages_for(this_nic(HERE), 4 * page_size());
    check_registers(region); /* a provider may pin something of its own the first time */
    size_t before = pinned_bytes();

    CHECK_OK(register_address(HERE, region));
    CHECK_INT(pinned_bytes(), >=, before + region->size);
    CHECK_OK(deregister(HERE, region));
    CHECK_INT(pinned_bytes(), ==, before);
}

CASE(verbs, memlock,
     .claim = "A region up to the memlock limit registers, and one page more does not.",
     .each = ALL("nic"), .fresh_process = true)
{
    const size_t room = 8 * page_size();
    struct nic *nic = this_nic(HERE);
    struct region *fitting = pages_for(nic, room), *too_large = pages_for(nic, room + page_size());
    check_registers(fitting);
    fitting->probes_limit = too_large->probes_limit = true;
    impose_memlock(HERE, pinned_bytes() + room);

    check_registers(fitting);
    check_refused_with("over_the_limit", too_large, ENOMEM, EFAULT); /* older bnxt_re */
}

CASE(verbs, dmabuf_import,
     .claim = "The NIC imports dma-bufs: descriptor -1 is refused as a bad one.",
     .each = ALL("nic"), .needs = ALL("route.dmabuf"))
{
    CHECK_ANSWER(nic_try_dmabuf(this_nic(HERE)), EBADF);
}
