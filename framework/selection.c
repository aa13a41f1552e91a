#include "framework/selection.h"

#include <stdlib.h>
#include <string.h>

#include "framework/pattern.h"
#include "framework/registry.h"

bool selection_excludes(const struct selection *selection, const char *id)
{
    FOR_EACH(pattern, selection->excluded)
        if (pattern_matches(*pattern, id))
            return true;
    return false;
}

/* A suite that runs only when named is not reached by "*" or by no pattern at all. */
static bool reaches(const char *pattern, const char *suite)
{
    const struct suite_spec *spec = find_suite(suite);
    return !spec || !spec->only_when_named || starts_with(pattern, suite);
}

bool selection_may_include(const struct selection *selection, const struct case_spec *spec)
{
    char *id = format_text("%s.%s", spec->suite, spec->name);
    bool wanted = !selection->wanted.count && reaches("*", spec->suite);
    FOR_EACH(entry, selection->wanted)
        wanted |= reaches(entry->pattern, spec->suite) && pattern_may_match(entry->pattern, id);
    wanted = wanted && !selection_excludes(selection, id);
    free(id);
    return wanted;
}

bool selection_includes(struct selection *selection, const char *suite, const char *id)
{
    bool wanted = !selection->wanted.count && reaches("*", suite);
    FOR_EACH(entry, selection->wanted)
        if (reaches(entry->pattern, suite) && pattern_matches(entry->pattern, id))
            wanted = entry->matched = true;
    return wanted && !selection_excludes(selection, id);
}

const char *selection_unmatched(const struct selection *selection)
{
    FOR_EACH(entry, selection->wanted)
        if (!entry->matched)
            return entry->pattern;
    return NULL;
}

bool may_match_a_case(const char *pattern)
{
    bool may_match = false;
    for (size_t i = 0; i < registry.cases.count && !may_match; i++) {
        char *id =
            format_text("%s.%s", registry.cases.items[i].suite, registry.cases.items[i].name);
        may_match = pattern_may_match(pattern, id);
        free(id);
    }
    return may_match;
}

const char *selection_misspelt_exclusion(const struct selection *selection)
{
    FOR_EACH(pattern, selection->excluded)
        if (!may_match_a_case(*pattern))
            return *pattern;
    return NULL;
}
