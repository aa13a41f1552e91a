#include "tools/gdrcheck/merge/changes.h"

#include <stdlib.h>
#include <string.h>

#include "fixtures/libraries/judge.h"
#include "framework/registry.h"

static const struct {
    const char *name, *heading;
    bool is_loss;
} kinds[CHANGE_KIND_COUNT] = {
    [CHANGE_PROPERTY] = {"property", "Versions and properties", false},
    [CHANGE_NEW_FAILURE] = {"new_failure", "New failures", true},
    [CHANGE_NEW_SKIP] = {"new_skip", "Passes that became skips", true},
    [CHANGE_GONE] = {"missing", "Results that are missing", true},
    [CHANGE_UNPROVEN] = {"unproven", "GPUs that are no longer proven", true},
    [CHANGE_LOST_ROUTE] = {"lost_route", "Routes that are lost", true},
    [CHANGE_NEW_PASS] = {"new_pass", "New passes", false},
    [CHANGE_STATUS] = {"status", "Other statuses and causes", false},
    [CHANGE_ADDED] = {"added", "Added results", false},
    [CHANGE_OBSERVED] = {"observed", "Observed values", false},
};

const char *change_name(enum change_kind kind)
{
    return kinds[kind].name;
}

const char *change_heading(enum change_kind kind)
{
    return kinds[kind].heading;
}

bool is_loss(enum change_kind kind)
{
    return kinds[kind].is_loss;
}

static const struct fact *either(const struct change *change)
{
    return change->after ? change->after : change->before;
}

static enum change_kind kind_of_status(const struct fact *before, const struct fact *after)
{
    if (!after)
        return CHANGE_GONE;
    enum status was = before ? before->status : STATUS_SKIP, is = after->status;
    if ((is >= STATUS_FAIL && was < STATUS_FAIL) || (is == STATUS_XFAIL && was == STATUS_PASS))
        return CHANGE_NEW_FAILURE;
    if (!before)
        return CHANGE_ADDED;
    if (was == STATUS_PASS && is == STATUS_SKIP)
        return CHANGE_NEW_SKIP;
    return is == STATUS_PASS && was != STATUS_PASS ? CHANGE_NEW_PASS : CHANGE_STATUS;
}

/* A result passes while any route works, and a library's passes if it has to stage. */
static enum change_kind kind_of_observation(const struct fact *before)
{
    bool worked = before && (same(before->value, "works") ||
                             (same(before->key, "path") && same(before->value, PATH_DIRECT)));
    return worked ? CHANGE_LOST_ROUTE : CHANGE_OBSERVED;
}

/* "gdr.write" for gdr.write[rocm0,mlx5_0,dmabuf], as a kept text. */
static const char *case_of(struct texts *texts, const struct fact *fact)
{
    return texts_take(texts, format_text("%.*s", (int)strcspn(fact->name, "["), fact->name));
}

/*
 * Two kinds of result go when things get better: an error of the harness or of discovery, and the
 * skip that stood for a case whose devices were absent.
 */
static void excuse_missing_results(struct changes *changes)
{
    struct texts cases = {0};
    FOR_EACH(change, *changes)
        if (!change->before && change->after->kind == FACT_STATUS)
            case_of(&cases, change->after);
    size_t cases_with_new_results = cases.count;
    FOR_EACH(change, *changes) {
        const struct fact *gone = change->before;
        if (change->kind != CHANGE_GONE || gone->status == STATUS_PASS)
            continue;
        if (starts_with(gone->name, SUITE_HARNESS ".") ||
            starts_with(gone->name, SUITE_DISCOVERY ".") ||
            text_number(case_of(&cases, gone)) <= cases_with_new_results)
            change->kind = CHANGE_STATUS;
    }
    texts_free(&cases);
}

static int by_showing_order(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    if (a->kind != b->kind)
        return (int)a->kind - (int)b->kind;
    if (!a->after != !b->after)
        return a->after ? -1 : 1;
    return (int)either(a)->position - (int)either(b)->position;
}

struct changes changes_between(const struct facts *before, const struct member *member)
{
    struct changes changes = {.after = facts_of(member)};
    const struct facts *after = &changes.after;
    const char *changed_result = NULL;
    for (size_t i = 0, j = 0; i < before->count || j < after->count;) {
        int order = i == before->count  ? 1
                    : j == after->count ? -1
                                        : fact_order(&before->items[i], &after->items[j]);
        struct change change = {CHANGE_PROPERTY, order <= 0 ? &before->items[i++] : NULL,
                                order >= 0 ? &after->items[j++] : NULL};
        const struct fact *fact = order < 0 ? &before->items[i - 1] : &after->items[j - 1];
        if (!order && same_answer(change.before, change.after))
            continue;
        /* Observations that came or went with a change of status are not listed again. */
        if (order && fact->kind == FACT_OBSERVED && fact->name == changed_result)
            continue;
        /* The number of proven GPUs shows one that was gained. */
        if (fact->kind == FACT_PROVEN_GPU && change.after)
            continue;
        if (fact->kind == FACT_PROVEN_GPU)
            change.kind = CHANGE_UNPROVEN;
        if (fact->kind == FACT_OBSERVED)
            change.kind = kind_of_observation(change.before);
        if (fact->kind == FACT_STATUS) {
            change.kind = kind_of_status(change.before, change.after);
            changed_result = fact->name;
        }
        PUSH(changes, change);
    }
    excuse_missing_results(&changes);
    FOR_EACH(change, changes)
        changes.of_kind[change->kind]++;
    if (changes.count)
        qsort(changes.items, changes.count, sizeof *changes.items, by_showing_order);
    return changes;
}

void changes_free(struct changes *changes)
{
    free(changes->items);
    free(changes->after.items);
}

char *change_subject(const struct change *change)
{
    const struct fact *fact = either(change);
    return fact->key ? format_text("%s %s", fact->own_name, fact->key) : copy_text(fact->own_name);
}

char *answer_in_words(const struct fact *fact)
{
    if (!fact)
        return copy_text("(none)");
    return fact->cause ? format_text("%s (%s)", fact->value, fact->cause) : copy_text(fact->value);
}

char *change_in_words(const struct change *change)
{
    char *words = change_subject(change);
    char *before = answer_in_words(change->before), *after = answer_in_words(change->after);
    append_text(&words, ": %s -> %s", before, after);
    free(after);
    free(before);
    return words;
}

const char *change_reason(const struct change *change)
{
    const struct fact *after = change->after;
    return after && after->kind == FACT_STATUS && after->status != STATUS_PASS ? after->message
                                                                               : NULL;
}
