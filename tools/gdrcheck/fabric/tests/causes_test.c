#include <arpa/inet.h>
#include <stdlib.h>

#include "framework/tests/unit.h"
#include "tools/gdrcheck/fabric/causes.h"

/* How a trial went. The trouble is at both ends, unless only the partner's is given. */
struct course {
    enum step step;
    struct progress own, other;
};
#define BOTH(step, ...)                                                                            \
    &(struct course)                                                                               \
    {                                                                                              \
        step, {__VA_ARGS__},                                                                       \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define WORKED(mbit_, losses_)                                                                     \
    BOTH(CHECK_BYTES, .largest = 1 << 20, .mbit = (mbit_), .losses = (losses_))
#define STUCK(largest_, stuck_, losses_)                                                           \
    BOTH(WRITE, .trouble = RETRIES, largest_, stuck_, .losses = (losses_))
#define SILENT STUCK(0, 8, 0)
#define NO_ARP BOTH(CONNECT, .trouble = UNANSWERED)
#define ERROR_AT(step, trouble_) BOTH(step, .trouble = (trouble_), .largest = 1 << 20)

struct address {
    const char *gid; /* by default 192.0.2.1 and .2, of one subnet */
    int version;     /* by default 2 */
    int partition;
};
enum { INFINIBAND = -1 };

static const struct row {
    const char *cause, *words;
    const struct course *gpu, *host;
    struct address own, other;
    struct evidence evidence;
} rows[] = {
    {"no-link", "nothing answers (from 192.0.2.1, RoCE v2 to 192.0.2.2", .gpu = NO_ARP, NO_ARP},
    /* The kernel may remember the partner from before the cut. */
    {"no-link", "nothing answers", .gpu = SILENT, SILENT},
    {"no-link", "nothing answers", .gpu = SILENT, NULL},
    {"no-link", "nothing answers", .gpu = NO_ARP, NO_ARP, .other = {.gid = "::ffff:198.51.100.2"}},
    {"no-link", "nor does anything answer mlx5_1, so the two cables may be swapped", .gpu = NO_ARP,
     NO_ARP, .evidence.silent_neighbour = "mlx5_1"},

    {"no-route", "the kernel has no route", .gpu = BOTH(CONNECT, .trouble = UNREACHABLE),
     BOTH(CONNECT, .trouble = UNREACHABLE)},
    {"no-route", "its router answers", .gpu = SILENT, SILENT,
     .other = {.gid = "::ffff:198.51.100.2"}},
    {"no-route",
     "(from 2001:db8:1::1, RoCE v2 to 2001:db8:2::1",
     .gpu = SILENT,
     SILENT,
     {.gid = "2001:db8:1::1"},
     {.gid = "2001:db8:2::1"}},
    {"no-route", "leads to the right rail", .gpu = NO_ARP, NO_ARP,
     .evidence.reaches_own_rail = true},
    {"no-route", "leads to the right rail", .gpu = NO_ARP, NO_ARP,
     .evidence = {.reaches_own_rail = true, .reaches_other_rail = true}},
    {"no-route",
     "does not cross a router",
     .gpu = SILENT,
     SILENT,
     {.gid = "fe80::1"},
     {.gid = "fe80::2"}},
    {"no-route", "does not cross a router", .gpu = SILENT, SILENT, {.version = 1}, {.version = 1}},
    {"no-route", "different kinds", .gpu = ERROR_AT(CONNECT, REFUSED), ERROR_AT(CONNECT, REFUSED),
     .own = {.gid = "2001:db8::1"}},
    {"no-route", "different kinds", .gpu = SILENT, SILENT, .own = {.version = 1}},
    {"no-route",
     "both ports are active",
     .gpu = SILENT,
     SILENT,
     {.version = INFINIBAND},
     {.version = INFINIBAND}},
    {"no-route",
     "different partitions (from LID 1, partition 0x5",
     .gpu = SILENT,
     SILENT,
     {NULL, INFINIBAND, 5},
     {NULL, INFINIBAND, 6}},

    {"swapped-rails", "leads to rail 3, not to rail 2", .gpu = NO_ARP, NO_ARP,
     .evidence = {.reaches_other_rail = true, .other_rail = 3}},
    {"swapped-rails",
     "rail 0",
     .gpu = SILENT,
     SILENT,
     {.version = INFINIBAND},
     {.version = INFINIBAND},
     .evidence.reaches_other_rail = true},

    {"switch-mtu", "of 1024 bytes pass and those of 2048 do not", .gpu = STUCK(1024, 2048, 0),
     STUCK(1024, 2048, 0)},
    /* 4096 bytes of payload do not fit a frame of 4096. */
    {"switch-mtu", "MTUs of 4096 and 4096", .gpu = STUCK(2048, 4096, 0), STUCK(2048, 4096, 0)},

    {"loss", "counted 180 sequence errors", .gpu = STUCK(4096, 1 << 20, 40),
     STUCK(4096, 1 << 20, 50)},
    {"loss", "others time out", .gpu = STUCK(256, 512, 0), STUCK(1024, 2048, 0)},
    {"loss", "others time out", .gpu = STUCK(4096, 1 << 20, 40), WORKED(10, 30)},
    {"loss", "others time out", .gpu = SILENT, STUCK(4096, 1 << 20, 9)},
    {"loss", "others time out", .gpu = NO_ARP, WORKED(1000, 0)},
    {"loss", "lost: the two ports counted 4000", .gpu = WORKED(40000, 2000), WORKED(400000, 0)},

    {"gpu-path", "GPU memory does not: own words", .gpu = ERROR_AT(WRITE, REFUSED),
     WORKED(1000, 0)},
    {"gpu-path", "own words", .gpu = ERROR_AT(CHECK_BYTES, BAD_BYTES), WORKED(10, 30)},
    {"gpu-path", "own words", .gpu = STUCK(4096, 1 << 20, 40), WORKED(1000, 0)},
    {"gpu-path", "at mlx5_0 of n2, other words",
     .gpu = &(struct course){READ, {.trouble = RETRIES}, {.trouble = ENDED}}, WORKED(1000, 0)},
    {"gpu-path", "host memory gives 390000 Mbit/s", .gpu = WORKED(90000, 3), WORKED(390000, 0)},

    {"wrong-bytes", "from host memory too", .gpu = ERROR_AT(CHECK_BYTES, BAD_BYTES),
     ERROR_AT(CHECK_BYTES, BAD_BYTES)},
    {"wrong-bytes", "own words", .gpu = ERROR_AT(CHECK_BYTES, BAD_BYTES), NULL},

    {"slow", "host memory gives 90000", .gpu = WORKED(50000, 0), WORKED(90000, 0),
     .evidence.usual_mbit = 260000},
    /* A few errors among millions of packets explain nothing. */
    {"slow", "its port has 200 Gbit/s and an MTU of 4096, its partner's 400",
     .gpu = WORKED(190000, 20), WORKED(195000, 0)},

    {"check", "own words", .gpu = ERROR_AT(READ, REFUSED), ERROR_AT(READ, REFUSED)},
};

static struct side side_of(struct progress progress, struct address address, int number)
{
    static struct end end = {.rail = 2};
    struct side side = {.end = &end, .progress = progress};
    const char *gid = address.gid ? address.gid : number ? "::ffff:192.0.2.2" : "::ffff:192.0.2.1";
    ck_assert_int_eq(inet_pton(AF_INET6, gid, side.card.address.gid.raw), 1);
    side.card.address.roce_version = address.version == INFINIBAND ? 0
                                     : address.version == 1        ? 1
                                                                   : 2;
    side.card.address.partition = (uint16_t)address.partition;
    side.card.address.lid = (uint16_t)(number + 1);
    side.card.address.mtu = IBV_MTU_4096;
    side.card.prefix_length = *gid == ':' ? 96 + 24 : 64;
    side.card.gbit = number ? 400 : 200;
    if (progress.trouble)
        side.problem =
            ruling_new(STATUS_FAIL, CAUSE_CHECK, copy_text(number ? "other words" : "own words"));
    return side;
}

static struct trial trial_of(const struct row *row, const struct course *course)
{
    if (!course)
        return (struct trial){0};
    return (struct trial){
        .sides = {side_of(course->own, row->own, 0), side_of(course->other, row->other, 1)},
        .step = course->step};
}

UNIT(each_kind_of_evidence_names_its_cause)
{
    for (const struct row *row = rows; row < rows + COUNT(rows); row++) {
        struct trial gpu = trial_of(row, row->gpu), host = trial_of(row, row->host);
        struct evidence evidence = row->evidence;
        evidence.partner = "mlx5_0 of n2";
        evidence.gpu = &gpu;
        evidence.host = row->host ? &host : NULL;
        struct named_cause named = name_cause(&evidence);
        ck_assert_msg(same(named.cause, row->cause), "row %td: %s: %s", row - rows, named.cause,
                      named.finding);
        assert_contains(named.finding, row->words);
        trial_free(&gpu);
        trial_free(&host);
    }
}

UNIT(each_cause_has_a_remedy_of_its_own)
{
    for (const struct row *row = rows; row < rows + COUNT(rows); row++)
        for (const struct row *other = rows; other < row; other++)
            ck_assert(same(row->cause, other->cause) ==
                      same(fabric_remedy(row->cause), fabric_remedy(other->cause)));
}
