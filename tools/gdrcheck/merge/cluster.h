/* The runs that a command was given, each with a name of its own and a state. */
#ifndef TOOLS_GDRCHECK_MERGE_CLUSTER_H
#define TOOLS_GDRCHECK_MERGE_CLUSTER_H

#include "framework/selection.h"
#include "tools/gdrcheck/merge/saved_run.h"

/* From worst to best. A member has the first that applies. */
enum state {
    STATE_FAILED,
    STATE_INCOMPLETE,
    STATE_SIMULATED,
    STATE_UNPROVEN,
    STATE_PASSED,
    STATE_COUNT
};

struct named_device {
    const char *name, *pci; /* the address is empty if it is unknown */
    const char *alias;      /* what most nodes call the device in its place */
};

struct device_list {
    struct named_device *items;
    size_t count;
};

struct member {
    const char *path;
    const char *label; /* the node's name, made unique */
    struct saved_run saved;
    struct tally tally;
    struct device_list gpus, nics; /* by name */
    size_t proven_gpus;            /* those with a verified transfer */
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

/* Reads the files that stand where other commands have patterns. Exits if one cannot be read. */
void cluster_load(struct cluster *cluster, const struct selection *files);
void cluster_free(struct cluster *cluster);

/* NULL if the list has none of that name, which is a kept text or NULL. */
struct named_device *find_device(const struct device_list *list, const char *name);
/* Whether it has a failure or an error, which every incomplete run has. */
bool has_problems(const struct member *member);

#endif
