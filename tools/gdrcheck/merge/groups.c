#include "tools/gdrcheck/merge/groups.h"

#include <stdlib.h>

const struct member *representative(const struct group *group)
{
    return group->members.items[0];
}

static int larger_first(size_t a, size_t b)
{
    return (a < b) - (a > b);
}

/* Complete runs come first, then larger groups, then healthier ones. */
static int baseline_first(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    const int orders[] = {
        larger_first(representative(a)->saved.run.complete, representative(b)->saved.run.complete),
        larger_first(a->members.count, b->members.count),
        larger_first(representative(a)->state, representative(b)->state),
        larger_first(representative(a)->tally.of[STATUS_PASS],
                     representative(b)->tally.of[STATUS_PASS]),
    };
    for (size_t i = 0; i < COUNT(orders); i++)
        if (orders[i])
            return orders[i];
    return order_by_address(representative(a), representative(b));
}

static struct group *group_for(struct groups *groups, struct facts facts)
{
    FOR_EACH(group, *groups)
        if (facts_agree(&group->facts, &facts)) {
            free(facts.items);
            return group;
        }
    PUSH(*groups, (struct group){.facts = facts});
    return &groups->items[groups->count - 1];
}

struct groups groups_of(struct cluster *cluster)
{
    struct groups groups = {0};
    FOR_EACH(member, cluster->members) {
        struct group *group = group_for(&groups, facts_of(&cluster->texts, member));
        PUSH(group->members, member);
    }
    if (groups.count)
        qsort(groups.items, groups.count, sizeof *groups.items, baseline_first);
    return groups;
}

void groups_free(struct groups *groups)
{
    FOR_EACH(group, *groups) {
        free(group->members.items);
        free(group->facts.items);
    }
    free(groups->items);
}
