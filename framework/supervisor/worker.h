/* One worker process, as the supervisor holds it. */
#ifndef FRAMEWORK_SUPERVISOR_WORKER_H
#define FRAMEWORK_SUPERVISOR_WORKER_H

#include <sys/types.h>

#include "framework/supervisor/capture.h"
#include "framework/supervisor/supervisor.h"

/* Why the supervisor sent SIGKILL. */
enum kill_reason { NOT_KILLED, KILLED_RETIRED, KILLED_TIMEOUT, KILLED_CANCELLED };

struct worker {
    pid_t process;         /* 0 while this place is empty */
    int control;           /* indexes go down, a byte comes back for each; -1 once closed */
    int output;            /* its standard output and error; -1 once closed */
    struct record *record; /* in memory that it shares with the supervisor */

    bool has_job;
    size_t index;
    struct job job;
    double started, ended;
    const char *previous_id; /* of the last job that it finished */

    enum kill_reason killed;
    double due; /* the job's timeout, or once killed the time to give up on reaping it */
    bool reaped;
    int wait_status;

    struct capture capture; /* last, since a new worker need not clear it */
};

/* Returns 0 or an errno. The child closes the descriptors of the `count` workers in `all`. */
int worker_spawn(struct worker *worker, const struct work *work, const struct worker *all,
                 size_t count);
void worker_assign(struct worker *worker, size_t index, const struct job *job);
/* Reads what it has printed, but only so much, since a case may print for ever. */
void worker_drain(struct worker *worker);
/* Reads the control socket. True if the job has finished. */
bool worker_reports_finished(struct worker *worker);
void worker_kill(struct worker *worker, enum kill_reason reason, double patience);
/* True if it has ended. Its process group is then killed too. */
bool worker_reap(struct worker *worker);
void worker_release(struct worker *worker);

#endif
