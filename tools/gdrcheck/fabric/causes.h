/* Why an end fails or is slow, and what to do about it. */
#ifndef TOOLS_GDRCHECK_FABRIC_CAUSES_H
#define TOOLS_GDRCHECK_FABRIC_CAUSES_H

#include "tools/gdrcheck/fabric/trials.h"

/* In each trial the end in question is the first side. */
struct evidence {
    const char *partner;      /* the second side of `gpu`, as "mlx5_1 of n2" */
    const struct trial *gpu;  /* its last failure or, if it is slow, its fastest trial */
    const struct trial *host; /* the repeat from host memory; NULL if there could be none */

    int usual_mbit; /* what the cluster's median calls for */

    /* By link-local addresses, which need no route. Tried only if nothing else passes. */
    bool reaches_own_rail;
    bool reaches_other_rail;
    unsigned other_rail;

    const char *silent_neighbour; /* another NIC of its node through which nothing passes */
};

struct named_cause {
    const char *cause;
    char *finding; /* the caller frees it */
};

struct named_cause name_cause(const struct evidence *evidence);
/* What to do about a failure with that cause. */
const char *fabric_remedy(const char *cause);

/* Whether not even the smallest message got through, for a reason that may lie in the network. */
bool nothing_passed(const struct trial *trial);

#endif
