#ifndef TOOLS_GDRCHECK_MERGE_SUMMARY_H
#define TOOLS_GDRCHECK_MERGE_SUMMARY_H

#include "tools/gdrcheck/merge/cluster.h"

/* Prints the verdict, the nodes in each state, and a line for each bad node, device and cause. */
void say_summary(const struct cluster *cluster);

#endif
