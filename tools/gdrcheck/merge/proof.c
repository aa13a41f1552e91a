#include "tools/gdrcheck/merge/proof.h"

#include <stdlib.h>

#include "framework/registry.h"
#include "tools/gdrcheck/require.h"

/* About one GPU and one NIC. */
struct evidence {
    bool proven, cut_off;
    bool near; /* a run does not say so, but only such a pair gets the cases of each route */
};

static void add_evidence(struct evidence *pair, const struct result *result)
{
    pair->proven |= proves_transfer(result, NULL);
    pair->near |= has_name(ALL("write", "read", "send"), result->name);
    pair->cut_off |=
        (same(result->name, "route") && result->status >= STATUS_XFAIL) ||
        has_name(ALL("port-down", "no-rc", "no-gid", "control-failed", "placement-unknown"),
                 result->cause);
}

/* As with --require, a management NIC cannot stand in for a fabric that is broken or down. */
static bool is_proven(const struct evidence *pairs, size_t count, bool vouched_for)
{
    bool any_near = false, proven = false;
    for (size_t i = 0; i < count; i++)
        any_near |= pairs[i].near;
    for (const struct evidence *pair = pairs; pair < pairs + count; pair++) {
        if (any_near && !pair->near && !vouched_for)
            continue;
        if (pair->cut_off && !pair->proven && !vouched_for)
            return false;
        proven |= pair->proven;
    }
    return proven;
}

/* The run itself knew which NICs are near, which here can only be inferred. */
static bool vouches_for_transfers(const struct result *result)
{
    return same(result->suite, SUITE_REQUIRE) && result->status == STATUS_PASS &&
           has_name(ALL("gdr", "dmabuf", "peermem"), result->name);
}

size_t count_proven_gpus(const struct member *member)
{
    const struct device_list *gpus = &member->gpus, *nics = &member->nics;
    struct evidence *pairs = allocate(gpus->count * nics->count * sizeof *pairs);
    bool vouched_for = false;
    FOR_EACH(result, member->saved.run.results) {
        vouched_for |= vouches_for_transfers(result);
        if (!same(result->suite, "gdr"))
            continue;
        const struct named_device *gpu = find_device(gpus, cell_value(&result->cell, "gpu"));
        const struct named_device *nic = find_device(nics, cell_value(&result->cell, "nic"));
        if (gpu && nic)
            add_evidence(
                &pairs[(size_t)(gpu - gpus->items) * nics->count + (size_t)(nic - nics->items)],
                result);
    }
    size_t count = 0;
    for (size_t i = 0; i < gpus->count; i++)
        count += is_proven(pairs + i * nics->count, nics->count, vouched_for);
    free(pairs);
    return count;
}
