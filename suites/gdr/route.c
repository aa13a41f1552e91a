/* The verdict on GPU-direct RDMA for each GPU and NIC, and what it rests on. */
#include "fixtures/gdr/route.h"
#include "fixtures/gdr/pairs.h"
#include "fixtures/memory/bytes.h"
#include "fixtures/node/kconfig.h"
#include "fixtures/verbs/transfer.h"
#include "framework/util.h"

SUITE(gdr, .order = 7);

enum { SIZE = 64 * KIB, OFFSET = 4099, LENGTH = 9000, BLOCK = 2 * MIB };

CASE(gdr, control,
     .claim = "The NIC moves bytes from host to host, so it can be used to judge GPUs.",
     .each = ALL("nic"), .needs = ALL("nic.transfer"))
{
    struct nic *nic = this_nic(HERE);
    struct link *link = link_new(HERE, nic);
    struct region *from = region_new(HERE, nic, source_new(HERE, HOST, MEMORY_PLAIN, 16 * KIB));
    struct region *to = region_new(HERE, nic, target_new(HERE, HOST, MEMORY_PLAIN, 16 * KIB));

    for (enum operation operation = RDMA_WRITE; operation <= SEND_RECEIVE; operation++) {
        prime(HERE, to->buffer, BACKGROUND);
        CHECK_OK(transfer_verified(HERE, link,
                                   (struct transfer){operation, to, OFFSET, from, 0, LENGTH}));
    }
}

/* Small allocations share a block, so the second does not start its dma-buf. */
static struct buffer *target_inside_block(const struct device *gpu)
{
    buffer_new(HERE, gpu, MEMORY_DEVICE, SIZE);
    return target_new(HERE, gpu, MEMORY_DEVICE, SIZE);
}

static const char *about_reads(struct path path, struct answer answer)
{
    const struct node_pair *pair = pair_named(path.gpu->name, path.nic->name);
    if (!starts_with(answer.call, WRITES_ONLY) ||
        has_name(ALL("switch", "unknown"), pci_distance(pair->gpu->pci, pair->nic->pci)))
        return "";
    return " (the path crosses the root complex, and many CPUs pass no peer-to-peer reads; put "
           "both "
           "cards under one PCIe switch, or use a server platform)";
}

/* Into the GPU and out again. Wrong bytes end the case; a refusal is the caller's to judge. */
static struct obstacle try_route(struct path path)
{
    struct obstacle obstacle = path_probe(HERE, path);
    if (obstacle.message)
        return obstacle;

    struct link *link = link_new(HERE, path.nic);
    struct region *out = region_new(HERE, path.nic, source_new(HERE, HOST, MEMORY_PLAIN, LENGTH));
    struct region *back = region_new(HERE, path.nic, target_new(HERE, HOST, MEMORY_PLAIN, LENGTH));
    struct region *gpu = region_over(HERE, path.nic, target_inside_block(path.gpu), 0, SIZE);
    struct gpu_usage before = gpu_usage(path.gpu);
    struct answer answer = path_register_and_look(HERE, path, gpu, BLOCK, &obstacle);
    if (obstacle.message)
        return obstacle;
    if (!answer.code)
        answer = transfer_verified(HERE, link,
                                   (struct transfer){RDMA_WRITE, gpu, OFFSET, out, 0, LENGTH});
    if (!answer.code)
        answer = transfer_verified(HERE, link,
                                   (struct transfer){RDMA_READ, back, 0, gpu, OFFSET, LENGTH});
    if (answer.code)
        return (struct obstacle){.message = scratch_text(HERE, "%s gave %s%s", answer.call,
                                                         answer.name(answer.code),
                                                         about_reads(path, answer)),
                                 .is_fault = true,
                                 .breaks_jobs = true};
    /* A NIC that pages on demand maps the buffer again for a transfer, which may move it too. */
    obstacle = path_placement(HERE, path, before, BLOCK);
    MUST(deregister(HERE, gpu));
    return obstacle;
}

CASE(gdr, route, .claim = "By some route, the NIC moves verified bytes into and out of the GPU.",
     .each = ALL("gpu", "nic"), CONTROLLED, .first = true)
{
    struct path path = {this_device(HERE), this_nic(HERE), 0};
    const char *working = "", *obstacles = "", *faults = "";
    bool breaks_jobs = false, unproven = false;
    for (path.route = 0; path.route < ROUTE_COUNT; path.route++) {
        const char *route = route_name(path.route);
        struct obstacle obstacle = try_route(path);
        observe_text(route, obstacle.message ? "no" : obstacle.unproven ? "unproven" : "works");
        breaks_jobs |= obstacle.breaks_jobs;
        unproven |= obstacle.unproven;
        if (obstacle.is_fault || same(obstacle.cause, "no-route"))
            faults = scratch_text(HERE, "%s; %s: %s", faults, route, obstacle.message);
        if (obstacle.message)
            obstacles = scratch_text(HERE, "%s; %s: %s", obstacles, route, obstacle.message);
        else if (!obstacle.unproven)
            working = scratch_text(HERE, "%s%s%s", working, *working ? " and " : "", route);
    }

    if (breaks_jobs)
        observe_text("transfer", "failed");
    bool nearest = is_nearest(path.gpu->name, path.nic->name);
    if (!*working && !nearest)
        skip("no-route", "no route works, but the GPU has a nearer NIC%s", obstacles);
    CHECK_THAT(*working || unproven, "no route works%s", obstacles);
    CHECK_THAT(!breaks_jobs || !nearest, "a route registers and then goes wrong%s", faults);
    if (!*working)
        skip("placement-unknown",
             "the bytes arrive by dmabuf, but the driver may have moved the buffer to host memory: "
             "it gives no figures, and no config shows that the kernel has " NEEDED_OPTIONS "%s",
             faults);
    remark("verified by %s%s", working, faults);
}

CASE(gdr, register,
     .claim = "Whole, unaligned, one-byte and page-crossing ranges of GPU memory register, "
              "keep their bytes, and leave no descriptor behind.",
     .each = ALL("gpu", "near_nic", "route"))
{
    const size_t page = page_size();
    const size_t ranges[][2] = {{0, 4 * page}, {1024, 1024}, {page + 1, 1}, {page - 1, page + 2}};
    struct path path = this_path(HERE);
    struct buffer *buffer = target_new(HERE, path.gpu, MEMORY_DEVICE, 4 * page);
    size_t descriptors = count_descriptors(HERE);

    for (size_t i = 0; i < COUNT(ranges); i++) {
        struct region *region = region_over(HERE, path.nic, buffer, ranges[i][0], ranges[i][1]);
        during("%zu bytes at offset %zu", region->size, region->offset);
        CHECK_OK(path_register(HERE, path, region));
        CHECK_OK(deregister(HERE, region));
    }
    during("after %zu registrations", COUNT(ranges));
    CHECK_INT(count_descriptors(HERE), <=, descriptors);
    check_bytes(HERE, buffer);
}
