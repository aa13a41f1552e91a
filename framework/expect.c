#include "framework/expect.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "framework/pattern.h"
#include "framework/registry.h"
#include "framework/selection.h"

#define FILE_LIMIT MIB

static bool fits_an_id(const char *pattern, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (pattern[i] <= ' ' || pattern[i] > '~' || strchr("\"'`;#", pattern[i]))
            return false;
    return true;
}

static bool can_match(const struct expectations *expectations, const char *pattern)
{
    return expectations->can_match ? expectations->can_match(pattern)
                                   : may_match_a_case(pattern) && brackets_can_match(pattern);
}

/* "[rocm0,device]" or "[pinned]", unlike "[JIRA-7]" or "[flaky]". */
static bool looks_like_axes(const char *word)
{
    size_t length = *word == '[' ? strspn(word + 1, "abcdefghijklmnopqrstuvwxyz0123456789_:.") : 0;
    if (*word != '[' || !word[length + 1] || !strchr("],*?", word[length + 1]))
        return false;
    char *first = format_text("%.*s", (int)length, word + 1);
    bool is_device =
        length && isdigit((unsigned char)first[length - 1]) && strspn(first, "0123456789") < length;
    bool is_value = word[length + 1] != ']' || is_device;
    FOR_EACH(axis, registry.axes)
        is_value |= has_name(axis->values, first);
    free(first);
    return is_value;
}

/* Where the line before had its pattern and its reason. A tab counts as eight columns. */
struct layout {
    size_t indent, reason;
    bool follows_entry, follows_star;
};

static size_t column_at(const char *line, const char *place)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t column = 0;
    if (starts_with(line, byte_order_mark))
        line += strlen(byte_order_mark);
    for (; line < place; line++)
        column = *line == '\t' ? column / 8 * 8 + 8 : column + 1;
    return column;
}

/* A suite, or "suite.name", which may be misspelt or be of a file that --suites did not load. */
static bool looks_like_a_pattern(const struct expectations *expectations, const char *word)
{
    int end = 0;
    sscanf(word, "%*[a-z_].%*[a-z0-9_*?]%n", &end);
    char *suite = format_text("%.*s", (int)strcspn(word, "."), word);
    bool looks_so = (end && !word[end]) || can_match(expectations, suite);
    free(suite);
    return looks_so;
}

/* Whether it starts with something like a pattern, or names a case anywhere, perhaps in quotes. */
static bool has_pattern(const struct expectations *expectations, const char *reason)
{
    static const char ends[] = " `'\":,[";
    char *words = copy_text(reason), *rest, *word = strtok_r(words, ends, &rest);
    bool found = word && looks_like_a_pattern(expectations, word);
    for (; word && !found; word = strtok_r(NULL, ends, &rest))
        found = strchr(word, '.') && can_match(expectations, word);
    free(words);
    return found;
}

/* What else the line could be than a pattern and its reason, or NULL. */
static const char *other_meaning(const struct expectations *expectations, const char *pattern,
                                 const char *reason, size_t indent, const struct layout *before)
{
    bool only_stars = !pattern[strspn(pattern, "*")];
    if (only_stars && (pattern[1] || reason[strlen(reason) - 1] == '*'))
        return "this looks like a heading, and its stars would match everything; start it with #";
    if (only_stars && has_pattern(expectations, reason))
        return "this looks like a bullet, and its * would match everything; remove the *";
    if (before->follows_star)
        return "the * of an earlier line matches everything; remove it if it is a bullet";
    if (before->follows_entry && indent > before->indent &&
        (indent >= before->reason || only_stars || !strpbrk(pattern, ".*?[")))
        return "this looks like the rest of the reason above; join the lines, or unindent it";
    if (!strchr(pattern, '[') && looks_like_axes(reason))
        return "the brackets would be part of the reason; remove the space before them";
    return NULL;
}

static const char *parse_line(struct expectations *expectations, char *line, const char *place,
                              struct layout *layout)
{
    const char *start = after_blanks(line);
    size_t indent = column_at(line, start);
    size_t reason_at = column_at(line, after_blanks(start + strcspn(start, " \t")));
    tidy_blanks(line);
    if (!*line || *line == '#') {
        layout->follows_entry = false;
        return NULL;
    }
    size_t length = strcspn(line, " ");
    if (!fits_an_id(line, length))
        return "the pattern has quotes or other characters that no id has";
    if (!line[length])
        return "the pattern has no reason after it; write PATTERN REASON";

    struct expectation entry = {format_text("%.*s", (int)length, line),
                                copy_text(line + length + 1), copy_text(place)};
    PUSH(expectations->list, entry);
    const char *mistake = other_meaning(expectations, entry.pattern, entry.reason, indent, layout);
    *layout = (struct layout){indent, reason_at, true, same(entry.pattern, "*")};
    return mistake;
}

char *expectations_parse(struct expectations *expectations, const char *name, const char *text,
                         size_t size)
{
    if (size > FILE_LIMIT)
        return format_text("%s: larger than 1 MiB", name);
    if (memchr(text, '\0', size))
        return format_text("%s: has NUL bytes, so it is binary or UTF-16; save it as UTF-8", name);

    char *lines = format_text("%.*s", (int)size, text), *problem = NULL;
    struct layout layout = {0};
    size_t number = 1;
    for (char *line = lines, *next; *line && !problem; line = next, number++) {
        char *end = line + strcspn(line, "\r\n");
        next = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
        *end = '\0';
        char *place = format_text("%s:%zu", name, number);
        const char *mistake = parse_line(expectations, line, place, &layout);
        if (mistake)
            problem = format_text("%s: %s: %.80s", place, mistake, line);
        free(place);
    }
    free(lines);
    return problem;
}

char *expectations_read(struct expectations *expectations, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return format_text("cannot read %s: %s", path, strerror(errno));
    char *text = allocate(FILE_LIMIT + 1);
    size_t size = fread(text, 1, FILE_LIMIT + 1, file);
    char *problem = ferror(file) ? format_text("cannot read %s: %s", path, strerror(errno))
                                 : expectations_parse(expectations, path, text, size);
    free(text);
    fclose(file);
    return problem;
}

const char *expected_reason(const struct expectations *expectations, const char *id)
{
    FOR_EACH(expectation, expectations->list)
        if (pattern_matches(expectation->pattern, id))
            return expectation->reason;
    return NULL;
}

static const char *doubt_about(const struct expectations *expectations, const char *pattern,
                               const struct run *run)
{
    size_t matched = 0, passed = 0, skipped = 0;
    FOR_EACH(result, run->results)
        if (!has_name(ALL(SUITE_DISCOVERY, SUITE_REQUIRE, SUITE_HARNESS), result->suite) &&
            pattern_matches(pattern, result->id)) {
            matched++;
            passed += result->status == STATUS_PASS;
            skipped += result->status == STATUS_SKIP;
        }
    if (!matched && !can_match(expectations, pattern))
        return "can match no case";
    return passed && passed + skipped == matched ? "expects failures, but its results passed"
                                                 : NULL;
}

void expectations_review(const struct expectations *expectations, struct run *run)
{
    enum { MOST_NAMED = 20 };
    char *doubts = NULL;
    size_t count = 0;
    FOR_EACH(line, expectations->list) {
        const char *doubt = doubt_about(expectations, line->pattern, run);
        if (doubt && count++ < MOST_NAMED)
            append_text(&doubts, "%s%s: %.80s %s", doubts ? "; " : "", line->place, line->pattern,
                        doubt);
    }
    if (count > MOST_NAMED)
        append_text(&doubts, "; and %zu more lines", count - MOST_NAMED);
    if (doubts)
        result_settle(run_add(run, SUITE_HARNESS, "expect", NULL), STATUS_SKIP, CAUSE_WARNING,
                      doubts);
    free(doubts);
}

bool can_be_expected(enum status status, const char *cause)
{
    if (status == STATUS_FAIL)
        return !has_name(ALL(CAUSE_REQUIRED, CAUSE_MEMCHECK), cause);
    return status == STATUS_ERROR && has_name(ALL(CAUSE_CRASH, CAUSE_EXIT), cause);
}

void expectations_free(struct expectations *expectations)
{
    FOR_EACH(expectation, expectations->list) {
        free(expectation->pattern);
        free(expectation->reason);
        free(expectation->place);
    }
    free(expectations->list.items);
    *expectations = (struct expectations){0};
}
