/* Merged JUnit that stays small however many nodes passed. */
#ifndef TOOLS_GDRCHECK_MERGE_FOLD_H
#define TOOLS_GDRCHECK_MERGE_FOLD_H

#include "framework/report/by_node.h"
#include "tools/gdrcheck/merge/cluster.h"

/*
 * Adds the results that are no failure or error: one test case for each case, status and cause.
 * Those of simulated runs are kept apart.
 */
void add_folded_results(struct junit *junit, const struct cluster *cluster);

#endif
