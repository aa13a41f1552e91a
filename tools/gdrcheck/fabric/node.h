/* What the parts of the node's side share. All of it runs as a case does. */
#ifndef TOOLS_GDRCHECK_FABRIC_NODE_H
#define TOOLS_GDRCHECK_FABRIC_NODE_H

#include "tools/gdrcheck/fabric/protocol.h"

/* The answers to LIST_ENDS and PREPARE. */
json_t *list_own_ends(void);
json_t *prepare_end(void);

/* Adds a ruling to an answer, or to a new one if that is NULL. */
json_t *with_ruling(json_t *answer, bool skip, const char *cause, const char *message);

/* The sum of the port's counters that rise when a packet is lost, whatever its driver calls them.
 */
uint64_t count_losses(const struct nic *nic);
/* Of the subnet of the interface that has this address; 0 if none has. */
uint8_t prefix_length_of(const union ibv_gid *gid);

#endif
