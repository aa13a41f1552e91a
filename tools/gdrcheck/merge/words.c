#include "tools/gdrcheck/merge/words.h"

#include <stdlib.h>

static const struct {
    const char *name, *meaning, *verdict;
} states[STATE_COUNT] = {
    [STATE_FAILED] = {"failed", "A case failed or ended in an error.", "failed"},
    [STATE_INCOMPLETE] = {"incomplete", "The node did not answer, or its run did not finish.",
                          "did not finish"},
    [STATE_SIMULATED] = {"simulated", "Nothing failed, but this says nothing about real hardware.",
                         "ran only in simulation"},
    [STATE_UNPROVEN] = {"unproven", "Nothing failed, but not every GPU has a verified transfer.",
                        "left GPU-direct RDMA unproven"},
    [STATE_PASSED] = {"passed", "Nothing failed, and every GPU has a verified transfer.", "passed"},
};

const char *state_name(enum state state)
{
    return states[state].name;
}

const char *state_meaning(enum state state)
{
    return states[state].meaning;
}

const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

char *tally_in_words(const struct tally *sum)
{
    static const struct {
        enum status status;
        const char *one, *many;
    } parts[] = {
        {STATUS_FAIL, "failed", "failed"},
        {STATUS_ERROR, "error", "errors"},
        {STATUS_XFAIL, "expected failure", "expected failures"},
        {STATUS_SKIP, "skipped", "skipped"},
    };
    char *words = format_text("%zu passed", sum->of[STATUS_PASS]);
    for (size_t i = 0; i < COUNT(parts); i++) {
        size_t count = sum->of[parts[i].status];
        if (count)
            append_text(&words, ", %zu %s", count, count == 1 ? parts[i].one : parts[i].many);
    }
    return words;
}

char *member_in_words(const struct member *member)
{
    const struct run *run = &member->saved.run;
    char *counts = tally_in_words(&member->tally);
    char *words = format_text("%s%s%s", run->complete ? "" : "INCOMPLETE, ",
                              run->simulation ? "SIMULATED, " : "", counts);
    free(counts);
    if (member->gpus.count)
        append_text(&words, "; transfers verified for %zu of %zu GPU%s", member->proven_gpus,
                    member->gpus.count, plural(member->gpus.count));
    else
        append_text(&words, "; no GPU was tested");
    return words;
}

char *cluster_verdict(const struct cluster *cluster)
{
    size_t total = cluster->members.count;
    char *words = NULL;
    for (enum state state = 0; state < STATE_COUNT; state++) {
        size_t count = cluster->in_state[state];
        if (count == total)
            return total == 1 ? format_text("The node %s", states[state].verdict)
                              : format_text("All %zu nodes %s", total, states[state].verdict);
        if (count && !words)
            append_text(&words, "%zu of %zu nodes %s", count, total, states[state].verdict);
        else if (count && state != STATE_PASSED)
            append_text(&words, ", %zu %s", count, states[state].verdict);
    }
    return words;
}

char *simulation_notice(const struct cluster *cluster)
{
    size_t count = 0, total = cluster->members.count;
    FOR_EACH(member, cluster->members)
        count += member->saved.run.simulation != NULL;
    if (!count)
        return NULL;
    return format_text("SIMULATED: %zu of %zu run%s. Simulation says nothing about real hardware.",
                       count, total, plural(total));
}
