#include "framework/supervisor/verdict.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "framework/memcheck.h"
#include "framework/supervisor/stop.h"
#include "framework/util.h"

struct verdict verdict_of_record(struct record *record)
{
    record_repair(record);
    return (struct verdict){record->status, record->cause, copy_text(record->message)};
}

static struct verdict error(const char *cause, char *message)
{
    return (struct verdict){STATUS_ERROR, cause, message};
}

static struct verdict cancelled(void)
{
    return error(CAUSE_CANCELLED, format_text("cancelled: %s", stop_reason()));
}

/* A pass if it ended only because the supervisor had no more use for it. */
static struct verdict manner_of_ending(const struct worker *worker)
{
    int status = worker->wait_status;
    if (worker->reaped && WIFEXITED(status))
        return error(CAUSE_EXIT, format_text("the process exited with status %d before a verdict",
                                             WEXITSTATUS(status)));
    if (worker->reaped && stop_came_with(WTERMSIG(status)))
        return worker->has_job ? cancelled() : (struct verdict){STATUS_PASS, NULL, NULL};
    if (worker->reaped && (WTERMSIG(status) != SIGKILL || !worker->killed))
        return error(CAUSE_CRASH,
                     format_text("the process was killed by %s", signal_name(WTERMSIG(status))));
    if (worker->killed == KILLED_TIMEOUT)
        return error(CAUSE_TIMEOUT, format_text("timed out after %g s", worker->job.timeout));
    if (worker->killed == KILLED_CANCELLED)
        return cancelled();
    return (struct verdict){STATUS_PASS, NULL, NULL};
}

static struct verdict explain_ending(struct worker *worker)
{
    struct record *record = worker->record;
    struct verdict verdict = manner_of_ending(worker);
    if (!worker->reaped) {
        verdict.status = STATUS_ERROR;
        if (worker->killed != KILLED_CANCELLED)
            verdict.cause = CAUSE_UNKILLABLE;
        append_text(&verdict.message,
                    "%sprocess %d could not be reaped after SIGKILL and was abandoned, which "
                    "usually means that it is stuck in a driver",
                    verdict.message ? "; " : "", (int)worker->process);
    }
    if (verdict.status == STATUS_PASS)
        return worker->has_job ? verdict_of_record(record) : verdict;

    record_repair(record);
    if (worker->has_job && record->step_line)
        append_text(&verdict.message, "; last step: %s:%d: %s", record->step_file,
                    record->step_line, record->step_text);
    if (worker->has_job && *record->during)
        append_text(&verdict.message, " (%s)", record->during);
    if (worker->has_job && record->status >= STATUS_FAIL)
        append_text(&verdict.message, "; it had already failed: %s", record->message);
    /* A runtime can crash long after the call that did the harm. */
    if (worker->previous_id && !same(verdict.cause, CAUSE_CANCELLED))
        append_text(&verdict.message, "; the process had last finished %s", worker->previous_id);
    return verdict;
}

/* What valgrind found outranks the job's own verdict, which --expect might excuse. */
struct verdict verdict_of_ending(struct worker *worker)
{
    struct verdict own = explain_ending(worker);
    struct memcheck_errors errors = memcheck_take(worker->process);
    if (!errors.text)
        return own;
    worker_drain(worker);
    capture_add(&worker->capture, errors.text, strlen(errors.text));
    if (own.status != STATUS_PASS)
        append_text(&errors.summary, "; also: %s", own.message);
    free(errors.text);
    free(own.message);
    return (struct verdict){own.status > STATUS_FAIL ? own.status : STATUS_FAIL,
                            same(own.cause, CAUSE_CANCELLED) ? own.cause : CAUSE_MEMCHECK,
                            errors.summary};
}
