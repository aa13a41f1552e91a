/* The runs that a command was given, each with a name of its own and a state. */
#ifndef TOOLS_GDRCHECK_MERGE_CLUSTER_H
#define TOOLS_GDRCHECK_MERGE_CLUSTER_H

#include "framework/selection.h"
#include "tools/gdrcheck/merge/packed.h"
#include "tools/gdrcheck/merge/saved_run.h"

/* From worst to best. A member has the first that applies. */
enum state {
    STATE_FAILED,
    STATE_INCOMPLETE,
    STATE_SIMULATED,
    STATE_UNPROVEN,
    STATE_WARNING,
    STATE_PASSED,
    STATE_COUNT
};

struct member {
    const char *path;
    const char *label;      /* the node's name, made unique */
    struct saved_run saved; /* without its results */
    struct packed_results results;
    struct tally tally;
    size_t proven_gpus, warnings;
    enum state state;
};

struct cluster {
    struct texts texts;
    ARRAY(struct member) members;
    size_t in_state[STATE_COUNT];
};

struct member_list {
    const struct member **items;
    size_t count;
};

/* Reads the files that the command's operands name. Exits if one cannot be read. */
void cluster_load(struct cluster *cluster, const struct selection *files);
void cluster_free(struct cluster *cluster);

/* The name, with "(simulated)" if the run was, since most readers of JUnit drop properties. */
const char *report_label(const struct member *member, const char *name);

/* A failure or an error. */
bool is_failure(const struct result *result);
/* A finding of the node suite that is neither right nor surely wrong. Its status is a skip. */
bool is_warning(const struct result *result);
/* A transfer between nodes that was skipped, or failed as expected. No verdict covers those. */
bool is_unproven_link(const struct result *result);
/* Whether it has a failure or an error, which every incomplete run has. */
bool has_problems(const struct member *member);

#endif
