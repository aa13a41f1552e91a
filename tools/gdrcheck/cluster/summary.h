/* What gdrcheck cluster makes of the runs in its folder. */
#ifndef TOOLS_GDRCHECK_CLUSTER_SUMMARY_H
#define TOOLS_GDRCHECK_CLUSTER_SUMMARY_H

#include "tools/gdrcheck/cluster/peer.h"

/* Writes the merged reports, stops watching signals, and prints the summary. Returns the status. */
int summarize(const struct session *session, bool fold);

#endif
