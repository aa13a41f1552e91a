/* Runs one command and relays its streams, signals and status. */
#ifndef SIM_GUEST_SESSION_H
#define SIM_GUEST_SESSION_H

#include "tools/sim/guest/job.h"

/*
 * As process 1 it gives the command no input, and at the end kills every other process.
 * As any other it leaves running what the command left, or the command if the launcher goes first.
 */
void session_run(int channel, const struct job *job);

#endif
