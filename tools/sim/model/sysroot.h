/* Lays the sys, proc and boot of a sysroot over the simulated node. */
#ifndef SIM_MODEL_SYSROOT_H
#define SIM_MODEL_SYSROOT_H

#include "tools/sim/model/tree.h"

#define SYSROOT_VARIABLE "GDRCHECK_SIM_SYSROOT"

/* Ends the process if it cannot read the folder. What describes KFD or the process is left out. */
void sysroot_load(struct tree *tree, const char *folder);

#endif
