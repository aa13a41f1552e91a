/* Far into large buffers, where an offset may wrap or a region end early. Few bytes are moved. */
#include "fixtures/gdr/route.h"
#include "fixtures/memory/bytes.h"
#include "fixtures/verbs/transfer.h"

enum { WINDOW = 64 * KIB, OFFSET = 4099, LENGTH = 9000 };

/* At each power of two, and at the end. Without `whole`, each window is registered alone. */
static void check_windows(struct path path, struct buffer *buffer, const struct region *whole)
{
    struct link *link = link_new(HERE, path.nic);
    struct region *from = region_new(HERE, path.nic, source_new(HERE, HOST, MEMORY_PLAIN, LENGTH));
    for (size_t power = MIB; power <= buffer->size; power *= 2) {
        size_t offset = power < buffer->size ? power : buffer->size - WINDOW;
        during("the window at offset %zu of %zu MiB", offset, buffer->size / MIB);
        struct buffer *window = buffer_window(HERE, buffer, offset, WINDOW);
        prime(HERE, window, BACKGROUND);

        struct region *to =
            whole ? region_part(HERE, whole, window) : path_region(HERE, path, window);
        CHECK_OK(transfer_verified(HERE, link,
                                   (struct transfer){RDMA_WRITE, to, OFFSET, from, 0, LENGTH}));
        if (!whole)
            CHECK_OK(deregister(HERE, to));
    }
}

static struct buffer *large_buffer(const struct device *gpu, size_t size)
{
    struct buffer *buffer = buffer_new(HERE, gpu, MEMORY_DEVICE, size_that_fits(HERE, gpu, size));
    /* The runtime's first copy allocates, which would blur the accounts. */
    prime(HERE, buffer_window(HERE, buffer, 0, WINDOW), BACKGROUND);
    return buffer;
}

CASE(gdr, far_offsets,
     .claim = "A small region takes a write at each power of two in a buffer of 64 MiB, or less "
              "on a busy GPU.",
     ON_EACH_PATH)
{
    struct path path = this_path(HERE);
    check_windows(path, large_buffer(path.gpu, 64 * MIB), NULL);
}

/* No larger, so that it fits the 256 MiB of an unresized BAR beside what others have mapped. */
CASE(gdr, large_region,
     .claim = "One region of 64 MiB, or less on a busy GPU, stays there and takes a write at each "
              "power of two.",
     ON_EACH_PATH)
{
    struct path path = this_path(HERE);
    struct buffer *buffer = large_buffer(path.gpu, 64 * MIB);
    struct region *whole = region_over(HERE, path.nic, buffer, 0, buffer->size);

    bool stayed = check_registers_in_place(HERE, path, whole);
    check_windows(path, buffer, whole);
    if (!stayed)
        skip("placement-unknown", "the writes land, but nothing shows that the region stayed on %s",
             path.gpu->name);
}
