#include "suites/load/ring.h"

#include "fixtures/memory/bytes.h"

/* A slot is filled from the one so far ahead. No write under way may touch another's slots. */
enum { STRIDE = QUEUE_DEPTH + 1, SIDE = SLOTS / 2 * MESSAGE };
_Static_assert(STRIDE % 2 && SLOTS - STRIDE > QUEUE_DEPTH, "writes cross sides and do not meet");
_Static_assert(SLOTS % (SLOTS - STRIDE), "a write replaces other bytes than it brings");

static size_t offset_of(size_t slot)
{
    return slot / 2 * MESSAGE;
}

/* The same read as after any write into the GPU. */
static void flush(struct site at, struct ring *ring)
{
    struct transfer written = {.to = ring->sides[1], .size = SIDE};
    must_succeed(at, transfer_flush(at, ring->link, &written));
}

struct ring *ring_new(struct site at, struct path path)
{
    const struct device *host = device_named(at, "host");
    struct ring *ring = scratch(at, sizeof *ring);
    ring->originals = source_new(at, host, MEMORY_PLAIN, 2 * (size_t)SIDE);
    ring->link = link_new(at, path.nic);
    ring->sides[0] = region_new(at, path.nic, target_new(at, host, MEMORY_PLAIN, SIDE));
    ring->sides[1] =
        region_over(at, path.nic, target_new(at, path.gpu, MEMORY_DEVICE, SIDE), 0, SIDE);
    ring->stayed = check_registers_in_place(at, path, ring->sides[1]);
    /* What these make on first use has to last as long as the ring. */
    flush(at, ring);
    check_bytes(at, ring->sides[1]->buffer);
    return ring;
}

void ring_fill(struct site at, struct ring *ring)
{
    prime(at, ring->originals, PAYLOAD);
    for (size_t side = 0; side < 2; side++)
        must_succeed(
            at, buffer_copy(at, ring->sides[side]->buffer, 0, ring->originals, side * SIDE, SIDE));
    for (size_t slot = 0; slot < SLOTS; slot++)
        ring->holds[slot] = slot;
}

struct transfer ring_next(void *context)
{
    struct ring *ring = context;
    size_t to = ring->next, from = (to + STRIDE) % SLOTS;
    ring->next = (to + 1) % SLOTS;
    ring->holds[to] = ring->holds[from];
    return (struct transfer){RDMA_WRITE,      ring->sides[to % 2],
                             offset_of(to),   ring->sides[from % 2],
                             offset_of(from), MESSAGE};
}

void check_ring(struct site at, struct ring *ring)
{
    flush(at, ring);
    for (size_t slot = 0; slot < SLOTS; slot++) {
        size_t original = ring->holds[slot];
        expect_copy(ring->sides[slot % 2]->buffer, offset_of(slot), ring->originals,
                    original % 2 * SIDE + offset_of(original), MESSAGE);
    }
    for (size_t side = 2; side--;) {
        struct buffer *buffer = ring->sides[side]->buffer;
        buffer->changed_at = 0;
        buffer->changed_size = SIDE;
        check_bytes(at, buffer);
    }
}
