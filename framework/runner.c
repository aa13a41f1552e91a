#include "framework/runner.h"

#include <stdlib.h>

#include "framework/defects.h"
#include "framework/memcheck.h"
#include "framework/plan.h"
#include "framework/registry.h"
#include "framework/report/journal.h"
#include "framework/schedule.h"
#include "framework/supervisor/stop.h"
#include "framework/supervisor/supervisor.h"

struct runner {
    struct run *run;
    const struct run_settings *settings;
    struct console *console;
    struct schedule schedule;
    ARRAY(const struct result *) stuck; /* whose processes could not be killed */
    size_t first_left;                  /* of the results that run first */
    size_t settled;
    struct result
        idle_death; /* the first one; it joins the run last, when no pointer can go stale */
};

/* A hash, so that a result's data does not depend on what else was selected. */
static uint64_t seed_for(uint32_t run_seed, const char *id, size_t round)
{
    return (hash_text((0xcbf29ce484222325 ^ run_seed) * HASH_PRIME, id) ^ round) * HASH_PRIME;
}

static struct task *task_of(const struct runner *runner, size_t index)
{
    return &runner->schedule.tasks.items[index / runner->settings->repeat];
}

static struct job describe(void *context, size_t index)
{
    const struct runner *runner = context;
    const struct run_settings *settings = runner->settings;
    const struct result *result = task_of(runner, index)->result;
    const struct case_spec *spec = result->spec;
    double own_timeout = memcheck_timeout(spec->timeout_s ? spec->timeout_s : DEFAULT_TIMEOUT_S);
    double duration = settings->duration > 0 ? settings->duration : DEFAULT_DURATION_S;
    double timeout = settings->timeout > 0 ? settings->timeout : own_timeout;
    return (struct job){.id = result->id,
                        .body = spec->body,
                        .prepare = settings->prepare,
                        .site = spec->site,
                        .cell = &result->cell,
                        .seed = seed_for(runner->run->seed, result->id, index % settings->repeat),
                        .timeout = timeout + (spec->lasts_duration ? duration : 0),
                        .duration = duration,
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
    if (result->logged) {
        append_item(&result->message, "; ", result->logged);
        result_note(result, "kernel_log", "fault");
    }
    result->settled = true;
    runner->settled++;
    journal_result(result);
    /* Only a record of the whole run holds the GPUs' verdicts, so write one once they are known. */
    if (result->spec->first && !--runner->first_left)
        journal_run(runner->run);
}

/* A process that SIGKILL does not end is stuck in a driver, and the next would only join it. */
static void give_up_on_devices(struct runner *runner, const struct result *stuck)
{
    FOR_EACH(task, runner->schedule.tasks) {
        const char *device = device_in_common(task->result, stuck);
        if (!device || task->given_up || task->started == runner->settings->repeat)
            continue;
        task->given_up = true;
        if (task->result->status < STATUS_FAIL) {
            char *message = format_text("%s was not used again, since the process of %s could not "
                                        "be killed",
                                        device, stuck->id);
            result_settle(task->result, STATUS_SKIP, CAUSE_STUCK, message);
            free(message);
            task->like_worst = task->finished;
        }
        if (task->started == task->finished)
            conclude(runner, task);
    }
}

static size_t choose(void *context, size_t previous)
{
    struct runner *runner = context;
    struct schedule *schedule = &runner->schedule;
    const struct task *task =
        schedule_choose(schedule, previous == NO_JOB ? NULL : task_of(runner, previous));
    if (!task)
        return schedule_is_done(schedule) ? NO_JOB_LEFT : NO_JOB;
    return (size_t)(task - schedule->tasks.items) * schedule->rounds + task->started;
}

static void start(void *context, size_t index)
{
    struct runner *runner = context;
    struct task *task = task_of(runner, index);
    if (!task->started)
        journal_start(task->result);
    schedule_start(&runner->schedule, task);
    if (runner->settings->on_change)
        runner->settings->on_change(task->result, true);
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
    struct task *task = task_of(runner, index);
    schedule_end(&runner->schedule, task);
    if (runner->settings->on_change)
        runner->settings->on_change(task->result, false);
    if (same(outcome->cause, CAUSE_CANCELLED)) {
        runner->run->complete = false;
        /* What an earlier round found matters more. */
        if (task->result->status >= STATUS_FAIL) {
            free(outcome->output);
            return;
        }
    }
    take_round(runner, task, outcome);
    if (task->finished == (task->given_up ? task->started : runner->settings->repeat))
        conclude(runner, task);
    if (same(outcome->cause, CAUSE_UNKILLABLE)) {
        PUSH(runner->stuck, task->result);
        give_up_on_devices(runner, task->result);
    }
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
    if (runner->settings->on_tick)
        runner->settings->on_tick();
    console_update(runner->console, runner->run);
    console_progress(runner->console, runner->settled, runner->schedule.tasks.count, id, seconds);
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
    const struct run_settings *settings = runner->settings;
    runner->schedule =
        (struct schedule){.rounds = settings->repeat, .exclusive = settings->exclusive};
    schedule_fill(&runner->schedule, runner->run, only_controls);
    runner->settled = runner->first_left = 0;
    FOR_EACH(task, runner->schedule.tasks)
        runner->first_left += task->result->spec->first;
    FOR_EACH(stuck, runner->stuck)
        give_up_on_devices(runner, *stuck);

    console_update(runner->console, runner->run);
    supervise(&(struct work){.count = runner->schedule.tasks.count * runner->settings->repeat,
                             .at_once = runner->settings->jobs,
                             .context = runner,
                             .describe = describe,
                             .choose = choose,
                             .start = start,
                             .finish = finish,
                             .idle_worker_died = idle_worker_died,
                             .show = show});
    console_update(runner->console, runner->run);

    FOR_EACH(task, runner->schedule.tasks) {
        if (task->result->settled)
            continue;
        runner->run->complete = false;
        if (task->result->status >= STATUS_FAIL)
            conclude(runner, task);
        else
            cancel_result(runner->run, task->result);
    }
    schedule_free(&runner->schedule);
}

void run_cases(struct run *run, const struct run_settings *settings, struct console *console)
{
    struct runner runner = {.run = run, .settings = settings, .console = console};
    journal_run(run);
    run_stage(&runner, true);
    plan_apply_controls(run);
    run_stage(&runner, false);
    if (runner.idle_death.settled)
        report_idle_death(&runner);
    free(runner.stuck.items);
}
