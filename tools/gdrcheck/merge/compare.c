/* gdrcheck compare: what changed between two runs, or which of many are the odd ones out. */
#include <stdlib.h>

#include "framework/report/escape.h"
#include "tools/gdrcheck/merge/changes.h"
#include "tools/gdrcheck/merge/commands.h"
#include "tools/gdrcheck/merge/groups.h"
#include "tools/gdrcheck/merge/host_list.h"
#include "tools/gdrcheck/merge/lines.h"
#include "tools/gdrcheck/merge/words.h"

/* A group shows this many differences of each kind. Two runs are compared in full. */
enum { MOST_LINES = 12 };

static void say_member(const char *lead, const struct member *member)
{
    static const enum tone tones[STATE_COUNT] = {[STATE_FAILED] = TONE_BAD,
                                                 [STATE_INCOMPLETE] = TONE_BAD,
                                                 [STATE_SIMULATED] = TONE_WARNING,
                                                 [STATE_UNPROVEN] = TONE_WARNING,
                                                 [STATE_WARNING] = TONE_WARNING};
    char *words = member_in_words(member);
    say(tones[member->state], "%s%s", lead, words);
    free(words);
}

static void say_aliases(const struct member *member)
{
    FOR_EACH(nic, member->saved.nics)
        if (nic->alias != nic->name)
            say(TONE_PLAIN, "        %s stands for the other run's %s", nic->name, nic->alias);
}

static void say_kind(const char *indent, const struct change *first, size_t count, size_t most)
{
    size_t shown = count < most ? count : most;
    say(is_loss(first->kind) ? TONE_BAD : TONE_HEADING, "%s%s (%zu)", indent,
        change_heading(first->kind), count);
    for (const struct change *change = first; change < first + shown; change++) {
        char *subject = change_subject(change);
        char *before = answer_in_words(change->before), *after = answer_in_words(change->after);
        say(TONE_PLAIN, "%s  %s: %s -> %s", indent, subject, before, after);
        free(after);
        free(before);
        free(subject);
        /* A reason is printed once, below the last of the changes that share it. */
        const char *reason = change_reason(change);
        if (reason && (change + 1 == first + shown || reason != change_reason(change + 1)))
            say(TONE_PLAIN, "%s      %s", indent, reason);
    }
    if (shown < count)
        say(TONE_PLAIN, "%s  and %zu more", indent, count - shown);
}

static void say_totals(const struct changes *changes)
{
    size_t failures = changes->of_kind[CHANGE_NEW_FAILURE],
           skips = changes->of_kind[CHANGE_NEW_SKIP];
    size_t gone = changes->of_kind[CHANGE_GONE];
    say(failures + skips + gone ? TONE_BAD : TONE_HEADING,
        "%zu difference%s: %zu new failure%s, %zu %s, %zu missing result%s.", changes->count,
        plural(changes->count), failures, plural(failures), skips,
        skips == 1 ? "pass became a skip" : "passes became skips", gone, plural(gone));
}

static void say_agreement(const struct cluster *cluster)
{
    const struct member *any = cluster->members.items;
    if (any->saved.run.complete)
        say(any->state == STATE_PASSED ? TONE_GOOD : TONE_WARNING, "The %zu runs agree.%s%s",
            cluster->members.count, any->state == STATE_PASSED ? "" : " ",
            any->state == STATE_PASSED ? "" : state_meaning(any->state));
    else
        say(TONE_BAD, "No run is complete, so there is nothing to compare.");
}

static bool compare_two(struct cluster *cluster)
{
    const struct member *pair = cluster->members.items;
    struct facts facts[2];
    for (size_t i = 0; i < 2; i++) {
        say(TONE_HEADING, "%s %s, node %s", i ? "After: " : "Before:", pair[i].path,
            pair[i].saved.run.node);
        say_member("        ", &pair[i]);
        say_aliases(&pair[i]);
        facts[i] = facts_of(&cluster->texts, &pair[i]);
    }
    struct changes changes = changes_between(&facts[0], &facts[1]);
    for (size_t at = 0; at < changes.count; at += changes.of_kind[changes.items[at].kind]) {
        putchar('\n');
        say_kind("", &changes.items[at], changes.of_kind[changes.items[at].kind], SIZE_MAX);
    }
    putchar('\n');
    if (changes.count)
        say_totals(&changes);
    else
        say_agreement(cluster);
    free(changes.items);
    free(facts[0].items);
    free(facts[1].items);
    return !changes.count;
}

/* An incomplete run lacks most facts, and listing those would bury the one that matters. */
static void say_why_incomplete(const struct member *member)
{
    const struct result *reason = NULL;
    FOR_EACH(result, member->saved.run.results)
        if (result->status == STATUS_ERROR)
            reason = result;
    if (reason)
        say(TONE_PLAIN, "  %s: error (%s) on %s: %s", reason->id,
            reason->cause ? reason->cause : "no cause", member->label,
            reason->message ? reason->message : "no message");
}

static void say_differences(const struct group *baseline, const struct group *group)
{
    struct changes changes = changes_between(&baseline->facts, &group->facts);
    bool cut = false;
    for (size_t at = 0, count; at < changes.count; at += count) {
        count = changes.of_kind[changes.items[at].kind];
        say_kind("  ", &changes.items[at], count, MOST_LINES);
        cut |= count > MOST_LINES;
    }
    if (cut) {
        char *before = shell_word(representative(baseline)->path),
             *after = shell_word(representative(group)->path);
        say(TONE_PLAIN, "  In full: gdrcheck compare %s %s", before, after);
        free(after);
        free(before);
    }
    free(changes.items);
}

static void say_odd_ones(const struct groups *groups, size_t total)
{
    struct member_list odd = {0};
    FOR_EACH(group, *groups)
        FOR_EACH(member, group->members)
            if (group != groups->items)
                PUSH(odd, *member);
    char *hosts = host_list(&odd);
    if (2 * odd.count >= total)
        say(TONE_WARNING, "No group of complete runs has a majority.");
    say(TONE_BAD, "%zu of %zu nodes differ%s from group 1: %s", odd.count, total,
        odd.count == 1 ? "s" : "", hosts);
    free(hosts);
    free(odd.items);
}

static bool compare_many(struct cluster *cluster)
{
    struct groups groups = groups_of(cluster);
    FOR_EACH(group, groups) {
        char *hosts = host_list(&group->members);
        say(TONE_HEADING, "Group %td, %zu node%s: %s", group - groups.items + 1,
            group->members.count, plural(group->members.count), hosts);
        free(hosts);
        say_member("  ", representative(group));
        if (!representative(group)->saved.run.complete)
            say_why_incomplete(representative(group));
        else if (group != groups.items)
            say_differences(groups.items, group);
        putchar('\n');
    }
    bool agree = groups.count == 1;
    if (agree || cluster->in_state[STATE_INCOMPLETE] == cluster->members.count)
        say_agreement(cluster);
    else
        say_odd_ones(&groups, cluster->members.count);
    groups_free(&groups);
    return agree;
}

bool compare_cluster(struct cluster *cluster)
{
    bool agree = cluster->members.count == 2 ? compare_two(cluster) : compare_many(cluster);
    /* An incomplete run never agrees, since some of its cases did not run. */
    return agree && !cluster->in_state[STATE_INCOMPLETE];
}

int compare_command(struct options *options)
{
    if (options->selection.wanted.count < 2)
        exit_on(copy_text("compare needs two or more runs: gdrcheck compare A.json B.json..."));
    struct cluster cluster;
    cluster_load(&cluster, &options->selection);
    bool agree = compare_cluster(&cluster);
    cluster_free(&cluster);
    exit_on(flush_stdout());
    return agree ? EXIT_SUCCESS : EXIT_FAILED;
}
