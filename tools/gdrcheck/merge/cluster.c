#include "tools/gdrcheck/merge/cluster.h"

#include <stdlib.h>
#include <string.h>

#include "tools/gdrcheck/merge/nic_aliases.h"
#include "tools/gdrcheck/options.h"

const char *report_label(const struct member *member, const char *name)
{
    return texts_take(member->results.texts,
                      format_text("%s%s", name, member->saved.run.simulation ? "(simulated)" : ""));
}

bool is_failure(const struct result *result)
{
    return result->status >= STATUS_FAIL;
}

bool is_warning(const struct result *result)
{
    return result->status == STATUS_SKIP && same(result->cause, CAUSE_WARNING);
}

bool is_unproven_link(const struct result *result)
{
    return (result->status == STATUS_SKIP || result->status == STATUS_XFAIL) &&
           same(result->suite, "fabric") && same(result->name, "transfer");
}

bool has_problems(const struct member *member)
{
    return member->tally.of[STATUS_FAIL] || member->tally.of[STATUS_ERROR];
}

static enum state state_of(const struct member *member)
{
    if (!member->saved.run.complete)
        return STATE_INCOMPLETE;
    if (has_problems(member))
        return STATE_FAILED;
    if (member->saved.run.simulation)
        return STATE_SIMULATED;
    if (!member->proven_gpus || member->proven_gpus < member->saved.verdicts.count)
        return STATE_UNPROVEN;
    for (EACH_RESULT(result, member->results))
        if (is_unproven_link(result))
            return STATE_UNPROVEN;
    return member->warnings ? STATE_WARNING : STATE_PASSED;
}

/* False if the name was taken already. */
static bool take_name(struct texts *taken, const char *name)
{
    size_t before = taken->count;
    texts_keep(taken, name);
    return taken->count > before;
}

static int by_node_then_position(const void *left, const void *right)
{
    const struct member *a = *(struct member *const *)left, *b = *(struct member *const *)right;
    int order = strcmp(a->saved.run.node, b->saved.run.node);
    return order ? order : order_by_address(a, b);
}

/* Real names go first, so that the second n1 cannot take the name of a node called n1~2. */
static void give_labels(struct cluster *cluster)
{
    struct texts taken = {0};
    ARRAY(struct member *) duplicates = {0};
    FOR_EACH(member, cluster->members) {
        member->label = member->saved.run.node;
        if (!take_name(&taken, member->label))
            PUSH(duplicates, member);
    }
    if (duplicates.count)
        qsort(duplicates.items, duplicates.count, sizeof *duplicates.items, by_node_then_position);
    for (size_t i = 0, number = 1; i < duplicates.count; i++) {
        struct member *member = duplicates.items[i];
        const char *node = member->saved.run.node;
        if (i && node != duplicates.items[i - 1]->saved.run.node)
            number = 1;
        do
            member->label = texts_take(&cluster->texts, format_text("%s~%zu", node, ++number));
        while (!take_name(&taken, member->label));
    }
    free(duplicates.items);
    texts_free(&taken);
}

void cluster_load(struct cluster *cluster, const struct selection *files)
{
    *cluster = (struct cluster){0};
    bool readable = true;
    FOR_EACH(file, files->wanted) {
        struct member member = {.path = file->pattern};
        char *problem = saved_run_read(&member.saved, &cluster->texts, member.path);
        member.tally = tally(member.saved.run.results.items, member.saved.run.results.count);
        member.results = pack_results(&cluster->texts, &member.saved.run);
        PUSH(cluster->members, member);
        /* Every bad file is named, so that one attempt finds them all. */
        if (problem)
            complain(texts_take(&cluster->texts, format_text("%s: %s", member.path, problem)));
        readable &= !problem;
        free(problem);
    }
    if (!readable) {
        cluster_free(cluster);
        exit(EXIT_TROUBLE);
    }

    FOR_EACH(member, cluster->members) {
        FOR_EACH(verdict, member->saved.verdicts)
            member->proven_gpus += same(verdict->verdict, PROVEN);
        for (EACH_RESULT(result, member->results))
            member->warnings += is_warning(result);
        member->state = state_of(member);
        cluster->in_state[member->state]++;
    }
    give_labels(cluster);
    give_nic_aliases(cluster);
}

void cluster_free(struct cluster *cluster)
{
    FOR_EACH(member, cluster->members) {
        saved_run_free(&member->saved);
        free(member->results.items);
    }
    free(cluster->members.items);
    texts_free(&cluster->texts);
}
