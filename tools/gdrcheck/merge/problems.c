#include "tools/gdrcheck/merge/problems.h"

#include <stdlib.h>

/* The last line of a node counts all its results that find no room. */
enum { MOST_LINES_OF_NODE = 64 };

static void add_line(struct problems *all, const struct member *member, struct problem line)
{
    line.position = all->count;
    PUSH(line.members, member);
    PUSH(*all, line);
}

static struct problem line_for(const struct result *result, enum state state)
{
    const char *nic = cell_value(&result->cell, "nic");
    const char *device = nic ? nic : cell_value(&result->cell, "gpu");
    /* People drain a node that failed, and these causes show no fault in one. */
    if (state == STATE_FAILED &&
        has_name(ALL("no-answer", CAUSE_CANCELLED, "incomplete", "empty"), result->cause))
        state = STATE_INCOMPLETE;
    /* A cancellation says nothing about a device. */
    return (struct problem){state, .device = same(result->cause, CAUSE_CANCELLED) ? NULL : device,
                            .cause = result->cause ? result->cause : status_name(result->status),
                            .subject = result->id, .message = result->message};
}

/* Results without a device, such as those of the node suite, each have a fault of their own. */
static bool share_a_line(const struct problem *a, const struct problem *b)
{
    return a->device == b->device && a->cause == b->cause &&
           (a->device || same(a->cause, CAUSE_CANCELLED));
}

static void add_results(struct problems *all, const struct member *member, enum state state,
                        bool (*belongs)(const struct result *))
{
    size_t first = all->count;
    for (EACH_RESULT(result, member->results)) {
        if (!belongs(result))
            continue;
        struct problem line = line_for(result, state);
        size_t at = first;
        while (at < all->count && !share_a_line(&all->items[at], &line) &&
               at + 1 < first + MOST_LINES_OF_NODE)
            at++;
        if (at < all->count)
            all->items[at].more++;
        else
            add_line(all, member, line);
    }
}

static void add_unproven_gpus(struct problems *all, const struct member *member)
{
    FOR_EACH(verdict, member->saved.verdicts)
        if (!same(verdict->verdict, PROVEN))
            add_line(all, member,
                     (struct problem){STATE_UNPROVEN, .device = verdict->nic,
                                      .cause = verdict->verdict, .subject = verdict->gpu,
                                      .message = verdict->reason});
}

static int by_text(const struct problem *a, const struct problem *b)
{
    const int orders[] = {
        (int)a->state - (int)b->state,
        order_by_address(a->subject, b->subject),
        order_by_address(a->device, b->device),
        order_by_address(a->cause, b->cause),
        order_by_address(a->message, b->message),
        (a->more > b->more) - (a->more < b->more),
    };
    for (size_t i = 0; i < COUNT(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

static int by_position(const void *left, const void *right)
{
    const struct problem *a = left, *b = right;
    return a->state != b->state ? (int)a->state - (int)b->state
                                : (a->position > b->position) - (a->position < b->position);
}

static int by_text_and_position(const void *left, const void *right)
{
    int order = by_text(left, right);
    return order ? order : by_position(left, right);
}

static void join_equal_lines(struct problems *all)
{
    qsort(all->items, all->count, sizeof *all->items, by_text_and_position);
    struct problem *kept = all->items;
    for (struct problem *line = kept + 1; line < all->items + all->count; line++) {
        if (by_text(kept, line)) {
            *++kept = *line;
            continue;
        }
        PUSH(kept->members, line->members.items[0]);
        free(line->members.items);
    }
    all->count = (size_t)(kept + 1 - all->items);
    qsort(all->items, all->count, sizeof *all->items, by_position);
}

struct problems problems_of(const struct cluster *cluster)
{
    struct problems all = {0};
    FOR_EACH(member, cluster->members) {
        if (has_problems(member)) {
            add_results(&all, member, STATE_FAILED, is_failure);
        } else {
            add_unproven_gpus(&all, member);
            add_results(&all, member, STATE_UNPROVEN, is_unproven_link);
        }
        add_results(&all, member, STATE_WARNING, is_warning);
    }
    if (all.count)
        join_equal_lines(&all);
    return all;
}

void problems_free(struct problems *problems)
{
    FOR_EACH(problem, *problems)
        free(problem->members.items);
    free(problems->items);
}
