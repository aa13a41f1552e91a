#include "tools/gdrcheck/merge/comparison.h"

enum { MOST_LINES_OF_GROUP = 12 };

struct comparison comparison_of(const struct cluster *cluster, bool only_regressions_fail)
{
    bool is_pair = cluster->members.count == 2;
    return (struct comparison){cluster, only_regressions_fail, is_pair,
                               groups_of(cluster, is_pair || only_regressions_fail),
                               is_pair ? SIZE_MAX : MOST_LINES_OF_GROUP};
}

bool kind_fails(const struct comparison *comparison, enum change_kind kind)
{
    return !comparison->only_regressions_fail || is_loss(kind);
}

static const char *obstacle_for(const struct comparison *comparison, const struct group *group)
{
    const struct run *baseline = &representative(comparison->groups.items)->saved.run;
    const struct run *run = &representative(group)->saved.run;
    if (!run->complete)
        return "The run is incomplete or empty, so some of its cases did not run.";
    if (comparison->only_regressions_fail && baseline->complete &&
        !run->simulation != !baseline->simulation)
        return "A simulated run and a real one say nothing about each other.";
    return NULL;
}

struct judgement judge_group(const struct comparison *comparison, const struct group *group)
{
    const struct member *member = representative(group);
    struct judgement judgement = {.obstacle = obstacle_for(comparison, group)};
    /* An incomplete run lacks most facts, and among many runs those would bury the rest. */
    if (group != comparison->groups.items && (member->saved.run.complete || comparison->is_pair))
        judgement.changes = changes_between(&comparison->groups.baseline, member);
    judgement.failed = judgement.obstacle;
    FOR_EACH(change, judgement.changes)
        judgement.failed |= kind_fails(comparison, change->kind);
    return judgement;
}
