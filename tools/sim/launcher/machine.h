/* The QEMU process. It cannot outlive the launcher, and it leaves no files behind. */
#ifndef SIM_LAUNCHER_MACHINE_H
#define SIM_LAUNCHER_MACHINE_H

#include <stdbool.h>
#include <sys/types.h>

#include "tools/sim/settings.h"
#include "tools/sim/util.h"

enum { ALONE = 0 };

struct machine {
    int number; /* in its cluster, from 1; or ALONE */
    pid_t qemu;
    int channel;          /* to the agent */
    int console;          /* all that the kernel and QEMU have said */
    int cables[MAX_NICS]; /* in a cluster, a socket for the frames of each NIC */
    struct words shares;  /* the folders that the guest may write to */
};

void machine_start(struct machine *machine, const struct settings *node, int number);
/* Shows a failure with the end of the console. Without one, shows a bug that the kernel logged. */
void machine_stop(struct machine *machine, const char *failure);

#endif
