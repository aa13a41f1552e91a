/* What is wrong in a cluster: one line for each node, device and cause. */
#ifndef TOOLS_GDRCHECK_MERGE_PROBLEMS_H
#define TOOLS_GDRCHECK_MERGE_PROBLEMS_H

#include "tools/gdrcheck/merge/cluster.h"

struct problem {
    enum state state;           /* failed, incomplete, unproven or warning */
    struct member_list members; /* all the nodes that have the same line */
    const char *device;         /* the NIC if there is one, else the GPU, else NULL */
    const char *cause;          /* of the result, or the GPU's verdict */
    const char *subject;        /* the first result's id, or the GPU */
    const char *message;        /* may be NULL */
    size_t more;                /* further results with this device and cause */
    size_t position;            /* orders the lines of one state by node, then by result */
};

/* The worst first. */
struct problems {
    struct problem *items;
    size_t count;
};

struct problems problems_of(const struct cluster *cluster);
void problems_free(struct problems *problems);

#endif
