/* Runs jobs in worker processes and outlives whatever they do. It never calls a driver itself. */
#ifndef FRAMEWORK_SUPERVISOR_SUPERVISOR_H
#define FRAMEWORK_SUPERVISOR_SUPERVISOR_H

#include "framework/execute.h"

/* Lasts only during the call that receives it. */
struct outcome {
    enum status status;
    const char *cause, *message;
    const struct record *record; /* for its notes; NULL if there can be none */
    char *output;                /* of a failure or error, else NULL; the receiver frees it */
    double seconds;
};

/* Not the number of a job: there is none for now, or there will be none. */
#define NO_JOB SIZE_MAX
#define NO_JOB_LEFT (SIZE_MAX - 1)

struct work {
    size_t count; /* jobs are numbered from 0 */
    unsigned at_once;
    void *context;
    /* Workers call this too, in their copy of the memory. */
    struct job (*describe)(void *context, size_t index);
    /*
     * Optional; without them the jobs start in order. `choose` names a job that can start now, for
     * a worker whose last one was `previous`, or NO_JOB. `start` hears that it is starting.
     */
    size_t (*choose)(void *context, size_t previous);
    void (*start)(void *context, size_t index);
    /* Once for each job that started. Jobs not started when the run is stopped get no call. */
    void (*finish)(void *context, size_t index, const struct outcome *outcome);
    /* A worker died, or would not die, while it had no job. */
    void (*idle_worker_died)(void *context, const struct outcome *outcome);
    /* Optional; about ten times a second, with the job that has run longest. */
    void (*show)(void *context, const char *id, double seconds);
};

/*
 * Returns when every job has finished or the run was stopped, with no process left.
 * stop_watch() and strays_adopt() come first.
 */
void supervise(const struct work *work);

#endif
