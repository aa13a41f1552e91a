#include "tools/gdrcheck/run/min_bandwidth.h"

#include <stdlib.h>

#include "fixtures/settings.h"
#include "framework/registry.h"

static bool judges_bandwidth(const struct result *result)
{
    FOR_EACH_NAME(id, ALL("perf.write_bandwidth", "perf.read_bandwidth", "fabric.bandwidth"))
        if (starts_with(result->id, *id))
            return true;
    return false;
}

char *min_bandwidth_check_plan(const struct run *run)
{
    FOR_EACH(result, run->results)
        if (judges_bandwidth(result))
            return NULL;
    if (fixture_settings.least_gbit <= 0)
        return NULL;
    return copy_text("--min-bandwidth would judge nothing: name the suite perf, with "
                     "perf.write_bandwidth or perf.read_bandwidth, or use cluster --fabric");
}

void min_bandwidth_check_results(struct run *run)
{
    const struct result *skipped = NULL;
    FOR_EACH(result, run->results) {
        if (result->status >= STATUS_FAIL ||
            (judges_bandwidth(result) && result->status != STATUS_SKIP))
            return;
        if (judges_bandwidth(result) && !skipped)
            skipped = result;
    }
    if (fixture_settings.least_gbit <= 0)
        return;
    char *message =
        copy_text("--min-bandwidth judged nothing, since no GPU's bandwidth was measured");
    if (skipped && skipped->message)
        append_text(&message, ": %s", skipped->message);
    result_settle(run_add(run, SUITE_HARNESS, "min_bandwidth", NULL), STATUS_ERROR, CAUSE_NO_CHECKS,
                  message);
    free(message);
}
