#include "tools/gdrcheck/merge/changes.h"

#include <stdlib.h>

static const struct {
    const char *heading;
    bool is_loss;
} kinds[CHANGE_KIND_COUNT] = {
    [CHANGE_PROPERTY] = {"Versions and properties", false},
    [CHANGE_NEW_FAILURE] = {"New failures", true},
    [CHANGE_NEW_SKIP] = {"Passes that became skips", true},
    [CHANGE_GONE] = {"Results that are missing", true},
    [CHANGE_NEW_PASS] = {"New passes", false},
    [CHANGE_STATUS] = {"Other statuses and causes", false},
    [CHANGE_ADDED] = {"Added results", false},
    [CHANGE_OBSERVED] = {"Observed values", false},
};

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
    enum status was = before ? before->result->status : STATUS_SKIP, is = after->result->status;
    if ((is >= STATUS_FAIL && was < STATUS_FAIL) || (is == STATUS_XFAIL && was == STATUS_PASS))
        return CHANGE_NEW_FAILURE;
    if (!before)
        return CHANGE_ADDED;
    if (was == STATUS_PASS && is == STATUS_SKIP)
        return CHANGE_NEW_SKIP;
    return is == STATUS_PASS && was != STATUS_PASS ? CHANGE_NEW_PASS : CHANGE_STATUS;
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

struct changes changes_between(const struct facts *before, const struct facts *after)
{
    struct changes changes = {0};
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
        if (fact->kind == FACT_OBSERVED)
            change.kind = CHANGE_OBSERVED;
        if (fact->kind == FACT_STATUS) {
            change.kind = kind_of_status(change.before, change.after);
            changed_result = fact->name;
        }
        PUSH(changes, change);
        changes.of_kind[change.kind]++;
    }
    if (changes.count)
        qsort(changes.items, changes.count, sizeof *changes.items, by_showing_order);
    return changes;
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

const char *change_reason(const struct change *change)
{
    const struct fact *after = change->after;
    return after && after->kind == FACT_STATUS && after->result->status != STATUS_PASS
               ? after->result->message
               : NULL;
}
