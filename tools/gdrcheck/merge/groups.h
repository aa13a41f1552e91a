/* Nodes that agree in every fact. */
#ifndef TOOLS_GDRCHECK_MERGE_GROUPS_H
#define TOOLS_GDRCHECK_MERGE_GROUPS_H

#include "tools/gdrcheck/merge/facts.h"

struct group {
    struct member_list members;
    struct facts facts;
};

/* The first is the norm that the others are held against: the largest whose runs are complete. */
struct groups {
    struct group *items;
    size_t count;
};

struct groups groups_of(struct cluster *cluster);
void groups_free(struct groups *groups);

/* Any member speaks for all. */
const struct member *speaker(const struct group *group);

#endif
