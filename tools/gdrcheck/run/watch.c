#include "tools/gdrcheck/run/watch.h"

#include <stdlib.h>

#include "fixtures/gdr/pairs.h"
#include "fixtures/node/kernel_log.h"
#include "framework/inventory.h"
#include "framework/registry.h"

enum { MOST_LINES = 50 };
/* In seconds. A flood must not hold up the run, and what one read leaves is there for the next. */
static const double longest_read = 0.1, longest_last_read = 5;

static struct {
    ARRAY(struct result *) running;
    char *summary; /* the first grave fault, else the first fault */
    char *lines;   /* the first MOST_LINES faults */
    bool is_grave, has_begun;
    size_t count;
} watch;

static void read_log(const char *otherwise, double seconds)
{
    const double until = monotonic_seconds() + seconds;
    for (struct logged_fault fault; (fault = kernel_log_next(this_node(), until)).kind;) {
        char *cases = NULL;
        FOR_EACH(result, watch.running) {
            append_item(&cases, ", ", (*result)->id);
            if (!(*result)->logged)
                (*result)->logged = kept_text("the kernel logged %s: %s", fault.kind, fault.line);
        }
        char *when = cases ? format_text("during %s", cases) : copy_text(otherwise);
        if (!watch.summary || fault.is_grave > watch.is_grave) {
            watch.summary =
                kept(format_text("the kernel logged %s %s: %s", fault.kind, when, fault.line));
            watch.is_grave = fault.is_grave;
        }
        if (watch.count++ < MOST_LINES)
            append_text(&watch.lines, "%s: %s\n", when, fault.line);
        free(cases);
        free(when);
        if (monotonic_seconds() >= until)
            break;
    }
}

static void on_change(struct result *result, bool is_running)
{
    /* For speed, a case without axes skips this read if the log was read as the last case ended. */
    if (!watch.has_begun || !is_running || watch.running.count || result->cell.count)
        read_log("between cases", longest_read);
    watch.has_begun = true;
    if (is_running)
        PUSH(watch.running, result);
    for (size_t i = 0; !is_running && i < watch.running.count; i++)
        if (watch.running.items[i] == result) {
            watch.running.items[i] = watch.running.items[--watch.running.count];
            break;
        }
}

/* The kernel overwrites its oldest records, which a long case would otherwise lose. */
static void on_tick(void)
{
    read_log("between cases", longest_read);
}

void watch_kernel_log(struct run_settings *settings)
{
    const char *problem = kernel_log_open();
    inventory_set_property("kernel_log", problem ? kept_text("unreadable (%s)", problem) : "read");
    if (problem)
        return;
    settings->on_change = on_change;
    settings->on_tick = on_tick;
}

void report_kernel_log(struct run *run)
{
    read_log("outside the cases", longest_last_read);
    free(watch.running.items);
    if (!watch.summary)
        return;
    struct result *result = run_add(run, SUITE_HARNESS, "kernel_log", NULL);
    result_settle(result, watch.is_grave ? STATUS_FAIL : STATUS_SKIP,
                  watch.is_grave ? "kernel-log" : CAUSE_WARNING,
                  watch.count > 1
                      ? kept_text("%s; and %zu more lines", watch.summary, watch.count - 1)
                      : watch.summary);
    result_keep_output(run, result, watch.lines);
}
