#include "framework/runner.h"

#include <stdlib.h>

#include "framework/defects.h"
#include "framework/memcheck.h"
#include "framework/plan.h"
#include "framework/registry.h"
#include "framework/supervisor/stop.h"
#include "framework/supervisor/supervisor.h"

/* A result that is to be run, once for each round of --repeat. */
struct task {
    struct result *result;
    unsigned finished;   /* rounds */
    unsigned like_worst; /* rounds with the status of the worst one */
};

struct runner {
    struct run *run;
    const struct run_settings *settings;
    struct console *console;
    ARRAY(struct task) tasks;
    size_t settled;
    struct result
        idle_death; /* the first one; it joins the run last, when no pointer can go stale */
};

/* A hash, so that a result's data does not depend on what else was selected. */
static uint64_t seed_for(uint32_t run_seed, const char *id, size_t round)
{
    return (hash_text((0xcbf29ce484222325 ^ run_seed) * HASH_PRIME, id) ^ round) * HASH_PRIME;
}

static struct job describe(void *context, size_t index)
{
    const struct runner *runner = context;
    const struct run_settings *settings = runner->settings;
    const struct result *result = runner->tasks.items[index / settings->repeat].result;
    const struct case_spec *spec = result->spec;
    double own_timeout = memcheck_timeout(spec->timeout_s ? spec->timeout_s : DEFAULT_TIMEOUT_S);
    return (struct job){.id = result->id,
                        .body = spec->body,
                        .site = spec->site,
                        .cell = &result->cell,
                        .seed = seed_for(runner->run->seed, result->id, index % settings->repeat),
                        .timeout = settings->timeout > 0 ? settings->timeout : own_timeout,
                        .alone = spec->alone,
                        .fresh_process = spec->fresh_process || settings->isolate,
                        .must_check = true};
}

static void take_round(struct runner *runner, struct task *task, const struct outcome *outcome)
{
    struct result *result = task->result;
    const char *reason = expected_reason(&runner->settings->expectations, result->id);
    bool excusable = can_be_expected(outcome->status, outcome->cause);
    const struct known_defect *defect = excusable && !reason && !runner->settings->no_known_defects
                                            ? defect_behind(result, outcome->message)
                                            : NULL;
    enum status status = excusable && (reason || defect) ? STATUS_XFAIL : outcome->status;

    result->seconds += outcome->seconds;
    if (task->finished++ && status <= result->status) {
        task->like_worst += status == result->status;
        free(outcome->output);
        return;
    }
    task->like_worst = 1;

    char *message = NULL;
    if (defect)
        message = format_text("known defect %s: %s Workaround: %s Seen: %s", defect->name,
                              defect->what, defect->workaround, outcome->message);
    else if (status == STATUS_XFAIL)
        message = format_text("%s: %s", reason, outcome->message);
    else if (reason && status == STATUS_PASS)
        message = format_text("passed, though expected to fail: %s", reason);
    result_settle(result, status, status == STATUS_XFAIL ? CAUSE_EXPECTED : outcome->cause,
                  message ? message : outcome->message);
    free(message);
    result_observe(result, outcome->record);
    result->defect = defect;
    if (defect)
        result_note(result, KNOWN_DEFECT_KEY, defect->name);
    result_keep_output(runner->run, result, outcome->output);
    result->settled = false;
}

static void conclude(struct runner *runner, struct task *task)
{
    struct result *result = task->result;
    if (task->finished > 1 && result->status != STATUS_PASS &&
        (result->status != STATUS_SKIP || task->like_worst < task->finished))
        append_text(&result->message, " (in %u of %u rounds)", task->like_worst, task->finished);
    result->settled = true;
    runner->settled++;
}

void cancel_result(struct run *run, struct result *result)
{
    char *message = format_text("cancelled: %s", stop_reason());
    result_settle(result, STATUS_ERROR, CAUSE_CANCELLED, message);
    free(message);
    run->complete = false;
}

static void finish(void *context, size_t index, const struct outcome *outcome)
{
    struct runner *runner = context;
    struct task *task = &runner->tasks.items[index / runner->settings->repeat];
    if (same(outcome->cause, CAUSE_CANCELLED)) {
        runner->run->complete = false;
        /* What an earlier round found matters more. */
        if (task->result->status >= STATUS_FAIL) {
            free(outcome->output);
            return;
        }
    }
    take_round(runner, task, outcome);
    if (task->finished == runner->settings->repeat)
        conclude(runner, task);
}

static void idle_worker_died(void *context, const struct outcome *outcome)
{
    struct runner *runner = context;
    if (runner->idle_death.settled) {
        free(outcome->output);
        return;
    }
    result_settle(&runner->idle_death, STATUS_ERROR, outcome->cause, outcome->message);
    runner->idle_death.output = outcome->output;
}

static void show(void *context, const char *id, double seconds)
{
    struct runner *runner = context;
    console_update(runner->console, runner->run);
    console_progress(runner->console, runner->settled, runner->tasks.count, id, seconds);
}

static void report_idle_death(struct runner *runner)
{
    struct result *result = run_add(runner->run, SUITE_HARNESS, "idle_worker", NULL);
    result_settle(result, STATUS_ERROR, runner->idle_death.cause, runner->idle_death.message);
    result_keep_output(runner->run, result, runner->idle_death.output);
    runner->idle_death.output = NULL;
    result_free(&runner->idle_death);
}

static void run_stage(struct runner *runner, bool only_controls)
{
    runner->tasks.count = runner->settled = 0;
    FOR_EACH(result, runner->run->results)
        if (!result->settled && (result->is_control || !only_controls))
            PUSH(runner->tasks, (struct task){.result = result});

    console_update(runner->console, runner->run);
    supervise(&(struct work){.count = runner->tasks.count * runner->settings->repeat,
                             .at_once = runner->settings->jobs,
                             .context = runner,
                             .describe = describe,
                             .finish = finish,
                             .idle_worker_died = idle_worker_died,
                             .show = show});
    console_update(runner->console, runner->run);

    FOR_EACH(task, runner->tasks) {
        if (task->result->settled)
            continue;
        runner->run->complete = false;
        if (task->result->status >= STATUS_FAIL)
            conclude(runner, task);
        else
            cancel_result(runner->run, task->result);
    }
}

void run_cases(struct run *run, const struct run_settings *settings, struct console *console)
{
    struct runner runner = {.run = run, .settings = settings, .console = console};
    run_stage(&runner, true);
    plan_apply_controls(run);
    run_stage(&runner, false);
    if (runner.idle_death.settled)
        report_idle_death(&runner);
    free(runner.tasks.items);
}
