/* Faults in how long a region lasts: past its deregistration, or not past a close or a fork. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "tools/sim/faults/regions.h"

static struct ibv_pd *_Atomic first;

EXPORT struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
    struct ibv_pd *pd = REAL(ibv_alloc_pd)(context), *none = NULL;
    atomic_compare_exchange_strong(&first, &none, pd);
    return pd;
}

struct ibv_pd *first_domain(struct ibv_pd *pd)
{
    struct ibv_pd *older = first;
    return older && older->context == pd->context ? older : pd;
}

static void break_if_twin(struct region *region, const void *request)
{
    region->broken |= is_twin(&region->asked, request);
}

EXPORT int ibv_dereg_mr(struct ibv_mr *mr)
{
    struct region region = region_with_key(mr->context, mr->lkey);
    if (region.mr && fault(SHARED_DIES_WITH_FIRST))
        regions_visit(break_if_twin, &region.asked);
    bool keep =
        region.mr && (fault(DEREGISTER_IGNORED) || (fault(GPU_MR_STALE) && region.gpu != NO_GPU));
    region_release(mr, keep);
    return keep ? 0 : REAL(ibv_dereg_mr)(mr);
}

static void drop_if_kept(struct region *region, const void *pd)
{
    if (region->released && region->asked.pd == pd && !REAL(ibv_dereg_mr)(region->mr))
        region->mr = NULL;
}

/* Kept regions go with their domain, or every case would fail in its clean-up. */
EXPORT int ibv_dealloc_pd(struct ibv_pd *pd)
{
    regions_visit(drop_if_kept, pd);
    int error = REAL(ibv_dealloc_pd)(pd);
    if (!error)
        atomic_compare_exchange_strong(&first, &pd, NULL);
    return error;
}

static void break_if_imported(struct region *region, const void *fd)
{
    region->broken |= region->asked.fd == *(const int *)fd;
}

void forget_imports_of(int fd)
{
    regions_visit(break_if_imported, &fd);
}

/* What copy-on-write did to a parent before Linux 5.12. Only whole pages of its own are safe. */
static void give_new_pages(struct region *region, const void *unused)
{
    (void)unused;
    const struct request *asked = &region->asked;
    if (region->gpu != NO_GPU || asked->start % PAGE || asked->length % PAGE)
        return;
    void *old = (void *)asked->start;
    void *new =
        mmap(NULL, asked->length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (new != MAP_FAILED)
        mremap(memcpy(new, old, asked->length), asked->length, asked->length,
               MREMAP_MAYMOVE | MREMAP_FIXED, old);
}

static void after_fork_in_parent(void)
{
    if (fault(FORK_TAKES_PAGES))
        regions_visit(give_new_pages, NULL);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, after_fork_in_parent, NULL);
}
