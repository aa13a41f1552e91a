/* The parts of a run on which equal nodes must agree: not times, seeds, messages or addresses. */
#ifndef TOOLS_GDRCHECK_MERGE_FACTS_H
#define TOOLS_GDRCHECK_MERGE_FACTS_H

#include "tools/gdrcheck/merge/cluster.h"

enum fact_kind { FACT_RUN, FACT_PROPERTY, FACT_PROVEN_GPU, FACT_STATUS, FACT_OBSERVED };

struct fact {
    enum fact_kind kind;
    unsigned position;         /* in the run, to show facts in its order */
    const char *name, *key;    /* the key is that of an observation, else NULL */
    const char *own_name;      /* the name without aliases, as the node knows it */
    const char *value, *cause; /* the cause is that of a status, else NULL */
    const char *message;       /* of a status */
    enum status status;
};

/* In the order of fact_order(), so the observations of a result follow its status. */
struct facts {
    struct fact *items;
    size_t count;
    uint64_t digest; /* equal for facts that agree */
};

/* The caller frees the items. */
struct facts facts_of(const struct member *member);
bool facts_agree(const struct facts *a, const struct facts *b);

/* 0 if both are about the same thing. */
int fact_order(const struct fact *a, const struct fact *b);
bool same_answer(const struct fact *a, const struct fact *b);

#endif
