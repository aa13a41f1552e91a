/* The libraries that applications call, which can stage or go stale where verbs alone works. */
#include "fixtures/gdr/route.h"
#include "fixtures/libraries/exercise.h"
#include "fixtures/libraries/rccl.h"

SUITE(library, .order = 11, .only_when_named = true);

/* A failure is tried again with each variable that might mend it, in a new process each time. */
#define THROUGH(library)                                                                           \
    .needs = ALL(#library ".installed", "nic.transfer"), .surveys = ALL(#library),                 \
    .after = "gdr.control", .fresh_process = true, .timeout_s = 600

static void move_gpu_memory(const struct messenger *library)
{
    /* This buffer is older than the library and the later ones are newer, as in an application. */
    struct buffer *buffer = exercise_buffer(HERE);
    start_on_host(HERE, library, buffer->device);
    const char *path = check_both_ways(HERE, library, buffer);
    if (!check_address_reuse(HERE, library, buffer))
        skip(CAUSE_NO_REUSE, "%s; its cache is untested, since the allocator gave no address twice",
             path);
    remark("%s", path);
}

static void through_ucx(void)
{
    move_gpu_memory(&ucx_messenger);
}

CASE(library, ucx,
     .claim = "UCX moves verified bytes into and out of GPU memory, also at an address that was "
              "freed and reused, and is not seen to stage them where verbs alone goes direct.",
     .each = ALL("gpu", "near_nic", DEVICE_KINDS), THROUGH(ucx))
{
    check_library(HERE, through_ucx, ucx_remedies);
}

static void through_libfabric(void)
{
    move_gpu_memory(&libfabric_messenger);
}

CASE(library, libfabric,
     .claim = "libfabric's verbs provider moves verified bytes into and out of GPU memory, also at "
              "an address that was freed and reused, and is not seen to stage them where verbs "
              "alone goes direct.",
     .each = ALL("gpu", "near_nic", DEVICE_KINDS), THROUGH(libfabric))
{
    check_library(HERE, through_libfabric, libfabric_remedies);
}

static void ask_rccl(void)
{
    struct rccl_decision decision = rccl_connect(HERE);
    CHECK_THAT(decision.connections && decision.nics,
               "RCCL's log names no connection through the network");
    observe_text("network", decision.network);
    observe_text("rccl_nic", decision.nics);
    observe_text("path", decision.why_not ? PATH_STAGED : PATH_DIRECT);
    if (decision.why_not)
        remark("RCCL chooses %s and turns GPU-direct off%s: %s", decision.nics,
               decision.direct ? " for some connections" : "", decision.why_not);
    else
        remark("RCCL chooses %s and turns GPU-direct on; no bytes were moved", decision.nics);
}

CASE(library, rccl,
     .claim = "RCCL starts a communicator and decides for GPU-direct where verbs alone goes "
              "direct. This is its decision, and not a verified transfer.",
     .each = ALL("gpu", "near_nic"), THROUGH(rccl))
{
    check_library(HERE, ask_rccl, rccl_remedies);
}
