/* Which GPUs of a saved run have a verified transfer that can be trusted. */
#ifndef TOOLS_GDRCHECK_MERGE_PROOF_H
#define TOOLS_GDRCHECK_MERGE_PROOF_H

#include "tools/gdrcheck/merge/cluster.h"

/* Needs the member's lists of devices. */
size_t count_proven_gpus(const struct member *member);

#endif
