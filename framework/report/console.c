#include "framework/report/console.h"

#include <limits.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>

#include "framework/defects.h"
#include "framework/inventory.h"
#include "framework/report/escape.h"

enum { NAME_WIDTH = 34, LINE_WIDTH = 100 };

#define BOLD "1"
#define GREEN "32"
#define YELLOW "33"
#define RED "1;31"

static const struct look {
    const char *label, *colour, *one, *many;
} looks[STATUS_COUNT] = {
    [STATUS_PASS] = {"ok   ", GREEN, "passed", "passed"},
    [STATUS_SKIP] = {"skip ", YELLOW, "skipped", "skipped"},
    [STATUS_XFAIL] = {"xfail", YELLOW, "expected failure", "expected failures"},
    [STATUS_FAIL] = {"FAIL ", RED, "failed", "failed"},
    [STATUS_ERROR] = {"ERROR", RED, "error", "errors"},
};

static void put_coloured(const struct console *console, const char *colour, const char *text)
{
    if (console->colour)
        fprintf(console->out, "\033[%sm", colour);
    put_escaped(console->out, AS_LINE, text);
    if (console->colour)
        fputs("\033[0m", console->out);
}

static void put_line(const struct console *console, const char *lead, const char *text)
{
    fputs(lead, console->out);
    put_escaped(console->out, AS_LINE, text);
    fputc('\n', console->out);
}

static void put_heading(const struct console *console, const char *text)
{
    fputc('\n', console->out);
    put_coloured(console, BOLD, text);
    fputc('\n', console->out);
}

static void put_simulation(const struct console *console, const struct run *run)
{
    if (!run->simulation)
        return;
    put_coloured(console, YELLOW, "SIMULATED");
    put_line(console, ", so this says nothing about real hardware: ", run->simulation);
}

static void put_node(struct console *console, const struct run *run)
{
    console_clear_progress(console);
    FILE *out = console->out;
    console->begun = true;
    fprintf(out, "gdrcheck %s on ", run->version);
    put_escaped(out, AS_LINE, run->node);
    fprintf(out, ", seed %lu\n", (unsigned long)run->seed);
    put_simulation(console, run);
    FOR_EACH(device, inventory.devices) {
        if (!device->selected || !*device->description)
            continue;
        char *line = format_text("%-8s %s%s%s", device->name, device->pci, *device->pci ? "  " : "",
                                 device->description);
        put_line(console, "  ", line);
        free(line);
    }
    fputc('\n', out);
    fflush(out);
}

static char *counts_in_words(const struct tally *sum, bool with_zeros)
{
    static const enum status order[] = {STATUS_PASS, STATUS_FAIL, STATUS_ERROR, STATUS_XFAIL,
                                        STATUS_SKIP};
    char *words = NULL;
    for (size_t i = 0; i < COUNT(order); i++) {
        size_t count = sum->of[order[i]];
        const struct look *look = &looks[order[i]];
        if (count || (with_zeros && order[i] != STATUS_ERROR && order[i] != STATUS_XFAIL))
            append_text(&words, "%s%zu %s", words ? ", " : "", count,
                        count == 1 ? look->one : look->many);
    }
    return words;
}

static enum status headline_status(const struct tally *sum)
{
    for (enum status status = STATUS_ERROR; status > STATUS_SKIP; status--)
        if (sum->of[status])
            return status;
    return sum->of[STATUS_PASS] ? STATUS_PASS : STATUS_SKIP;
}

static void put_case(struct console *console, const struct result *first, size_t count)
{
    struct tally sum = tally(first, count);
    const struct look *look = &looks[headline_status(&sum)];
    char *name = cell_id(&(struct cell){0}, first->suite, first->name);
    char *counts = counts_in_words(&sum, false);
    console_clear_progress(console);
    put_coloured(console, look->colour, look->label);
    fprintf(console->out, "  %-*s %s\n", NAME_WIDTH, name, counts);
    free(counts);
    free(name);

    for (const struct result *result = first; result < first + count; result++)
        if (result->status == STATUS_PASS && result->message) {
            char *remark = format_text("%s: %s", result->id, result->message);
            put_line(console, "         ", remark);
            free(remark);
        }
}

/* Skips, and cases that a cancelled run never reached, are listed in groups at the end. */
static bool is_grouped(const struct result *result)
{
    return result->status == STATUS_SKIP ||
           (same(result->cause, CAUSE_CANCELLED) && result->seconds == 0);
}

/* Whether the next case has all its results, without going over them again at every call. */
static bool next_case_is_settled(struct console *console, const struct run *run)
{
    const struct result *results = run->results.items;
    while (console->settled < run->results.count && results[console->settled].settled)
        console->settled++;
    if (console->printed == console->settled)
        return false;
    return console->settled == run->results.count ||
           !same(results[console->printed].suite, results[console->settled].suite) ||
           !same(results[console->printed].name, results[console->settled].name);
}

/* A pipe that has room takes PIPE_BUF bytes, so single lines share a write up to half of that. */
static bool can_take(FILE *out, bool one_line)
{
    if (!one_line || __fpending(out) > PIPE_BUF / 2)
        fflush(out);
    return __fpending(out) || has_room(out);
}

static void catch_up(struct console *console, const struct run *run, bool may_block)
{
    if (console->out && !console->begun && (may_block || has_room(console->out)))
        put_node(console, run);
    if (!console->begun)
        return;
    while (next_case_is_settled(console, run)) {
        const struct result *first = &run->results.items[console->printed];
        size_t count = case_length(run, first), grouped = 0;
        if (!may_block && !can_take(console->out, count == 1 && !first->message))
            break;
        for (size_t i = 0; i < count; i++)
            grouped += is_grouped(&first[i]);
        if (grouped < count)
            put_case(console, first, count);
        console->printed += count;
    }
    fflush(console->out);
}

void console_update(struct console *console, const struct run *run)
{
    catch_up(console, run, false);
}

static int by_reason(const void *left, const void *right)
{
    const struct result *a = *(const struct result *const *)left;
    const struct result *b = *(const struct result *const *)right;
    int order = strcmp(a->cause, b->cause);
    if (!order)
        order = strcmp(a->message ? a->message : "", b->message ? b->message : "");
    return order ? order : (a > b) - (a < b);
}

/* Names each case once, since a group can hold hundreds of results. */
static void put_case_names(const struct console *console, const struct result **group, size_t count)
{
    int column = 0;
    for (size_t i = 0; i < count; i++) {
        if (i && same(group[i]->suite, group[i - 1]->suite) &&
            same(group[i]->name, group[i - 1]->name))
            continue;
        if (column + strlen(group[i]->suite) + strlen(group[i]->name) + 2 > LINE_WIDTH) {
            fputc('\n', console->out);
            column = 0;
        }
        column += fprintf(console->out, "%s%s.%s", column ? " " : "      ", group[i]->suite,
                          group[i]->name);
    }
    fputc('\n', console->out);
}

static void put_cause(const struct console *console, const struct result **group, size_t count)
{
    fputs("  ", console->out);
    put_coloured(console, looks[group[0]->status].colour, group[0]->cause);
    fprintf(console->out, " (%zu)\n", count);
    for (size_t start = 0, end = 1; end <= count; end++)
        if (end == count || !same(group[end]->message, group[start]->message)) {
            put_line(console, "    ", group[start]->message);
            put_case_names(console, group + start, end - start);
            start = end;
        }
}

static void put_groups(const struct console *console, const struct run *run, enum status status,
                       const char *heading)
{
    ARRAY(const struct result *) sorted = {0};
    FOR_EACH(result, run->results)
        if (result->status == status && is_grouped(result))
            PUSH(sorted, result);
    if (!sorted.count)
        return;

    qsort(sorted.items, sorted.count, sizeof(const struct result *), by_reason);
    put_heading(console, heading);
    for (size_t start = 0, end = 1; end <= sorted.count; end++)
        if (end == sorted.count || !same(sorted.items[end]->cause, sorted.items[start]->cause)) {
            put_cause(console, sorted.items + start, end - start);
            start = end;
        }
    free(sorted.items);
}

static void put_problem(const struct console *console, const struct result *result,
                        const struct closing_words *words)
{
    fputs("  ", console->out);
    put_coloured(console, looks[result->status].colour, looks[result->status].label);
    put_line(console, " ", result->id);
    if (result->spec)
        put_line(console, "    claim:  ", result->spec->claim);
    put_line(console, "    result: ", result->message);
    if (result->status == STATUS_XFAIL)
        return;
    put_lines(console->out, "    | ", result->output);
    char *command = words->command_for(result, words->context);
    put_line(console, "    repeat: ", command);
    free(command);
}

/* The message, less what differs between repeats of one fault: places, devices and numbers. */
static char *shape_of(const struct result *result)
{
    const char *at = result->message ? result->message : "";
    const char *end = strstr(at, "; the process had last finished");
    char *shape = format_text("%d %s ", (int)result->status, result->cause);
    const char *line = strstr(at, ".c:");
    at = line && line < at + strcspn(at, " ") ? line : at;
    for (size_t length; *at && (!end || at < end); at += length) {
        length = strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789_");
        bool varies = length && strcspn(at, "0123456789") < length;
        for (size_t i = 0; i < result->cell.count; i++)
            varies |= strlen(result->cell.at[i].value) == length &&
                      starts_with(at, result->cell.at[i].value);
        length += !length;
        append_text(&shape, "%.*s", varies ? 1 : (int)length, varies ? "#" : at);
    }
    return shape;
}

static void put_repeats(const struct console *console, const struct result **repeats, size_t count)
{
    enum { MOST_IDS = 8 };
    fprintf(console->out, "    and %zu more like it:\n", count);
    if (count > MOST_IDS)
        put_case_names(console, repeats, count);
    for (size_t i = 0; count <= MOST_IDS && i < count; i++)
        put_line(console, "      ", repeats[i]->id);
}

/* Those with messages of one shape are folded into the first. The reports have each whole. */
static void put_problems(const struct console *console, const struct run *run, enum status best,
                         enum status worst, const char *heading, const struct closing_words *words)
{
    struct problem {
        const struct result *result;
        char *shape;
    };
    ARRAY(struct problem) problems = {0};
    FOR_EACH(result, run->results)
        if (result->status >= best && result->status <= worst && !is_grouped(result) &&
            !result->defect)
            PUSH(problems, (struct problem){result, shape_of(result)});
    if (problems.count)
        put_heading(console, heading);

    FOR_EACH(first, problems) {
        ARRAY(const struct result *) repeats = {0};
        for (struct problem *later = first + 1;
             first->result && later < problems.items + problems.count; later++)
            if (later->result && same(later->shape, first->shape)) {
                PUSH(repeats, later->result);
                later->result = NULL;
            }
        if (first->result)
            put_problem(console, first->result, words);
        if (repeats.count)
            put_repeats(console, repeats.items, repeats.count);
        free(repeats.items);
        free(first->shape);
    }
    free(problems.items);
}

/* Each defect once, where its first result is. */
static void put_defects(const struct console *console, const struct run *run)
{
    ARRAY(const struct known_defect *) listed = {0};
    FOR_EACH(first, run->results) {
        const struct known_defect *defect = first->defect;
        FOR_EACH(earlier, listed)
            defect = *earlier == defect ? NULL : defect;
        if (!defect)
            continue;
        if (!listed.count)
            put_heading(console, "Known defects, which --no-known-defects turns into failures");
        PUSH(listed, defect);

        ARRAY(const struct result *) results = {0};
        FOR_EACH(result, run->results)
            if (result->defect == defect)
                PUSH(results, result);
        char *releases = defect_releases(defect);
        fputs("  ", console->out);
        put_coloured(console, YELLOW, defect->name);
        fprintf(console->out, " (%zu), in %s\n", results.count, releases);
        put_line(console, "    ", defect->what);
        put_line(console, "    Workaround: ", defect->workaround);
        if (defect->reference)
            put_line(console, "    See ", defect->reference);
        put_case_names(console, results.items, results.count);
        free(releases);
        free(results.items);
    }
    free(listed.items);
}

void console_end(struct console *console, const struct run *run, const struct closing_words *words)
{
    catch_up(console, run, true);
    console_clear_progress(console);
    if (!console->out)
        return;
    put_groups(console, run, STATUS_SKIP, "Skipped");
    put_groups(console, run, STATUS_ERROR, "Not run");
    put_defects(console, run);
    put_problems(console, run, STATUS_XFAIL, STATUS_XFAIL, "Expected failures", words);
    put_problems(console, run, STATUS_FAIL, STATUS_ERROR, "Failures", words);

    fputc('\n', console->out);
    put_simulation(console, run);
    put_lines(console->out, "", words->notice);
    struct tally sum = tally(run->results.items, run->results.count);
    char *counts = counts_in_words(&sum, true);
    put_coloured(console, looks[headline_status(&sum)].colour, counts);
    fprintf(console->out, " in %.1f s%s\n", run->seconds,
            run->complete ? "" : "; the run is incomplete");
    free(counts);
}
