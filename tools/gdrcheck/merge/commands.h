/* The work of report and compare, for runs that are loaded already. */
#ifndef TOOLS_GDRCHECK_MERGE_COMMANDS_H
#define TOOLS_GDRCHECK_MERGE_COMMANDS_H

#include "tools/gdrcheck/merge/cluster.h"
#include "tools/gdrcheck/options.h"

/*
 * Writes the files that the options name, and returns the exit status of report. Sets *only_files
 * unless one of them is a pipe or a device.
 */
int report_cluster(struct cluster *loaded, const struct options *options, bool *only_files);
/* Prints the comparison of two or more runs. True if they agree. */
bool compare_cluster(struct cluster *cluster);

#endif
