/* As many regions, bytes and queue pairs at once as a large job holds. */
#include <stdatomic.h>

#include "fixtures/concurrent.h"
#include "fixtures/memory/repeated.h"
#include "fixtures/verbs/transfer.h"
#include "suites/load/load.h"

enum { PIECE = 4096 };

static size_t at_most(size_t wanted, size_t limit)
{
    return wanted < limit ? wanted : limit;
}

/* Other jobs may hold the other half. */
static size_t within_half(size_t wanted, int advertised)
{
    return at_most(wanted, advertised > 2 ? (size_t)advertised / 2 : 1);
}

/* Closes the dma-buf as libraries do, so that the limit on open files has no part. */
static struct answer hold(struct path path, struct region *region)
{
    struct answer answer = path_register(HERE, path, region);
    if (!answer.code && region->dmabuf)
        MUST(dmabuf_close(HERE, region->dmabuf));
    return answer;
}

/* Each write of a series starts one byte further into the source, so that no two are alike. */
static struct region *source_for(const struct nic *nic, size_t writes)
{
    return region_new(HERE, nic, source_new(HERE, HOST, MEMORY_PLAIN, PIECE + writes));
}

static void write_piece(struct link *link, const struct region *to, size_t offset,
                        const struct region *from, size_t index)
{
    CHECK_OK(
        transfer_run(HERE, link, (struct transfer){RDMA_WRITE, to, offset, from, index, PIECE}));
    expect_copy(to->buffer, offset, from->buffer, index, PIECE);
}

static void check_many_regions(struct path path, const struct device *device, enum memory_kind kind)
{
    enum { REGIONS = 2048, BLOCK = 2 * MIB, PER_BLOCK = BLOCK / PIECE };
    const int advertised = path.nic->device_attributes.max_mr;
    const size_t count = within_half(REGIONS, advertised);
    struct region **regions = scratch(HERE, sizeof(struct region *[REGIONS]));
    struct link *link = link_new(HERE, path.nic);
    struct region *from = source_for(path.nic, count);
    struct buffer *block = NULL;
    observe_number("advertised", advertised);

    for (size_t i = 0; i < count; i++) {
        if (i % PER_BLOCK == 0)
            block = target_new(HERE, device, kind, BLOCK);
        regions[i] = region_over(HERE, path.nic, block, i % PER_BLOCK * PIECE, PIECE);
        struct answer answer = hold(path, regions[i]);
        if (answer.code)
            stop_below_limit(
                HERE, path.nic, answer,
                scratch_text(HERE, "%zu regions of the %d that it advertises", i, advertised),
                "its firmware gives this function fewer keys, or other jobs hold them");
    }
    for (size_t i = 0; i < count; i++) {
        during("region %zu of %zu", i + 1, count);
        write_piece(link, regions[i], regions[i]->offset, from, i);
    }
    for (size_t i = 0; i < count; i += PER_BLOCK) {
        during("the block that starts with region %zu of %zu", i + 1, count);
        check_bytes(HERE, regions[i]->buffer);
    }
    observe_number("regions", (intmax_t)count);
    remark("%zu regions", count);
}

CASE(load, host_regions,
     .claim =
         "The NIC holds 2048 host regions at once, or half of its limit, and each takes a write.",
     .each = ALL("nic"), CONTROLLED, HEAVY)
{
    check_many_regions((struct path){.nic = this_nic(HERE)}, HOST, MEMORY_PLAIN);
}

CASE(load, gpu_regions,
     .claim =
         "The NIC holds 2048 GPU regions at once, or half of its limit, and each takes a write.",
     ON_EACH_PATH, HEAVY)
{
    struct path path = this_path(HERE);
    check_many_regions(path, path.gpu, MEMORY_DEVICE);
}

/* Returns a buffer, and its last window primed. */
static struct buffer *large_block(const struct device *gpu, size_t size, struct buffer **end)
{
    struct buffer *block =
        gpu ? buffer_new(HERE, gpu, MEMORY_DEVICE, size) : repeated_pages(HERE, HOST, size);
    if (!gpu)
        give_own_pages(HERE, block, size - WINDOW, WINDOW);
    *end = buffer_window(HERE, block, size - WINDOW, WINDOW);
    prime(HERE, *end, BACKGROUND);
    return block;
}

static void check_total(struct path path, const char *likely_cause)
{
    enum { MOST_BLOCKS = 256 };
    const struct ibv_device_attr *limits = &path.nic->device_attributes;
    /* Half, since a GPU's driver may keep the rest of its memory from being pinned. */
    const size_t total = registrable_bytes(HERE, path) / 2;
    size_t size = 128 * MIB;
    while (size > 2 * MIB && (size > total || size > limits->max_mr_size))
        size /= 2;
    const size_t count = within_half(at_most(total / size, MOST_BLOCKS), limits->max_mr);
    if (!count)
        skip("gpu-busy", "other jobs leave too little memory free");

    struct region *ends[MOST_BLOCKS];
    bool unproven = false;
    struct link *link = link_new(HERE, path.nic);
    struct region *from = source_for(path.nic, count);
    for (size_t i = 0; i < count; i++) {
        struct buffer *end, *block = large_block(path.gpu, size, &end);
        struct region *whole = region_over(HERE, path.nic, block, 0, size);
        struct gpu_usage before = path.gpu ? gpu_usage(path.gpu) : (struct gpu_usage){0};
        struct answer answer = hold(path, whole);
        if (answer.code)
            stop_below_limit(
                HERE, path.nic, answer,
                scratch_text(HERE,
                             "%zu MiB in all, of %zu, though it advertises %d regions of %ju MiB",
                             i * size / MIB, count * size / MIB, limits->max_mr,
                             (uintmax_t)limits->max_mr_size / MIB),
                likely_cause);
        struct obstacle moved =
            path.gpu ? path_placement(HERE, path, before, size) : (struct obstacle){0};
        CHECK_THAT(!moved.message, "after %zu MiB in all, %s", i * size / MIB, moved.message);
        unproven |= moved.unproven;
        ends[i] = region_part(HERE, whole, end);
    }
    for (size_t i = 0; i < count; i++) {
        during("the end of region %zu of %zu", i + 1, count);
        write_piece(link, ends[i], WINDOW - PIECE, from, i);
    }
    for (size_t i = 0; i < count; i++) {
        during("the end of region %zu of %zu, after writes to all", i + 1, count);
        check_bytes(HERE, ends[i]->buffer);
    }
    observe_number("total_mib", (intmax_t)(count * size / MIB));
    if (unproven)
        skip("placement-unknown",
             "the writes land, but nothing shows that the regions stayed on the GPU");
    remark("%zu MiB in %zu regions", count * size / MIB, count);
}

CASE(load, host_total,
     .claim = "The NIC holds 32 GiB of host regions at once, or less where less is free, and each "
              "takes a write.",
     .each = ALL("nic"), CONTROLLED, HEAVY)
{
    check_total((struct path){.nic = this_nic(HERE)},
                "its table of pages is full, or the IOMMU's; huge pages need fewer entries");
}

CASE(load, gpu_total,
     .claim = "The NIC holds 32 GiB of GPU regions at once, or less where less is free, and each "
              "stays there and takes a write.",
     ON_EACH_PATH, HEAVY)
{
    check_total(this_path(HERE),
                "its table of pages is full, or the GPU's BAR, or the GPU's driver pins no more");
}

enum { THREADS = 16, LINKS = 8 * THREADS };

struct crowd {
    size_t count;
    struct link links[LINKS];
    atomic_size_t made;
    struct answer refusals[THREADS];
};

static void make_links(size_t thread, void *context)
{
    struct crowd *crowd = context;
    for (size_t i = thread; i < crowd->count && !crowd->refusals[thread].code; i += THREADS) {
        crowd->refusals[thread] = link_try(HERE, &crowd->links[i]);
        crowd->made += !crowd->refusals[thread].code;
    }
}

static void close_links(size_t thread, void *context)
{
    struct crowd *crowd = context;
    for (size_t i = thread; i < crowd->count; i += THREADS) {
        endpoint_close(HERE, crowd->links[i].requester);
        endpoint_close(HERE, crowd->links[i].responder);
    }
}

CASE(load, queue_pairs,
     .claim = "16 threads make and destroy 256 queue pairs, or half of the NIC's limit, and each "
              "connection carries a write.",
     .each = ALL("nic"), CONTROLLED, HEAVY)
{
    struct nic *nic = this_nic(HERE);
    const struct ibv_device_attr *limits = &nic->device_attributes;
    const int advertised = limits->max_qp < limits->max_cq ? limits->max_qp : limits->max_cq;
    struct crowd *crowd = scratch(HERE, sizeof *crowd);
    crowd->count = within_half(LINKS, advertised / 2);
    for (size_t i = 0; i < crowd->count; i++)
        crowd->links[i].nic = nic;
    struct region *from = source_for(nic, crowd->count);
    struct region *to =
        region_new(HERE, nic, target_new(HERE, HOST, MEMORY_PLAIN, crowd->count * PIECE));

    in_threads(HERE, THREADS, make_links, crowd);
    for (size_t thread = 0; thread < THREADS; thread++)
        if (crowd->refusals[thread].code)
            stop_below_limit(HERE, nic, crowd->refusals[thread],
                             scratch_text(HERE,
                                          "%zu connected queue pairs of the %d that it advertises",
                                          2 * crowd->made, advertised),
                             "its firmware gives this function fewer, or other jobs hold them");
    for (size_t i = 0; i < crowd->count; i++) {
        during("connection %zu of %zu", i + 1, crowd->count);
        write_piece(&crowd->links[i], to, i * PIECE, from, i);
    }
    during("after a write over each connection");
    check_bytes(HERE, to->buffer);
    in_threads(HERE, THREADS, close_links, crowd);
    observe_number("queue_pairs", (intmax_t)(2 * crowd->count));
}
