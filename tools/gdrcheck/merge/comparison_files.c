/* A comparison as JSON and as JUnit. docs/comparing.md describes both. */
#include <stdlib.h>

#include "framework/report/by_node.h"
#include "framework/report/escape.h"
#include "tools/gdrcheck/merge/comparison.h"
#include "tools/gdrcheck/merge/host_list.h"

static void put_flag(FILE *out, const char *key, bool value)
{
    fprintf(out, ", \"%s\": %s", key, value ? "true" : "false");
}

static void put_change(FILE *out, const struct change *change)
{
    char *subject = change_subject(change);
    put_member(out, "{", "kind", change_name(change->kind));
    put_flag(out, "regression", is_loss(change->kind));
    put_member(out, ", ", "subject", subject);
    put_member(out, ", ", "before", change->before ? change->before->value : NULL);
    put_member(out, ", ", "after", change->after ? change->after->value : NULL);
    put_member(out, ", ", "cause", change->after ? change->after->cause : NULL);
    put_member(out, ", ", "message", change_reason(change));
    fputc('}', out);
    free(subject);
}

static void put_group(FILE *out, const struct group *group, const struct judgement *judgement)
{
    fputs("{\"runs\": [", out);
    FOR_EACH(member, group->members) {
        put_member(out, member == group->members.items ? "{" : ", {", "node",
                   (*member)->saved.run.node);
        put_member(out, ", ", "file", (*member)->path);
        fputc('}', out);
    }
    fputc(']', out);
    put_flag(out, "complete", representative(group)->saved.run.complete);
    put_flag(out, "simulated", representative(group)->saved.run.simulation);
    put_flag(out, "failed", judgement->failed);
    put_member(out, ", ", "problem", judgement->obstacle);
    fputs(", \"differences\": [", out);
    FOR_EACH(change, judgement->changes) {
        fputs(change == judgement->changes.items ? "\n      " : ",\n      ", out);
        put_change(out, change);
    }
    fputs("]}", out);
}

bool write_comparison_json(FILE *out, const struct comparison *comparison)
{
    bool failed = false;
    fprintf(out, "{\n  \"format\": %d", JSON_FORMAT);
    put_member(out, ",\n  ", "fail_on",
               comparison->only_regressions_fail ? "regression" : "difference");
    fputs(",\n  \"groups\": [", out);
    FOR_EACH(group, comparison->groups) {
        struct judgement judgement = judge_group(comparison, group);
        fputs(group == comparison->groups.items ? "\n    " : ",\n    ", out);
        put_group(out, group, &judgement);
        failed |= judgement.failed;
        changes_free(&judgement.changes);
    }
    fprintf(out, "\n  ],\n  \"failed\": %s\n}\n", failed ? "true" : "false");
    return failed;
}

/* The message has the first change, and the output lists them. */
static void fail_with_changes(struct result *result, const struct comparison *comparison,
                              const char *hosts, const struct change *first, size_t count)
{
    char *line = change_in_words(first);
    result_settle(result, STATUS_FAIL, is_loss(first->kind) ? "regression" : "difference", NULL);
    result->message =
        format_text("%s (%zu) on %s: %s", change_heading(first->kind), count, hosts, line);
    free(line);
    size_t size;
    FILE *out = open_memstream(&result->output, &size);
    if (!out)
        return;
    for (size_t i = 0; i < count && i < comparison->most_lines; i++) {
        const char *reason = change_reason(&first[i]);
        line = change_in_words(&first[i]);
        fprintf(out, "%s%s%s\n", line, reason ? ": " : "", reason ? reason : "");
        free(line);
    }
    if (count > comparison->most_lines)
        fprintf(out, "and %zu more\n", count - comparison->most_lines);
    fclose(out);
}

/* A test case for the run itself, and one for each kind of change that would fail. */
static void add_cases(struct run *run, const struct comparison *comparison,
                      const struct group *group, const struct judgement *judgement)
{
    char *hosts = comparison->is_pair ? copy_text(run->node) : host_list(&group->members);
    struct result *result = run_add(run, "compare", "comparable", NULL);
    if (judgement->obstacle) {
        result_settle(result, STATUS_FAIL, "not-comparable", NULL);
        result->message = format_text("%s: %s", hosts, judgement->obstacle);
    }
    const struct change *first = judgement->changes.items;
    for (enum change_kind kind = 0; group != comparison->groups.items && kind < CHANGE_KIND_COUNT;
         kind++) {
        size_t count = judgement->changes.of_kind[kind];
        /* Beside an obstacle, the absence of a change is no pass. */
        if (kind_fails(comparison, kind) && (count || !judgement->obstacle)) {
            result = run_add(run, "compare", change_name(kind), NULL);
            if (count)
                fail_with_changes(result, comparison, hosts, first, count);
        }
        if (count)
            first += count;
    }
    free(hosts);
}

bool write_comparison_junit(FILE *out, const struct comparison *comparison)
{
    bool failed = false;
    struct junit junit = junit_begin(out);
    FOR_EACH(group, comparison->groups) {
        const struct member *member = representative(group);
        struct judgement judgement = judge_group(comparison, group);
        struct run run = member->saved.run;
        add_cases(&run, comparison, group, &judgement);
        const char *role = group == comparison->groups.items ? "before" : "after";
        const char *label = report_label(member, comparison->is_pair ? role : member->label);
        junit_add(&junit, &(struct node_report){.label = label, .run = &run});
        failed |= judgement.failed;
        run_free(&run);
        changes_free(&judgement.changes);
    }
    junit_end(&junit);
    return failed;
}
