/* What the launcher asks the guest to run. */
#ifndef SIM_GUEST_JOB_H
#define SIM_GUEST_JOB_H

#include "tools/sim/channel.h"
#include "tools/sim/util.h"

struct job {
    struct words arguments, variables;
    char *folder;
    gid_t *groups;
    size_t group_count;
    struct caller caller;
    size_t share_count;
};

/*
 * Adds to the job, and sets the host name and mounts the shared folders as they arrive.
 * False if the launcher ends with MESSAGE_SERVE in place of a command.
 */
bool job_receive(int channel, struct job *job);

/* For a child process, which becomes the caller and then the command. */
_Noreturn void job_become(const struct job *job);

#endif
