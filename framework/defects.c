#include "framework/defects.h"

#include <regex.h>
#include <string.h>

#include "framework/inventory.h"
#include "framework/pattern.h"

static ARRAY(const struct known_defect) known;

void register_defects(const struct known_defect *table, size_t count)
{
    known.items = table;
    known.count = count;
}

static bool release_has(const struct known_defect *defect)
{
    const char *version = inventory_property(defect->component, "version");
    if (!version)
        version = inventory_property(defect->component, NULL);
    return version && strverscmp(version, defect->since) >= 0 &&
           (!defect->mended || strverscmp(version, defect->mended) < 0);
}

static bool applies_to(const struct known_defect *defect, const struct result *result)
{
    bool named = false, exposed = !defect->only_without;
    FOR_EACH_NAME(pattern, defect->results)
        named |= pattern_matches(*pattern, result->id);
    for (size_t i = 0; !exposed && i < result->cell.count; i++)
        exposed = same(inventory_property(result->cell.at[i].value, defect->only_without), "no");
    return named && exposed;
}

static bool describes(const struct known_defect *defect, const char *message)
{
    regex_t expression;
    if (regcomp(&expression, defect->message, REG_EXTENDED) != 0)
        return false;
    bool matches = regexec(&expression, message, 0, NULL, 0) == 0;
    regfree(&expression);
    return matches;
}

const struct known_defect *defect_behind(const struct result *result, const char *message)
{
    FOR_EACH(defect, known)
        if (applies_to(defect, result) && release_has(defect) && describes(defect, message))
            return defect;
    return NULL;
}

char *defect_releases(const struct known_defect *defect)
{
    if (defect->mended)
        return format_text("%s from %s, mended by %s", defect->component, defect->since,
                           defect->mended);
    return format_text("%s %s and later", defect->component, defect->since);
}
