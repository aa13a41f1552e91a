#include "tools/gdrcheck/merge/flaws.h"

#include <string.h>

#include "framework/util.h"

#define UTF_16 "this is UTF-16, as PowerShell's > writes it; convert it to UTF-8, or " GIVE_A_RUN

static const struct {
    const char *start, *message;
} other_kinds[] = {
    {"\xff\xfe", UTF_16},
    {"\xfe\xff", UTF_16},
    {"TAP version", "this is TAP; " GIVE_A_RUN},
    {"<", "this is JUnit or other markup; " GIVE_A_RUN},
};

static bool has_run(const char *bytes, size_t size)
{
    static const char key[] = "\"results\"";
    return memmem(bytes, size, key, strlen(key));
}

/* Jansson reports a file cut inside a word, number or character as a bad token near its end. */
static bool is_cut(const json_error_t *flaw, const char *bytes, size_t size)
{
    enum { LONGEST_CHARACTER = 4 };
    size_t tail = size < LONGEST_CHARACTER ? size : LONGEST_CHARACTER;
    return json_error_code(flaw) == json_error_premature_end_of_input ||
           ((size_t)flaw->position >= size - tail && !memchr(bytes + size - tail, '}', tail));
}

char *describe_flaw(const json_error_t *flaw, const char *bytes, size_t size)
{
    const char *first = bytes, *end = bytes + size;
    while (first < end && *first && strchr(" \t\r\n", *first))
        first++;
    if (first == end)
        return copy_text("the file is empty; " GIVE_A_RUN);
    for (size_t i = 0; i < COUNT(other_kinds); i++) {
        size_t length = strlen(other_kinds[i].start);
        if ((size_t)(end - first) >= length && !memcmp(first, other_kinds[i].start, length))
            return copy_text(other_kinds[i].message);
    }
    /* Only the start counts, since a crash can leave zeros at the end of a run. */
    if (memchr(bytes, '\0', size < KIB ? size : KIB))
        return copy_text("this is an archive or another binary file; unpack it, or " GIVE_A_RUN);
    if (json_error_code(flaw) == json_error_stack_overflow)
        return format_text("too deeply nested, at line %d", flaw->line);
    if (*first != '{')
        return copy_text(has_run(bytes, size)
                             ? "other text comes before the JSON; remove it, or " GIVE_A_RUN
                             : "this is not JSON; " GIVE_A_RUN ", not the text that it prints");
    if (json_error_code(flaw) == json_error_end_of_input_expected)
        return format_text(
            has_run(bytes + flaw->position, size - (size_t)flaw->position)
                ? "a second run starts at line %d; give each run in a file of its own"
                : "other text follows the JSON at line %d; remove it, or " GIVE_A_RUN,
            flaw->line);
    if (is_cut(flaw, bytes, size))
        return format_text("truncated: the JSON breaks off after %zu bytes", size);
    return format_text("not valid JSON: line %d: %s; " GIVE_A_RUN ", unchanged", flaw->line,
                       flaw->text);
}
