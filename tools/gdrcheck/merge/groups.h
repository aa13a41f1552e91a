/* Nodes that agree in every fact. */
#ifndef TOOLS_GDRCHECK_MERGE_GROUPS_H
#define TOOLS_GDRCHECK_MERGE_GROUPS_H

#include "tools/gdrcheck/merge/facts.h"

struct group {
    struct member_list members;
    struct facts facts;
};

/* The first is the baseline with which the others are compared: the largest whose runs are
 * complete. */
struct groups {
    struct group *items;
    size_t count;
};

struct groups groups_of(struct cluster *cluster);
void groups_free(struct groups *groups);

/* The first member. All members have the same facts. */
const struct member *representative(const struct group *group);

#endif
