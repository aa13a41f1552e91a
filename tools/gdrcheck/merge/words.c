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
    [STATE_WARNING] = {"warning", "Every GPU has a verified transfer, but a check gave a warning.",
                       NULL},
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
    if (member->saved.verdicts.count)
        append_text(&words, "; transfers verified for %zu of %zu GPU%s", member->proven_gpus,
                    member->saved.verdicts.count, plural(member->saved.verdicts.count));
    else
        append_text(&words, "; no GPU was tested");
    if (member->warnings)
        append_text(&words, "; %zu warning%s", member->warnings, plural(member->warnings));
    return words;
}

/* "The node", "All 8 nodes" or "2 of 8 nodes"; after an earlier clause, only the number. */
static void append_subject(char **words, const char *separator, size_t count, size_t total)
{
    if (*words && total == 1)
        append_text(words, " and");
    else if (*words)
        append_text(words, "%s %zu", separator, count);
    else if (total == 1)
        append_text(words, "The node");
    else if (count == total)
        append_text(words, "All %zu nodes", total);
    else
        append_text(words, "%zu of %zu nodes", count, total);
}

/* Counts the nodes of every state, since a failure does not make a warning go away. */
static void append_warnings(char **words, const struct cluster *cluster)
{
    enum { MOST_NAMED = 3 };
    const char *names[MOST_NAMED + 2] = {0};
    size_t nodes = 0, named = 0;
    FOR_EACH(member, cluster->members) {
        nodes += member->warnings > 0;
        for (EACH_RESULT(result, member->results))
            if (named <= MOST_NAMED && is_warning(result) && !has_name(names, result->id))
                names[named++] = result->id;
    }
    if (!nodes)
        return;
    append_subject(words, ";", nodes, cluster->members.count);
    append_text(words, " %s warnings (", nodes == 1 ? "has" : "have");
    for (size_t i = 0; i < named; i++)
        append_text(words, "%s%s", i ? ", " : "", i < MOST_NAMED ? names[i] : "...");
    append_text(words, ")");
}

char *cluster_verdict(const struct cluster *cluster)
{
    size_t total = cluster->members.count;
    char *words = NULL;
    for (enum state state = 0; state < STATE_COUNT; state++) {
        size_t count = cluster->in_state[state];
        if (!count || state == STATE_WARNING || (state == STATE_PASSED && count < total))
            continue;
        append_subject(&words, ",", count, total);
        append_text(&words, " %s", states[state].verdict);
    }
    append_warnings(&words, cluster);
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

char *rails_notice(const struct cluster *cluster)
{
    FOR_EACH(member, cluster->members)
        for (EACH_RESULT(result, member->results))
            if (result->status == STATUS_PASS && result->message &&
                same(result->id, "fabric.rails") &&
                has_name(ALL("same-rail", "some"), observed_value(result, "reach")))
                return format_text("fabric.rails: %s", result->message);
    return NULL;
}
