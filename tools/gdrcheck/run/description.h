/* What a run saves of its command and its node, beside the results. */
#ifndef TOOLS_GDRCHECK_RUN_DESCRIPTION_H
#define TOOLS_GDRCHECK_RUN_DESCRIPTION_H

#include "tools/gdrcheck/options.h"

/* After examine_node(). Adds the properties, and has the run's JSON hold the model. */
void describe_run(struct run *run, const struct options *options);
/* After the cases: records how each NIC's error counters moved since describe_run(). */
void describe_counters(void);

#endif
