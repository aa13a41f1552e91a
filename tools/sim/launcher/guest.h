/* Brings a virtual machine to where it can run commands. */
#ifndef SIM_LAUNCHER_GUEST_H
#define SIM_LAUNCHER_GUEST_H

#include "tools/sim/launcher/machine.h"
#include "tools/sim/launcher/relay.h"

/*
 * Waits for the boot, then gives the guest its name and the present environment and folder.
 * Ends the program if the guest does not start or a signal comes first.
 */
void guest_set_up(struct machine *machine, const struct relay *relay, const char *host_name);

/* For a guest that is alone. Stops the machine and gives the status to exit with. */
int guest_run(struct machine *machine, char **command);

#endif
