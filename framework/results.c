#include "framework/results.h"

#include <stdlib.h>
#include <string.h>

/* Even when every byte is escaped, a report stays under GitLab's limit of 30 MB. */
#define RUN_OUTPUT_LIMIT (4 * MIB)

struct result *run_add(struct run *run, const char *suite, const char *name,
                       const struct cell *cell)
{
    struct result result = {.suite = suite, .name = name};
    if (cell)
        result.cell = *cell;
    result.id = cell_id(&result.cell, suite, name);
    PUSH(run->results, result);
    return &run->results.items[run->results.count - 1];
}

static void forget_observations(struct result *result)
{
    FOR_EACH(observation, result->observed) {
        free(observation->key);
        free(observation->value);
    }
    result->observed.count = 0;
}

void result_free(struct result *result)
{
    forget_observations(result);
    free(result->observed.items);
    free(result->id);
    free(result->cause);
    free(result->message);
    free(result->output);
}

void run_free(struct run *run)
{
    FOR_EACH(result, run->results)
        result_free(result);
    free(run->results.items);
    *run = (struct run){0};
}

static void replace(char **field, const char *text)
{
    char *copy = text && *text ? copy_text(text) : NULL;
    free(*field);
    *field = copy;
}

void result_settle(struct result *result, enum status status, const char *cause,
                   const char *message)
{
    result->settled = true;
    result->status = status;
    replace(&result->cause, cause);
    replace(&result->message, message);
}

static bool is_integer(const char *text)
{
    text += *text == '-';
    return *text && !text[strspn(text, "0123456789")] && (*text != '0' || !text[1]);
}

static struct observation *observation_for(struct result *result, const char *key)
{
    FOR_EACH(observation, result->observed)
        if (same(observation->key, key))
            return observation;
    PUSH(result->observed, (struct observation){.key = copy_text(key)});
    return &result->observed.items[result->observed.count - 1];
}

void result_observe(struct result *result, const struct record *record)
{
    struct note note;
    forget_observations(result);
    for (size_t position = 0; record && record_next_note(record, &position, &note);) {
        if ((note.kind != NOTE_NUMBER && note.kind != NOTE_TEXT) || !is_word(note.field[0]))
            continue;
        struct observation *observation = observation_for(result, note.field[0]);
        free(observation->value);
        observation->value = copy_text(note.field[1]);
        observation->is_number = note.kind == NOTE_NUMBER && is_integer(note.field[1]);
    }
}

void result_note(struct result *result, const char *key, const char *text)
{
    struct observation *observation = observation_for(result, key);
    free(observation->value);
    observation->value = copy_text(text);
    observation->is_number = false;
}

const char *observed_value(const struct result *result, const char *key)
{
    FOR_EACH(observation, result->observed)
        if (same(observation->key, key))
            return observation->value;
    return NULL;
}

bool is_measurement(const struct observation *observation)
{
    return has_name(ALL("_mbit", "_us", "_ns"), strrchr(observation->key, '_'));
}

bool result_observed(const struct result *result, const char *key, const char *value)
{
    return same(observed_value(result, key), value);
}

void result_keep_output(struct run *run, struct result *result, char *output)
{
    if (output && (run->output_bytes += strlen(output)) > RUN_OUTPUT_LIMIT)
        replace(&output, "[output dropped: this run has kept 4 MiB already]\n");
    free(result->output);
    result->output = output;
}

const char *status_name(enum status status)
{
    static const char *const names[STATUS_COUNT] = {
        [STATUS_PASS] = "pass", [STATUS_SKIP] = "skip",   [STATUS_XFAIL] = "xfail",
        [STATUS_FAIL] = "fail", [STATUS_ERROR] = "error",
    };
    return names[status];
}

struct tally tally(const struct result *first, size_t count)
{
    struct tally sum = {.total = count};
    for (size_t i = 0; i < count; i++) {
        sum.of[first[i].status]++;
        sum.seconds += first[i].seconds;
    }
    return sum;
}

static size_t group_length(const struct run *run, const struct result *first, bool by_case)
{
    const struct result *next = first, *end = run->results.items + run->results.count;
    while (next < end && same(next->suite, first->suite) &&
           (!by_case || same(next->name, first->name)))
        next++;
    return (size_t)(next - first);
}

size_t suite_length(const struct run *run, const struct result *first)
{
    return group_length(run, first, false);
}

size_t case_length(const struct run *run, const struct result *first)
{
    return group_length(run, first, true);
}
