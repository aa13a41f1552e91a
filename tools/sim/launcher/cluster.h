/* --nodes: several guests on one wire, and a command outside them that can enter each. */
#ifndef SIM_LAUNCHER_CLUSTER_H
#define SIM_LAUNCHER_CLUSTER_H

#include "tools/sim/launcher/options.h"
#include "tools/sim/launcher/rocm.h"
#include "tools/sim/util.h"

/* Gives the status to exit with. */
int cluster_run(const struct options *options, const struct rocm *rocm,
                const struct words *own_words);

#endif
