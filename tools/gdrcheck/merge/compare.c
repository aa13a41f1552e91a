/* gdrcheck compare: what changed between two runs, or which of many are the odd ones out. */
#include <stdlib.h>

#include "framework/report/escape.h"
#include "tools/gdrcheck/merge/commands.h"
#include "tools/gdrcheck/merge/comparison.h"
#include "tools/gdrcheck/merge/host_list.h"
#include "tools/gdrcheck/merge/lines.h"
#include "tools/gdrcheck/merge/outputs.h"
#include "tools/gdrcheck/merge/words.h"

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
        char *line = change_in_words(change);
        say(TONE_PLAIN, "%s  %s", indent, line);
        free(line);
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
    size_t gone = changes->of_kind[CHANGE_GONE], unproven = changes->of_kind[CHANGE_UNPROVEN];
    char *line =
        format_text("%zu difference%s: %zu new failure%s, %zu %s, %zu missing result%s",
                    changes->count, plural(changes->count), failures, plural(failures), skips,
                    skips == 1 ? "pass became a skip" : "passes became skips", gone, plural(gone));
    if (unproven)
        append_text(&line, ", %zu GPU%s no longer proven", unproven, plural(unproven));
    size_t routes = changes->of_kind[CHANGE_LOST_ROUTE];
    if (routes)
        append_text(&line, ", %zu lost route%s", routes, plural(routes));
    say(failures + skips + gone + unproven + routes ? TONE_BAD : TONE_HEADING, "%s.", line);
    free(line);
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

static void say_no_regression(const struct comparison *comparison)
{
    enum state worst = STATE_PASSED;
    FOR_EACH(member, comparison->cluster->members)
        if (member != comparison->cluster->members.items && member->state < worst)
            worst = member->state;
    say(worst == STATE_PASSED ? TONE_GOOD : TONE_WARNING, "No regression.%s%s",
        worst == STATE_PASSED ? "" : " ", worst == STATE_PASSED ? "" : state_meaning(worst));
}

static bool say_pair(const struct comparison *comparison)
{
    struct judgement judgements[2];
    for (size_t i = 0; i < 2; i++) {
        const struct member *member = &comparison->cluster->members.items[i];
        judgements[i] = judge_group(comparison, &comparison->groups.items[i]);
        say(TONE_HEADING, "%s %s, node %s", i ? "After: " : "Before:", member->path,
            member->saved.run.node);
        say_member("        ", member);
        say_aliases(member);
    }
    struct changes *changes = &judgements[1].changes;
    for (size_t at = 0, count; at < changes->count; at += count) {
        count = changes->of_kind[changes->items[at].kind];
        putchar('\n');
        say_kind("", &changes->items[at], count, comparison->most_lines);
    }
    putchar('\n');
    if (changes->count)
        say_totals(changes);
    else
        say_agreement(comparison->cluster);
    changes_free(changes);

    bool failed = judgements[0].failed || judgements[1].failed;
    if (!comparison->only_regressions_fail)
        return failed;
    if (judgements[0].obstacle)
        say(TONE_BAD, "The first run is no baseline. %s", judgements[0].obstacle);
    else if (judgements[1].obstacle)
        say(TONE_BAD, "The second run cannot pass. %s", judgements[1].obstacle);
    else if (failed)
        say(TONE_BAD, "The second run has a regression.");
    else
        say_no_regression(comparison);
    return failed;
}

static void say_why_incomplete(const struct member *member)
{
    struct result reason = {0};
    for (EACH_RESULT(result, member->results))
        if (result->status == STATUS_ERROR)
            reason = *result;
    if (reason.id)
        say(TONE_PLAIN, "  %s: error (%s) on %s: %s", reason.id,
            reason.cause ? reason.cause : "no cause", member->label,
            reason.message ? reason.message : "no message");
}

static void say_differences(const struct comparison *comparison, const struct group *group,
                            const struct changes *changes)
{
    bool cut = false;
    for (size_t at = 0, count; at < changes->count; at += count) {
        count = changes->of_kind[changes->items[at].kind];
        say_kind("  ", &changes->items[at], count, comparison->most_lines);
        cut |= count > comparison->most_lines;
    }
    if (cut) {
        char *before = shell_word(representative(comparison->groups.items)->path),
             *after = shell_word(representative(group)->path);
        say(TONE_PLAIN, "  In full: gdrcheck compare %s %s", before, after);
        free(after);
        free(before);
    }
}

/* Returns whether the group failed. */
static bool say_group(const struct comparison *comparison, const struct group *group)
{
    const struct member *member = representative(group);
    struct judgement judgement = judge_group(comparison, group);
    char *hosts = host_list(&group->members);
    if (comparison->only_regressions_fail && group == comparison->groups.items)
        say(TONE_HEADING, "Baseline: %s, node %s", member->path, member->saved.run.node);
    else
        say(TONE_HEADING, "Group %td, %zu node%s: %s",
            group - comparison->groups.items + !comparison->only_regressions_fail,
            group->members.count, plural(group->members.count), hosts);
    free(hosts);
    say_member("  ", member);
    if (!member->saved.run.complete)
        say_why_incomplete(member);
    else if (judgement.obstacle)
        say(TONE_BAD, "  %s", judgement.obstacle);
    say_differences(comparison, group, &judgement.changes);
    putchar('\n');
    changes_free(&judgement.changes);
    return judgement.failed;
}

static void say_odd_ones(const struct comparison *comparison, const struct member_list *odd)
{
    size_t total = comparison->cluster->members.count;
    char *hosts = host_list(odd);
    if (comparison->only_regressions_fail) {
        say(TONE_BAD, "%zu of %zu nodes fail%s against the baseline: %s", odd->count, total - 1,
            odd->count == 1 ? "s" : "", hosts);
    } else {
        if (2 * odd->count >= total)
            say(TONE_WARNING, "No group of complete runs has a majority.");
        say(TONE_BAD, "%zu of %zu nodes differ%s from group 1: %s", odd->count, total,
            odd->count == 1 ? "s" : "", hosts);
    }
    free(hosts);
}

static bool say_groups(const struct comparison *comparison)
{
    bool bad_baseline = say_group(comparison, comparison->groups.items);
    struct member_list odd = {0};
    FOR_EACH(group, comparison->groups)
        if (group != comparison->groups.items && say_group(comparison, group))
            FOR_EACH(member, group->members)
                PUSH(odd, *member);
    if (bad_baseline && comparison->only_regressions_fail)
        say(TONE_BAD, "The first run is no baseline, since it is incomplete or empty.");
    else if (odd.count && !bad_baseline)
        say_odd_ones(comparison, &odd);
    else if (comparison->only_regressions_fail)
        say_no_regression(comparison);
    else
        say_agreement(comparison->cluster);
    free(odd.items);
    return bad_baseline || odd.count;
}

bool say_comparison(const struct comparison *comparison)
{
    return comparison->is_pair ? say_pair(comparison) : say_groups(comparison);
}

bool compare_cluster(struct cluster *cluster)
{
    struct comparison comparison = comparison_of(cluster, false);
    bool failed = say_comparison(&comparison);
    groups_free(&comparison.groups);
    return !failed;
}

/* With before/ and after/ of a whole cluster, all but one of the older runs would go unused. */
static void refuse_several_baselines(const struct cluster *cluster)
{
    FOR_EACH(member, cluster->members) {
        const char *node = member->saved.run.node;
        if (member->label != node && node != cluster->members.items->saved.run.node)
            exit_on(format_text("--fail-on regression takes one baseline, the first run, but node "
                                "%s has two runs; compare each node's two runs by themselves",
                                node));
    }
}

/* A report file hands its writer one run, so the writer of JUnit finds these here. */
static struct comparison command_comparison;
static bool command_failed;

static void write_gate(FILE *out, const struct run *unused)
{
    (void)unused;
    command_failed = write_comparison_junit(out, &command_comparison);
}

int compare_command(struct options *options)
{
    if (options->selection.wanted.count < 2)
        exit_on(copy_text("compare needs two or more runs: gdrcheck compare A.json B.json..."));
    if (options->format != FORMAT_TEXT && options->format != FORMAT_JSON)
        exit_on(copy_text("compare prints only text or json; for JUnit use --junit FILE"));
    static struct cluster cluster;
    static struct outputs outputs;
    cluster_load(&cluster, &options->selection);
    if (options->only_regressions_fail)
        refuse_several_baselines(&cluster);
    const char *junit = options->report_paths[FORMAT_JUNIT];
    outputs_add(&outputs, write_gate, junit);

    command_comparison = comparison_of(&cluster, options->only_regressions_fail);
    bool written = outputs_write(&outputs);
    warn_of_large_junit(junit, "compare has no --fold, so give it fewer runs at a time");
    if (options->format == FORMAT_JSON)
        command_failed = write_comparison_json(stdout, &command_comparison);
    else if (!outputs.any_stream)
        command_failed = say_comparison(&command_comparison);
    groups_free(&command_comparison.groups);
    cluster_free(&cluster);
    exit_on(flush_stdout());
    return !written ? EXIT_TROUBLE : command_failed ? EXIT_FAILED : EXIT_SUCCESS;
}
