/* gdrcheck report: the runs of many nodes as one JUnit file, TAP file or page. */
#include <stdlib.h>

#include "tools/gdrcheck/merge/commands.h"
#include "tools/gdrcheck/merge/fold.h"
#include "tools/gdrcheck/merge/outputs.h"
#include "tools/gdrcheck/merge/page/page.h"
#include "tools/gdrcheck/merge/summary.h"

/* A report file hands its writer one run, so the writers of many find them here. */
static struct cluster *cluster;
static bool no_labels, fold;

/* Unpacks the member into `run`. The caller frees the items of its results. */
static struct node_report report_of(const struct member *member, struct run *run,
                                    bool only_failures)
{
    const struct saved_run *saved = &member->saved;
    *run = saved->run;
    for (EACH_RESULT(result, member->results))
        if (!only_failures || is_failure(result))
            PUSH(run->results, *result);
    return (struct node_report){no_labels ? NULL : report_label(member, member->label), run,
                                saved->properties.items, saved->properties.count};
}

static void write_all_as_junit(FILE *out, const struct run *unused)
{
    (void)unused;
    struct junit junit = junit_begin(out);
    FOR_EACH(member, cluster->members) {
        struct run run;
        struct node_report node = report_of(member, &run, fold);
        junit_add(&junit, &node);
        free(run.results.items);
    }
    if (fold)
        add_folded_results(&junit, cluster);
    junit_end(&junit);
}

static void write_all_as_tap(FILE *out, const struct run *unused)
{
    (void)unused;
    size_t total = 0;
    FOR_EACH(member, cluster->members)
        total += member->results.count;
    struct tap tap = tap_begin(out, total);
    FOR_EACH(member, cluster->members) {
        struct run run;
        struct node_report node = report_of(member, &run, false);
        tap_add(&tap, &node);
        free(run.results.items);
    }
}

static void write_all_as_page(FILE *out, const struct run *unused)
{
    (void)unused;
    write_html_page(out, cluster);
}

int report_cluster(struct cluster *loaded, const struct options *options, bool *only_files)
{
    cluster = loaded;
    no_labels = options->no_labels;
    fold = options->fold;
    const char *junit = options->report_paths[FORMAT_JUNIT];
    struct outputs outputs = {0};
    outputs_add(&outputs, write_all_as_junit, junit);
    outputs_add(&outputs, write_all_as_tap, options->report_paths[FORMAT_TAP]);
    outputs_add(&outputs, write_all_as_page, options->html_path);
    *only_files = !outputs.any_stream;
    if (!outputs_write(&outputs))
        return EXIT_TROUBLE;
    warn_of_large_junit(junit, fold ? "--fold keeps every failure, so merge fewer runs at a time"
                                    : "--fold makes it smaller");
    FOR_EACH(member, cluster->members)
        if (has_problems(member))
            return EXIT_FAILED;
    return EXIT_SUCCESS;
}

int report_command(struct options *options)
{
    if (!options->selection.wanted.count)
        exit_on(
            copy_text("report needs one or more runs: gdrcheck report RUN.json... --html FILE"));
    if (options->no_labels && options->selection.wanted.count > 1)
        exit_on(copy_text("--no-labels takes one run, since the names of several would collide"));
    if (options->fold && !options->report_paths[FORMAT_JUNIT])
        exit_on(copy_text("--fold shortens JUnit, so it needs --junit FILE"));
    static struct cluster loaded;
    cluster_load(&loaded, &options->selection);
    bool only_files;
    int status = report_cluster(&loaded, options, &only_files);
    /* Otherwise standard output may be carrying a report. */
    if (only_files)
        say_summary(&loaded);
    cluster_free(&loaded);
    exit_on(flush_stdout());
    return status;
}
