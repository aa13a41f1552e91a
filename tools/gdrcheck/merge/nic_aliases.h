/* udev names a NIC after its PCI address or GUID, so equal nodes may name equal NICs differently.
 */
#ifndef TOOLS_GDRCHECK_MERGE_NIC_ALIASES_H
#define TOOLS_GDRCHECK_MERGE_NIC_ALIASES_H

#include "tools/gdrcheck/merge/cluster.h"

/* Gives each NIC the name that a typical node has for it. Aliases are unique within a node. */
void give_nic_aliases(struct cluster *cluster);

/* These put the member's aliases into a result's id or a property's key, and give kept texts. */
const char *aliased_id(struct texts *texts, const struct member *member,
                       const struct result *result);
const char *aliased_key(struct texts *texts, const struct member *member, const char *key);

#endif
