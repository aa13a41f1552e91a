/* The variables that put a command on the simulated node. */
#ifndef SIM_LAUNCHER_ENVIRONMENT_H
#define SIM_LAUNCHER_ENVIRONMENT_H

#include "tools/sim/launcher/rocm.h"
#include "tools/sim/settings.h"
#include "tools/sim/util.h"

void set_variable(const char *name, const char *value);

/* Changes this process's environment. The words are those that go before a command to run it so. */
void simulate_in_environment(const struct settings *node, const struct rocm *rocm,
                             const struct words *own_words);

#endif
