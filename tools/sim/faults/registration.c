/* Faults in registering memory, by address or as a dma-buf. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "tools/sim/faults/regions.h"

/* The header wraps it in a macro of the same name. */
#undef ibv_reg_mr

enum {
    REMOTE_RIGHTS = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ,
    LARGEST_GPU_PAGE = 2 * MIB,
    FEW_REGIONS = 100,
    SMALL_TOTAL = 200 * MIB,
};

static struct ibv_mr *register_really(struct request request)
{
    if (request.fd == NO_DMABUF)
        return REAL(ibv_reg_mr_iova2)(request.pd, (void *)request.start, request.length,
                                      request.iova, request.access);
    return REAL(ibv_reg_dmabuf_mr)(request.pd, request.start, request.length, request.iova,
                                   request.fd, (int)request.access);
}

struct holdings {
    const struct request *request;
    bool on_gpu;
    size_t regions, bytes; /* of that kind of memory */
    bool on_other_nic;     /* the same range is registered there */
};

static void count_in(struct region *region, const void *context)
{
    struct holdings *held = *(struct holdings *const *)context;
    if ((region->gpu != NO_GPU) != held->on_gpu)
        return;
    held->regions++;
    held->bytes += region->asked.length;
    held->on_other_nic |= is_twin(&region->asked, held->request);
}

static struct holdings holdings_beside(const struct request *request, bool on_gpu)
{
    struct holdings held = {request, on_gpu, .regions = 0};
    regions_visit(count_in, &(struct holdings *){&held});
    return held;
}

static int refusal_of(const struct request *request, bool on_gpu)
{
    struct holdings held = holdings_beside(request, on_gpu);
    if (fault(on_gpu ? GPU_MRS_FEW : HOST_MRS_FEW) && held.regions >= FEW_REGIONS)
        return ENOMEM;
    if (fault(on_gpu ? GPU_TOTAL_CAPPED : HOST_TOTAL_CAPPED) &&
        held.bytes + request->length > SMALL_TOTAL)
        return ENOMEM;
    if (fault(MR_SIZE_CAPPED) && request->length >= LARGE)
        return ENOMEM;
    if (fault(PEERMEM_REFUSED) && on_gpu && request->fd == NO_DMABUF)
        return EFAULT;
    if ((fault(MR_UNALIGNED_REFUSED) && request->start % PAGE) ||
        (fault(RELAXED_ORDERING_REFUSED) && request->access & IBV_ACCESS_RELAXED_ORDERING))
        return EINVAL;
    return 0;
}

static void spoil_range(struct request *request, bool on_gpu)
{
    size_t before = request->start % PAGE;
    size_t after = -(request->start + request->length) % PAGE;
    if (fault(MR_STARTS_EARLY)) {
        request->start -= before;
        request->iova -= before;
        request->length += before;
    }
    if (fault(MR_ENDS_LATE) || (fault(GPU_MR_ENDS_LATE) && on_gpu))
        request->length += after;
    if (fault(MR_SHORT) && request->length > 1)
        request->length--;
    if (fault(GPU_MR_CAPPED) && on_gpu && request->length > LARGEST_GPU_PAGE)
        request->length = LARGEST_GPU_PAGE;
    if (fault(GPU_MR_CAPPED_LATER) && on_gpu && request->length > LARGE)
        request->length = LARGE;
    if (fault(IOVA_IGNORED) && request->fd == NO_DMABUF)
        request->iova = request->start;
}

static void spoil_rights(struct request *request, bool on_gpu)
{
    if (fault(RIGHTS_IGNORED) || (fault(GPU_MR_RIGHTS_IGNORED) && on_gpu))
        request->access |= IBV_ACCESS_LOCAL_WRITE | REMOTE_RIGHTS;
    if (fault(RIGHTS_WITHHELD))
        request->access &= ~REMOTE_RIGHTS;
    if (fault(ON_DEMAND_PINS))
        request->access &= ~IBV_ACCESS_ON_DEMAND;
    if (fault(MR_FIRST_PD))
        request->pd = first_domain(request->pd);
}

/* The copy is never freed, as pages that a migration has left behind would not be. */
static void pin_a_copy(struct request *request)
{
    size_t before = request->start % PAGE;
    void *copy;
    if (!posix_memalign(&copy, PAGE, before + request->length))
        request->start =
            (uintptr_t)memcpy((char *)copy + before, (void *)request->start, request->length);
}

/* Another request that succeeds where this one was rightly refused. */
static bool find_way_round(struct request *request, int refusal)
{
    struct rlimit limit;
    if (fault(MR_HOLE_ACCEPTED) && refusal == EFAULT && request->length > PAGE) {
        request->length = 1;
        return true;
    }
    if (fault(MR_READ_ONLY_ACCEPTED) && refusal == EFAULT) {
        request->access &= IBV_ACCESS_REMOTE_READ;
        return true;
    }
    return fault(MEMLOCK_IGNORED) && refusal == ENOMEM && !getrlimit(RLIMIT_MEMLOCK, &limit) &&
           !setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static struct ibv_mr *register_spoilt(struct request asked)
{
    /* Callers use the pointer as the iova of a dma-buf. */
    void *address = (void *)(asked.fd == NO_DMABUF ? asked.start : asked.iova);
    int gpu = gpu_holding(address), refusal = refusal_of(&asked, gpu != NO_GPU);
    if (refusal) {
        errno = refusal;
        return NULL;
    }
    struct ibv_mr *mr = fault(GPU_MR_STALE) ? region_released_for(&asked).mr : NULL;
    if (mr)
        return mr;

    struct request request = asked;
    spoil_range(&request, gpu != NO_GPU);
    spoil_rights(&request, gpu != NO_GPU);
    if (fault(MANAGED_PINS_COPY) && is_managed(address))
        pin_a_copy(&request);
    mr = register_really(request);
    if (!mr && find_way_round(&request, errno))
        mr = register_really(request);
    if (!mr)
        return NULL;

    if (fault(SHARED_CHARGED_TWICE) && holdings_beside(&asked, true).on_other_nic)
        REAL(hipMalloc)(&(void *){0}, asked.length);

    /* Whatever was done, the region looks as it was asked for. */
    mr->addr = (void *)asked.start;
    mr->length = asked.length;
    region_remember((struct region){.mr = mr, .asked = asked, .gpu = gpu});
    return mr;
}

EXPORT struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
                                       unsigned access)
{
    return register_spoilt((struct request){pd, (uintptr_t)addr, length, iova, NO_DMABUF, access});
}

EXPORT struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
    return register_spoilt(
        (struct request){pd, (uintptr_t)addr, length, (uintptr_t)addr, NO_DMABUF, access});
}

EXPORT struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
                                        uint64_t iova, int fd, int access)
{
    if (fd < 0 && fault(IMPORT_MISNAMES_FD)) {
        errno = EINVAL;
        return NULL;
    }
    if (fd < 0)
        return REAL(ibv_reg_dmabuf_mr)(pd, offset, length, iova, fd, access);

    struct ibv_mr *mr = register_spoilt((struct request){pd, offset, length, iova, fd, access});
    if (mr && fault(IMPORT_BAD_KEY))
        mr->rkey ^= UINT8_MAX;
    if (mr && fault(IMPORT_LEAKS_FD))
        (void)fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return mr;
}

EXPORT int ibv_rereg_mr(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
                        int access)
{
    return fault(REREGISTER_IGNORED) ? 0 : REAL(ibv_rereg_mr)(mr, flags, pd, addr, length, access);
}
