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

/* Facts take more memory than results, so only those of one member are kept at a time. */
struct known_facts {
    const struct member *member;
    struct facts facts;
};

static bool belongs_to(const struct group *group, const struct facts *facts,
                       struct known_facts *known)
{
    if (group->digest != facts->digest)
        return false;
    if (known->member != representative(group)) {
        free(known->facts.items);
        *known = (struct known_facts){representative(group), facts_of(representative(group))};
    }
    return facts_agree(&known->facts, facts);
}

struct groups groups_of(const struct cluster *cluster, bool first_is_baseline)
{
    struct groups groups = {0};
    struct known_facts known = {0};
    size_t fixed = first_is_baseline;
    FOR_EACH(member, cluster->members) {
        struct facts facts = facts_of(member);
        size_t at = groups.count ? fixed : 0;
        while (at < groups.count && !belongs_to(&groups.items[at], &facts, &known))
            at++;
        if (at == groups.count)
            PUSH(groups, (struct group){.digest = facts.digest});
        PUSH(groups.items[at].members, member);
        free(facts.items);
    }
    free(known.facts.items);
    if (groups.count) {
        qsort(groups.items + fixed, groups.count - fixed, sizeof *groups.items, baseline_first);
        groups.baseline = facts_of(representative(groups.items));
    }
    return groups;
}

void groups_free(struct groups *groups)
{
    FOR_EACH(group, *groups)
        free(group->members.items);
    free(groups->items);
    free(groups->baseline.items);
}
