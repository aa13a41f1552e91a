#include "framework/pattern.h"

#include <string.h>

/* Goes back only to the latest *, so that no pattern takes exponential time. */
static bool matches_start(const char *glob, const char *text, size_t length)
{
    const char *end = text + length, *after_star = NULL, *star_text = NULL;
    while (text < end) {
        if (*glob == '*') {
            after_star = ++glob;
            star_text = text;
        } else if (*glob == '?' || *glob == *text) {
            glob++;
            text++;
        } else if (after_star) {
            glob = after_star;
            text = ++star_text;
        } else {
            return false;
        }
    }
    return !glob[strspn(glob, "*")];
}

bool glob_matches(const char *glob, const char *text)
{
    return matches_start(glob, text, strlen(text));
}

bool pattern_matches(const char *pattern, const char *id)
{
    return glob_matches(pattern, id) || matches_start(pattern, id, strcspn(id, "[")) ||
           matches_start(pattern, id, strcspn(id, "."));
}

bool brackets_can_match(const char *pattern)
{
    return !strchr(pattern, '[') || strchr("]*?", pattern[strlen(pattern) - 1]);
}

bool pattern_may_match(const char *pattern, const char *id)
{
    if (pattern_matches(pattern, id))
        return true;
    for (; *id && *pattern != '*' && (*pattern == '?' || *pattern == *id); id++)
        pattern++;
    return *pattern == '*' || (!*id && (*pattern == '[' || *pattern == '?'));
}
