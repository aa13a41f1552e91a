/* Runs all the nodes at once, in one process that never waits for any one of them. */
#ifndef TOOLS_GDRCHECK_CLUSTER_SESSION_H
#define TOOLS_GDRCHECK_CLUSTER_SESSION_H

#include "tools/gdrcheck/cluster/peer.h"

/* Returns when each peer has a run in the folder, and no launcher is left. stop_watch() is first.
 */
void session_run(struct session *session, const struct options *options);

#endif
