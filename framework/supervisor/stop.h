/* The signals and the deadline that end a run early. */
#ifndef FRAMEWORK_SUPERVISOR_STOP_H
#define FRAMEWORK_SUPERVISOR_STOP_H

#include <stdbool.h>

/* `deadline` is in seconds from now, or 0 for none. Returns the problem in words, or NULL. */
char *stop_watch(double deadline);
/* From now on only a signal stops the run. */
void stop_forget_deadline(void);
/* Takes in pending signals and looks at the clock. */
void stop_update(void);
/*
 * Whether a signal that killed a worker also stops the run. A scheduler signals every process of a
 * job, in any order, so this waits a moment for the supervisor's turn.
 */
bool stop_came_with(int signal);
/* Gives the signals their usual effect again. */
void stop_unwatch(void);

/* Why the run was stopped, in words, or NULL. */
const char *stop_reason(void);
/* The signal that stopped it, or 0. */
int stop_signal(void);

/* Readable when a signal is pending, SIGCHLD included. */
int stop_descriptor(void);

#endif
