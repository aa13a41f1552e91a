/* A node's end of the exchange. */
#ifndef TOOLS_GDRCHECK_CLUSTER_AGENT_H
#define TOOLS_GDRCHECK_CLUSTER_AGENT_H

#include "tools/gdrcheck/cluster/exchange.h"
#include "tools/gdrcheck/options.h"

/* Waits until it is written. If the conductor has gone, the end of the input says so. */
void tell_conductor(enum message_kind kind, const char *data, size_t size);
/* Reads standard input once, and waits for it if need be. False at its end. */
bool hear_conductor(void);
/* From what has been read. False if no whole message is left. */
bool next_from_conductor(struct message *message);

/* In cells.c: serves the conductor's requests, and adds its results to the run. */
void serve_requests(const struct options *options, struct run *run);

#endif
