/* Which cases and results the user asked for. */
#ifndef FRAMEWORK_SELECTION_H
#define FRAMEWORK_SELECTION_H

#include "framework/util.h"

struct wanted {
    const char *pattern;
    bool matched;
};

struct selection {
    ARRAY(struct wanted) wanted; /* none means everything */
    ARRAY(const char *) excluded;
};

/* Before discovery: could any result of the case be selected? */
bool selection_may_include(const struct selection *selection, const struct case_spec *spec);
/* Also notes which patterns have matched. */
bool selection_includes(struct selection *selection, const char *suite, const char *id);
bool selection_excludes(const struct selection *selection, const char *id);
/* The first exclusion that could match no case on any node, or NULL. */
const char *selection_misspelt_exclusion(const struct selection *selection);
/* The first pattern that has matched nothing, or NULL. */
const char *selection_unmatched(const struct selection *selection);
/* Whether it could match a result of some case, on some node. */
bool may_match_a_case(const char *pattern);

#endif
