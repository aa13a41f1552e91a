/* Nodes that agree in every fact. */
#ifndef TOOLS_GDRCHECK_MERGE_GROUPS_H
#define TOOLS_GDRCHECK_MERGE_GROUPS_H

#include "tools/gdrcheck/merge/facts.h"

struct group {
    struct member_list members;
    uint64_t digest; /* of their facts */
};

/* The first is the baseline, with which the others are compared. */
struct groups {
    struct group *items;
    size_t count;
    struct facts baseline;
};

/* The baseline is the first run alone, or else the largest group whose runs are complete. */
struct groups groups_of(const struct cluster *cluster, bool first_is_baseline);
void groups_free(struct groups *groups);

/* The first member. All members have the same facts. */
const struct member *representative(const struct group *group);

#endif
