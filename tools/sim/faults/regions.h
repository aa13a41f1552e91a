/* The memory regions that the program holds, for faults that depend on what a key stands for. */
#ifndef SIM_FAULTS_REGIONS_H
#define SIM_FAULTS_REGIONS_H

#include <infiniband/verbs.h>

#include "tools/sim/faults/injector.h"

enum { NO_DMABUF = -1 };

/* A registration by either route. */
struct request {
    struct ibv_pd *pd;
    uint64_t start; /* an address, or an offset in the dma-buf */
    size_t length;
    uint64_t iova;
    int fd;
    unsigned access;
};

struct region {
    struct ibv_mr *mr;
    struct request asked;
    int gpu;
    bool released; /* by the program, but kept by a fault */
    bool broken;
};

/* The same range on another NIC. */
static inline bool is_twin(const struct request *a, const struct request *b)
{
    return a->iova == b->iova && a->length == b->length && a->pd->context != b->pd->context;
}

void region_remember(struct region region);

/* These give a copy, whose mr is NULL if there is none. Keys match by index, their upper bytes. */
struct region region_with_key(const struct ibv_context *nic, uint32_t key);
struct region region_released_for(const struct request *request);

/* Keeps the region registered, or else forgets it. */
void region_release(const struct ibv_mr *mr, bool keep);

/* The oldest protection domain of the same NIC. */
struct ibv_pd *first_domain(struct ibv_pd *pd);

/* Calls `visit` on each, which may change it, or forget it by clearing its mr. */
void regions_visit(void (*visit)(struct region *region, const void *context), const void *context);

#endif
