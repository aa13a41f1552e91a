#include "tools/gdrcheck/values.h"

#include <stdlib.h>
#include <string.h>

#include "framework/util.h"

#define DIGITS "0123456789"

char *parse_number(const char *text, unsigned least, unsigned most, unsigned *number)
{
    unsigned long long value = strtoull(text, NULL, 10);
    if (!*text || text[strspn(text, DIGITS)] || value < least || value > most)
        return format_text("expected a whole number from %u to %u", least, most);
    *number = (unsigned)value;
    return NULL;
}

char *parse_amount(const char *text, const char *unit, double *amount)
{
    char *end;
    double value = strtod(text, &end);
    if (*end || text[strspn(text, DIGITS ".")] || value <= 0 || value > LARGEST_AMOUNT)
        return format_text("expected %s above 0 and at most %d, such as 30 or 0.5", unit,
                           LARGEST_AMOUNT);
    *amount = value;
    return NULL;
}

char *parse_choice(const char *text, const char *const *choices, size_t *index)
{
    FOR_EACH_NAME(choice, choices)
        if (same(*choice, text)) {
            *index = (size_t)(choice - choices);
            return NULL;
        }
    char *problem = NULL;
    FOR_EACH_NAME(choice, choices)
        append_text(&problem, "%s%s", problem ? ", " : "expected one of: ", *choice);
    return problem;
}

char *check_device_list(const char *list)
{
    for (const char *term = list;; term++) {
        size_t length = strcspn(term, ",");
        if (length == (*term == '^'))
            return copy_text("an entry of the list is empty");
        if (length == strlen("none") && starts_with(term, "none") && !same(list, "none"))
            return copy_text("none cannot be combined with other entries");
        term += length;
        if (!*term)
            return NULL;
    }
}
