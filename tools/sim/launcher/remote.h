/*
 * How --on and --rewire reach a running cluster. It has a Unix socket for each guest and one for
 * the wire. They are abstract, so they end with the launcher and leave no file.
 */
#ifndef SIM_LAUNCHER_REMOTE_H
#define SIM_LAUNCHER_REMOTE_H

#include "tools/sim/faults/catalogue.h"

#define CLUSTER_VARIABLE "GDRCHECK_SIM_CLUSTER" /* the start of the sockets' names */
#define HOST_FORMAT "n%d"

/* The cluster's side. The host is NULL for the wire. Another user's connection gives -1. */
int remote_listen(const char *cluster, const char *host);
int remote_accept(int listener);
void remote_answer_rewire(int listener, int nodes, int rails);

/* These give the status to exit with. */
int remote_run(const char *host, char **command);
int remote_rewire(enum fault fault);

#endif
