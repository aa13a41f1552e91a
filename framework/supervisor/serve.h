/* One worker process, from the inside. */
#ifndef FRAMEWORK_SUPERVISOR_SERVE_H
#define FRAMEWORK_SUPERVISOR_SERVE_H

#include <poll.h>

#include "framework/supervisor/worker.h"

/* For a child that was just forked: runs the jobs that come down `control` until it is killed. */
_Noreturn void serve(const struct work *work, pid_t supervisor, int control, int output,
                     struct record *record);

/*
 * Polls for some microseconds without sleeping. The next job, or the end of a short one, often
 * comes sooner than a sleeping process can be woken.
 */
bool ready_soon(struct pollfd *polled, nfds_t count);

#endif
