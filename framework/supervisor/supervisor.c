#include "framework/supervisor/supervisor.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "framework/supervisor/serve.h"
#include "framework/supervisor/stop.h"
#include "framework/supervisor/strays.h"
#include "framework/supervisor/verdict.h"
#include "framework/util.h"

/* How long a killed process gets to go. A GPU driver can take seconds to release one. */
static const double longest_patience = 10, shortest_patience = 2;
enum { TICK_MS = 100, DESCRIPTORS_PER_WORKER = 2 };

struct pool {
    const struct work *work;
    /* Twice `at_once`, so that a job in a fresh process does not cost a warm worker its place. */
    struct worker *items;
    size_t count;
    struct pollfd *polled;
    size_t started; /* jobs */
    bool none_left, wants_spare;
    double shown;
};

static double patience_for(const struct worker *worker)
{
    if (stop_reason() || worker->job.timeout < shortest_patience)
        return shortest_patience;
    return worker->job.timeout < longest_patience ? worker->job.timeout : longest_patience;
}

static void dismiss(struct worker *worker, enum kill_reason reason)
{
    worker_kill(worker, reason, patience_for(worker));
}

static void deliver(struct pool *pool, struct worker *worker, struct verdict verdict)
{
    const struct work *work = pool->work;
    worker_drain(worker);
    struct outcome outcome = {
        .status = verdict.status,
        .cause = verdict.cause,
        .message = verdict.message,
        .record = worker->record,
        .output = verdict.status >= STATUS_FAIL ? capture_text(&worker->capture) : NULL,
        .seconds = worker->ended - worker->started,
    };
    if (worker->has_job)
        work->finish(work->context, worker->index, &outcome);
    else if (verdict.status != STATUS_PASS)
        work->idle_worker_died(work->context, &outcome);
    free(verdict.message);
    worker->has_job = false;
    worker->previous_id = worker->job.id;
    worker->capture.total = 0;
}

/* A worker that is to be replaced is reaped first, so that the next one finds its memory free. */
static void job_finished(struct pool *pool, struct worker *worker)
{
    struct record *record = worker->record;
    record_repair(record);
    if (worker->job.fresh_process || record->retire || record->status >= STATUS_FAIL)
        dismiss(worker, KILLED_RETIRED);
    else
        deliver(pool, worker, verdict_of_record(record));
}

static void worker_ended(struct pool *pool, struct worker *worker)
{
    if (!worker->killed && worker->job.fresh_process && worker_reports_finished(worker))
        worker->killed = KILLED_RETIRED; /* by its own hand */
    deliver(pool, worker, verdict_of_ending(worker));
    if (!worker->reaped)
        strays_spare(worker->process);
    worker_release(worker);
}

static size_t count_busy(const struct pool *pool)
{
    size_t busy = 0;
    FOR_EACH(worker, *pool)
        busy += worker->has_job;
    return busy;
}

static bool any_worker(const struct pool *pool)
{
    FOR_EACH(worker, *pool)
        if (worker->process)
            return true;
    return false;
}

static bool must_wait(const struct pool *pool, const struct job *job)
{
    FOR_EACH(worker, *pool)
        if (worker->has_job && (job->alone || worker->job.alone))
            return true;
    return false;
}

static bool is_idle(const struct worker *worker)
{
    return worker->process && !worker->has_job && !worker->killed;
}

/* The one that finished last, so that it goes on with the devices that it has just left. */
static struct worker *idle_worker(struct pool *pool, bool must_be_unused)
{
    struct worker *found = NULL;
    FOR_EACH(worker, *pool)
        if (is_idle(worker) && !(must_be_unused && worker->previous_id) &&
            (!found || worker->ended > found->ended))
            found = worker;
    return found;
}

static struct worker *empty_place(struct pool *pool)
{
    FOR_EACH(worker, *pool)
        if (!worker->process)
            return worker;
    return NULL;
}

static size_t choose_job(struct pool *pool)
{
    const struct work *work = pool->work;
    const struct worker *warm = idle_worker(pool, false);
    if (work->choose)
        return work->choose(work->context, warm && warm->previous_id ? warm->index : NO_JOB);
    return pool->started < work->count ? pool->started : NO_JOB_LEFT;
}

static void announce_start(struct pool *pool, size_t index)
{
    pool->started++;
    if (pool->work->start)
        pool->work->start(pool->work->context, index);
}

static void refuse_job(struct pool *pool, size_t index, int error)
{
    char *message = format_text("cannot start a worker: %s", strerror(error));
    struct outcome outcome = {.status = STATUS_ERROR, .cause = CAUSE_BROKEN, .message = message};
    announce_start(pool, index);
    pool->work->finish(pool->work->context, index, &outcome);
    free(message);
}

static void dismiss_idle(struct pool *pool)
{
    FOR_EACH(worker, *pool)
        if (is_idle(worker))
            dismiss(worker, KILLED_RETIRED);
}

static void start_jobs(struct pool *pool)
{
    const struct work *work = pool->work;
    while (!stop_reason() && count_busy(pool) < work->at_once) {
        size_t index = choose_job(pool);
        pool->none_left = index == NO_JOB_LEFT;
        if (index >= NO_JOB_LEFT)
            return;
        struct job job = work->describe(work->context, index);
        struct worker *worker = idle_worker(pool, job.fresh_process);
        worker = worker ? worker : empty_place(pool);
        if (!worker && job.fresh_process && idle_worker(pool, false))
            dismiss(idle_worker(pool, false), KILLED_RETIRED); /* to make room */
        if (!worker || must_wait(pool, &job))
            return;
        int error = worker->process ? 0 : worker_spawn(worker, work, pool->items, pool->count);
        if (!error) {
            announce_start(pool, index);
            worker_assign(worker, index, &job);
            pool->wants_spare = job.fresh_process && !job.alone && pool->started < work->count;
        } else if (any_worker(pool)) {
            /* At a limit on processes or descriptors: go on with fewer workers. */
            dismiss_idle(pool);
            return;
        } else {
            refuse_job(pool, index, error);
        }
    }
}

/* One job in a fresh process is mostly followed by another, so fork for that while it runs. */
static void keep_a_spare(struct pool *pool)
{
    struct worker *place =
        pool->wants_spare && !idle_worker(pool, false) ? empty_place(pool) : NULL;
    if (place)
        worker_spawn(place, pool->work, pool->items,
                     pool->count); /* start_jobs() deals with failure */
    pool->wants_spare = false;
}

static void enforce_limits(struct pool *pool, struct worker *worker)
{
    double now = monotonic_seconds();
    if (worker->killed) {
        if (worker->due > now + patience_for(worker))
            worker->due = now + patience_for(worker);
        if (now >= worker->due)
            worker_ended(pool, worker);
    } else if (worker->has_job && stop_reason()) {
        dismiss(worker, KILLED_CANCELLED);
    } else if (worker->has_job && now >= worker->due) {
        dismiss(worker, KILLED_TIMEOUT);
    }
}

/* Waits on the processes, never on the end of their output, which a stray may hold open. */
static void handle_events(struct pool *pool)
{
    struct pollfd *polled = pool->polled;
    *polled++ = (struct pollfd){.fd = stop_descriptor(), .events = POLLIN};
    FOR_EACH(worker, *pool)
        if (worker->process) {
            /* A killed worker has no more to say, and its last output is read when it ends. */
            *polled++ = (struct pollfd){worker->killed ? -1 : worker->output, POLLIN, 0};
            *polled++ = (struct pollfd){worker->killed ? -1 : worker->control, POLLIN, 0};
        }
    nfds_t count = (nfds_t)(polled - pool->polled);
    if (!ready_soon(pool->polled, count))
        poll(pool->polled, count, TICK_MS);
    stop_update();

    polled = pool->polled + 1;
    FOR_EACH(worker, *pool) {
        if (!worker->process)
            continue;
        bool printed = polled++->revents, reported = polled++->revents;
        if (printed)
            worker_drain(worker);
        if (worker_reap(worker))
            worker_ended(pool, worker);
        else if (reported && worker_reports_finished(worker) && !worker->killed)
            job_finished(pool, worker);
        if (worker->process)
            enforce_limits(pool, worker);
    }
}

static void show_progress(struct pool *pool)
{
    double now = monotonic_seconds();
    if (!pool->work->show || now - pool->shown < TICK_MS / 1000.0)
        return;
    const struct worker *oldest = NULL;
    FOR_EACH(worker, *pool)
        if (worker->has_job && (!oldest || worker->started < oldest->started))
            oldest = worker;
    if (oldest) {
        pool->work->show(pool->work->context, oldest->job.id, now - oldest->started);
        pool->shown = now;
    }
}

void supervise(const struct work *work)
{
    struct pool pool = {.work = work, .count = 2 * (size_t)work->at_once};
    pool.items = allocate(pool.count * sizeof *pool.items);
    pool.polled = allocate((1 + DESCRIPTORS_PER_WORKER * pool.count) * sizeof *pool.polled);

    stop_update();
    for (start_jobs(&pool); any_worker(&pool); start_jobs(&pool)) {
        if (stop_reason() || pool.none_left)
            dismiss_idle(&pool);
        else
            keep_a_spare(&pool);
        show_progress(&pool);
        handle_events(&pool);
    }
    strays_kill(shortest_patience);
    free(pool.polled);
    free(pool.items);
}
