/* The files in /dev and /sys that the GPU driver would provide. */
#ifndef SIM_MODEL_TOPOLOGY_H
#define SIM_MODEL_TOPOLOGY_H

#include "tools/sim/model/tree.h"
#include "tools/sim/settings.h"

/* A sysroot, if one is given, takes the place of the PCI tree and the list of peer-memory clients.
 */
void topology_build(struct tree *tree, const struct settings *settings, const char *sysroot);

#endif
