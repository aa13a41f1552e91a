/* One worker process, from the inside. */
#ifndef FRAMEWORK_SUPERVISOR_SERVE_H
#define FRAMEWORK_SUPERVISOR_SERVE_H

#include "framework/supervisor/worker.h"

/* For a child that was just forked: runs the jobs that come down `control` until it is killed. */
_Noreturn void serve(const struct work *work, pid_t supervisor, int control, int output,
                     struct record *record);

#endif
