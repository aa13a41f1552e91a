#include "tools/sim/faults/regions.h"

#include <pthread.h>

/* Regions past this many go unrecorded, and the faults that need the record spare them. */
enum { MOST_REGIONS = 1024, KEY_BITS = 8 };

static struct region regions[MOST_REGIONS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void region_remember(struct region region)
{
    pthread_mutex_lock(&lock);
    for (struct region *slot = regions; slot < regions + MOST_REGIONS; slot++)
        if (!slot->mr) {
            *slot = region;
            break;
        }
    pthread_mutex_unlock(&lock);
}

struct region region_with_key(const struct ibv_context *nic, uint32_t key)
{
    struct region found = {.gpu = NO_GPU};
    pthread_mutex_lock(&lock);
    for (struct region *slot = regions; slot < regions + MOST_REGIONS; slot++)
        if (slot->mr && slot->mr->context == nic && slot->mr->lkey >> KEY_BITS == key >> KEY_BITS)
            found = *slot;
    pthread_mutex_unlock(&lock);
    return found;
}

struct region region_released_for(const struct request *request)
{
    struct region found = {.gpu = NO_GPU};
    pthread_mutex_lock(&lock);
    for (struct region *slot = regions; slot < regions + MOST_REGIONS; slot++)
        if (slot->mr && slot->released && slot->asked.pd == request->pd &&
            slot->asked.iova == request->iova && slot->asked.length == request->length) {
            slot->released = false;
            found = *slot;
            break;
        }
    pthread_mutex_unlock(&lock);
    return found;
}

void region_release(const struct ibv_mr *mr, bool keep)
{
    pthread_mutex_lock(&lock);
    for (struct region *slot = regions; slot < regions + MOST_REGIONS; slot++)
        if (slot->mr == mr) {
            slot->released = true;
            slot->mr = keep ? slot->mr : NULL;
        }
    pthread_mutex_unlock(&lock);
}

void regions_visit(void (*visit)(struct region *region, const void *context), const void *context)
{
    pthread_mutex_lock(&lock);
    for (struct region *slot = regions; slot < regions + MOST_REGIONS; slot++)
        if (slot->mr)
            visit(slot, context);
    pthread_mutex_unlock(&lock);
}
