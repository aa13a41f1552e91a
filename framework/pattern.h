/* The patterns that choose results: a suite, a case, an exact id, or a glob with * and ?. */
#ifndef FRAMEWORK_PATTERN_H
#define FRAMEWORK_PATTERN_H

#include <stdbool.h>

/* Only * and ? are special. Brackets are not, since ids have them. */
bool glob_matches(const char *glob, const char *text);

/* Whether the pattern matches the whole id, its case (before '[') or its suite (before '.'). */
bool pattern_matches(const char *pattern, const char *id);

/* False if it opens a bracket, and ends so that no id can. */
bool brackets_can_match(const char *pattern);

/* Whether it could match some result of the case `id`, whose devices are not known yet. */
bool pattern_may_match(const char *pattern, const char *id);

#endif
