/*
 * The results of a node in an eighth of the memory. What results have in common is kept once for
 * the whole cluster, and a loop puts each together again.
 */
#ifndef TOOLS_GDRCHECK_MERGE_PACKED_H
#define TOOLS_GDRCHECK_MERGE_PACKED_H

#include "framework/results.h"
#include "tools/gdrcheck/merge/texts.h"

struct packed_result {
    const struct result *common; /* everything but the fields below */
    uint32_t id, nic, message;   /* numbers of kept texts */
    float seconds;
};

struct packed_results {
    struct texts *texts;
    struct packed_result *items;
    size_t count;
};

/* Moves the results out of a saved run. The caller frees the items. */
struct packed_results pack_results(struct texts *texts, struct run *run);
/* The result's texts and observations are kept ones. */
struct result unpack_result(const struct packed_results *all, const struct packed_result *packed);
/* A copy that lasts as long as the texts. */
const struct result *keep_result(const struct packed_results *all, const struct result *result);

struct result_cursor {
    struct result current;
    size_t next;
};

bool next_result(const struct packed_results *all, struct result_cursor *cursor);

/* For the head of a for loop. `name` points to a result that lasts for one round. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the loop declares its first argument */
#define EACH_RESULT(name, all)                                                                     \
    struct result *name = &(struct result_cursor){.next = 0}.current;                              \
    next_result(&(all), (struct result_cursor *)name);
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
