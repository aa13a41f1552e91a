/* Every GPU and its NIC at once, for as long as the user asks. */
#include <unistd.h>

#include "fixtures/concurrent.h"
#include "fixtures/gdr/pairs.h"
#include "framework/fixture.h"
#include "framework/inventory.h"
#include "suites/load/load.h"
#include "suites/load/ring.h"

/* The rings stop to be checked after each round. */
static const double longest_round = 5;

struct pair {
    struct path path;
    struct ring *ring;
    struct link *spare_link; /* for the regions that come and go */
    struct flow flow;        /* of the last round */
    double bytes, seconds;   /* of all rounds together */
    intmax_t alone_mbit;
};

struct soak {
    struct pair *pairs;
    size_t count, churned;
    double round;
    const char *left_out, *why_left_out; /* the cause and the words, for the first such GPU */
};

/* The obstacle's message is NULL if a route works. dma-buf comes first, as in most libraries. */
static struct obstacle find_path(const char *gpu, struct path *path)
{
    const char *nic = chosen_nic(gpu);
    const struct reason *absence = inventory_absence("nic");
    if (!nic)
        return (struct obstacle){.cause = absence ? absence->cause : "no-nic",
                                 .message =
                                     absence ? absence->message : "no NIC is paired with it"};
    const struct need_answer *transfers = inventory_answer(nic, "nic.transfer");
    if (transfers && transfers->unmet.cause)
        return (struct obstacle){.cause = transfers->unmet.cause,
                                 .message = transfers->unmet.message};

    struct obstacle obstacle = {0};
    *path = (struct path){device_named(HERE, gpu), nic_named(HERE, nic), 0};
    for (; path->route < ROUTE_COUNT; path->route++) {
        struct obstacle next = path_probe(HERE, *path);
        if (!next.message)
            return next;
        obstacle = obstacle.is_fault ? obstacle : next;
    }
    if (obstacle.is_fault)
        FAIL("%s", obstacle.message);
    return obstacle;
}

static void leave_out(struct soak *soak, const char *cause, const char *gpu, const char *why)
{
    if (soak->left_out)
        return;
    soak->left_out = cause;
    soak->why_left_out = scratch_text(HERE, "%s: %s", gpu, why);
}

static void find_pairs(struct soak *soak)
{
    soak->pairs = scratch(HERE, inventory.devices.count * sizeof *soak->pairs);
    FOR_EACH(gpu, inventory.devices) {
        if (!is_selected(gpu, "gpu"))
            continue;
        struct pair *pair = &soak->pairs[soak->count];
        struct obstacle obstacle = find_path(gpu->name, &pair->path);
        if (obstacle.message) {
            leave_out(soak, obstacle.cause, gpu->name, obstacle.message);
            continue;
        }
        pair->ring = ring_new(HERE, pair->path);
        pair->spare_link = link_new(HERE, pair->path.nic);
        pair->spare_link->flush_target = pair->ring->link->flush_target;
        if (!pair->ring->stayed)
            leave_out(soak, "placement-unknown", gpu->name,
                      "nothing shows that its region stayed there");
        soak->count++;
    }
    if (soak->count)
        return;
    if (soak->left_out)
        skip(soak->left_out, "%s", soak->why_left_out);
    const struct reason *absence = inventory_absence("gpu");
    skip(absence ? absence->cause : "no-gpu", "%s", absence ? absence->message : "there is no GPU");
}

static void stream(struct pair *pair, double seconds)
{
    pair->flow = (struct flow){.next = ring_next, .context = pair->ring, .seconds = seconds};
    struct answer answer = transfer_flow(pair->ring->link, &pair->flow);
    if (answer.code)
        FAIL("%s between the host and %s on %s gave %s", answer.call, pair->path.gpu->name,
             pair->path.nic->name, answer.name(answer.code));
}

/* A block too large for the runtime's cache, so that the driver really allocates and frees it. */
static void use_new_regions(void *context)
{
    const struct pair *pair = context;
    struct buffer *block = buffer_new(HERE, pair->path.gpu, MEMORY_DEVICE, 4 * MIB);
    struct buffer *start = buffer_window(HERE, block, 0, MESSAGE);
    prime(HERE, start, BACKGROUND);
    struct region *to = path_region(HERE, pair->path, start);
    struct region *from = region_new(HERE, to->nic, source_new(HERE, HOST, MEMORY_PLAIN, MESSAGE));
    CHECK_OK(transfer_verified(HERE, pair->spare_link,
                               (struct transfer){RDMA_WRITE, to, 0, from, 0, MESSAGE}));
}

/* Works a twentieth of the time, so that it takes little from the bandwidth. */
static void churn(struct soak *soak)
{
    const double rest_per_work = 19, end = monotonic_seconds() + soak->round;
    for (;;) {
        double start = monotonic_seconds();
        with_own_releases(use_new_regions, &soak->pairs[soak->churned++ % soak->count]);
        double now = monotonic_seconds(), cost = now - start;
        if (now + (rest_per_work + 1) * cost > end)
            return;
        usleep((useconds_t)(rest_per_work * cost * 1e6));
    }
}

static void play_part(size_t thread, void *context)
{
    struct soak *soak = context;
    if (thread < soak->count)
        stream(&soak->pairs[thread], soak->round);
    else
        churn(soak);
}

static void run_round(void *context)
{
    struct soak *soak = context;
    for (size_t i = 0; i < soak->count; i++)
        ring_fill(HERE, soak->pairs[i].ring);
    in_threads(HERE, soak->count + 1, play_part, soak);
    for (struct pair *pair = soak->pairs; pair < soak->pairs + soak->count; pair++) {
        pair->bytes += (double)pair->flow.completed * MESSAGE;
        pair->seconds += pair->flow.elapsed;
        during("%s and %s, after %.0f s with all pairs", pair->path.gpu->name, pair->path.nic->name,
               pair->seconds);
        check_ring(HERE, pair->ring);
    }
    during("with all pairs, after %.0f s", soak->pairs->seconds);
}

static void measure_alone(struct pair *pair, double seconds)
{
    during("%s and %s alone", pair->path.gpu->name, pair->path.nic->name);
    ring_fill(HERE, pair->ring);
    stream(pair, seconds);
    check_ring(HERE, pair->ring);
    pair->alone_mbit = mbit_of((double)pair->flow.completed * MESSAGE, pair->flow.elapsed);
}

static const char *key_of(const struct pair *pair, const char *name)
{
    return scratch_text(HERE, "%s.%s", pair->path.gpu->name, name);
}

/* Returns the same in words. */
static const char *record_rates(const struct soak *soak, double elapsed)
{
    const char *words = "";
    double bytes = 0;
    for (const struct pair *pair = soak->pairs; pair < soak->pairs + soak->count; pair++) {
        intmax_t together = mbit_of(pair->bytes, pair->seconds);
        observe_text(key_of(pair, "nic"), pair->path.nic->name);
        observe_text(key_of(pair, "route"), route_name(pair->path.route));
        observe_number(key_of(pair, "alone_mbit"), pair->alone_mbit);
        observe_number(key_of(pair, "together_mbit"), together);
        words =
            scratch_text(HERE, "%s; %s and %s %jd Mbit/s alone, %jd together", words,
                         pair->path.gpu->name, pair->path.nic->name, pair->alone_mbit, together);
        bytes += pair->bytes;
    }
    observe_number("verified_mbit", mbit_of(bytes, elapsed));
    return scratch_text(HERE, "%.0f MiB verified in %.0f s%s", bytes / MIB, elapsed, words);
}

CASE(load, soak,
     .claim = "For --duration, every GPU and its NIC move the right bytes at once, through "
              "long-lived regions while others come and go.",
     .surveys = ALL("gpu", "nic"), .alone = true, .lasts_duration = true, HEAVY)
{
    const double duration = case_duration();
    struct soak soak = {0};
    find_pairs(&soak);
    for (size_t i = 0; i < soak.count; i++)
        measure_alone(&soak.pairs[i], duration < 1 ? duration : 1);

    during("with all pairs");
    size_t resident = 0;
    double start = monotonic_seconds(), elapsed = 0;
    while (elapsed < duration) {
        soak.round = duration - elapsed < longest_round ? duration - elapsed : longest_round;
        with_own_releases(run_round, &soak);
        resident = resident ? resident : process_bytes("VmRSS");
        elapsed = monotonic_seconds() - start;
    }
    intmax_t grown = (intmax_t)process_bytes("VmRSS") - (intmax_t)resident;

    const char *rates = record_rates(&soak, elapsed);
    if (soak.left_out)
        skip(soak.left_out, "%s. Apart from that, %s", soak.why_left_out, rates);
    remark("%s; %zu short-lived regions; memory grew by %jd KiB", rates, soak.churned,
           grown / (intmax_t)KIB);
}
