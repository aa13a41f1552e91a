/* Moves frames between the NICs of a cluster's guests, in a thread. There is one wire. */
#ifndef SIM_LAUNCHER_WIRE_H
#define SIM_LAUNCHER_WIRE_H

#include "tools/sim/launcher/machine.h"

void wire_start(const struct machine *machines, int nodes, int rails);
void wire_set_fault(enum fault fault);

#endif
