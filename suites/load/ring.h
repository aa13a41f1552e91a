/*
 * Traffic in which every byte is verified, yet the CPU compares few. Messages go round a ring of
 * slots that lie in turn on the host and on the GPU, and each write carries on what an earlier one
 * delivered. A byte that goes wrong once therefore stays wrong until the ring is checked.
 */
#ifndef SUITES_LOAD_RING_H
#define SUITES_LOAD_RING_H

#include "fixtures/gdr/route.h"
#include "fixtures/verbs/transfer.h"

enum { MESSAGE = 64 * KIB, SLOTS = 2 * QUEUE_DEPTH + 4 };

struct ring {
    struct link *link;
    struct region *sides[2]; /* the even slots on the host, and the odd ones on the GPU */
    struct buffer *originals;
    size_t holds[SLOTS]; /* which of the originals */
    size_t next;
    bool stayed; /* it is known to be on the GPU */
};

struct ring *ring_new(struct site at, struct path path);
/* Puts new bytes into every slot. */
void ring_fill(struct site at, struct ring *ring);
/* For a flow on the ring's link. */
struct transfer ring_next(void *ring);
void check_ring(struct site at, struct ring *ring);

#endif
