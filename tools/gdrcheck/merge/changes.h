/* How one run differs from another. */
#ifndef TOOLS_GDRCHECK_MERGE_CHANGES_H
#define TOOLS_GDRCHECK_MERGE_CHANGES_H

#include "tools/gdrcheck/merge/facts.h"

/* In the order of showing. Properties come early, since they tend to explain the rest. */
enum change_kind {
    CHANGE_PROPERTY,
    CHANGE_NEW_FAILURE,
    CHANGE_NEW_SKIP,
    CHANGE_GONE,
    CHANGE_UNPROVEN,
    CHANGE_LOST_ROUTE,
    CHANGE_NEW_PASS,
    CHANGE_STATUS,
    CHANGE_ADDED,
    CHANGE_OBSERVED,
    CHANGE_KIND_COUNT
};

struct change {
    enum change_kind kind;
    const struct fact *before, *after; /* one may be NULL */
};

struct changes {
    struct change *items; /* by kind, then in the order of the run */
    size_t count;
    size_t of_kind[CHANGE_KIND_COUNT];
    struct facts after; /* which the items point into */
};

struct changes changes_between(const struct facts *before, const struct member *member);
void changes_free(struct changes *changes);

/* The word for the kind in JSON and JUnit. */
const char *change_name(enum change_kind kind);
const char *change_heading(enum change_kind kind);
/* Whether the kind is a regression: less works, or less was tested. */
bool is_loss(enum change_kind kind);
/* The caller frees these two: "gdr.route[rocm0,mlx5_0] dmabuf", and "skip (no-nic)" or "(none)". */
char *change_subject(const struct change *change);
char *answer_in_words(const struct fact *fact);
/* "SUBJECT: BEFORE -> AFTER". The caller frees it. */
char *change_in_words(const struct change *change);
/* Why the result no longer passes, or NULL. */
const char *change_reason(const struct change *change);

#endif
