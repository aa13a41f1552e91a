#include "tools/gdrcheck/merge/groups.h"

#include <stdlib.h>

const struct member *speaker(const struct group *group)
{
    return group->members.items[0];
}

static int larger_first(size_t a, size_t b)
{
    return (a < b) - (a > b);
}

/* Dead nodes are never the norm, however many they are. Of equal groups, the healthier is. */
static int by_weight(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    const int orders[] = {
        larger_first(speaker(a)->saved.run.complete, speaker(b)->saved.run.complete),
        larger_first(a->members.count, b->members.count),
        larger_first(speaker(a)->state, speaker(b)->state),
        larger_first(speaker(a)->tally.of[STATUS_PASS], speaker(b)->tally.of[STATUS_PASS]),
    };
    for (size_t i = 0; i < COUNT(orders); i++)
        if (orders[i])
            return orders[i];
    return order_by_address(speaker(a), speaker(b));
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
        qsort(groups.items, groups.count, sizeof *groups.items, by_weight);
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
