/* What compare finds. Its text, JUnit, JSON and exit status all come from here. */
#ifndef TOOLS_GDRCHECK_MERGE_COMPARISON_H
#define TOOLS_GDRCHECK_MERGE_COMPARISON_H

#include "tools/gdrcheck/merge/changes.h"
#include "tools/gdrcheck/merge/groups.h"

struct comparison {
    const struct cluster *cluster;
    bool only_regressions_fail;
    bool is_pair;         /* two runs, each in a group of its own even if they agree */
    struct groups groups; /* the caller frees them */
    size_t most_lines;    /* of each kind of change, for people to read */
};

/* How a group stands against the baseline. */
struct judgement {
    const char *obstacle;   /* why the group fails whatever its changes are, or NULL */
    struct changes changes; /* the caller frees them */
    bool failed;
};

struct comparison comparison_of(const struct cluster *cluster, bool only_regressions_fail);
struct judgement judge_group(const struct comparison *comparison, const struct group *group);
/* Whether a change of this kind gives status 1. */
bool kind_fails(const struct comparison *comparison, enum change_kind kind);

/* Each returns whether a group failed. */
bool say_comparison(const struct comparison *comparison);
bool write_comparison_json(FILE *out, const struct comparison *comparison);
bool write_comparison_junit(FILE *out, const struct comparison *comparison);

#endif
