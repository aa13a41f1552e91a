/* --min-bandwidth must not pass for want of a figure. Both do nothing without that option. */
#ifndef TOOLS_GDRCHECK_RUN_MIN_BANDWIDTH_H
#define TOOLS_GDRCHECK_RUN_MIN_BANDWIDTH_H

#include "framework/results.h"

/* The problem, if the plan has no case that judges a GPU's bandwidth; otherwise NULL. */
char *min_bandwidth_check_plan(const struct run *run);
/* Adds an error to a run that would pass although each of those results is a skip. */
void min_bandwidth_check_results(struct run *run);

#endif
