/* gdrcheck report: the runs of many nodes as one JUnit file, TAP file or page. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "framework/report/file.h"
#include "tools/gdrcheck/merge/commands.h"
#include "tools/gdrcheck/merge/page/page.h"
#include "tools/gdrcheck/merge/summary.h"

/* A report file hands its writer one run, so the writers of many find them here. */
static struct cluster *cluster;
static bool no_labels;

static void write_merged(FILE *out, void (*write)(FILE *, const struct node_report *, size_t))
{
    ARRAY(struct node_report) nodes = {0};
    struct texts labels = {0};
    FOR_EACH(member, cluster->members) {
        const struct saved_run *saved = &member->saved;
        /* The label says "simulated", since most readers of JUnit drop properties. */
        const char *label =
            texts_take(&labels, format_text("%s%s", member->label,
                                            saved->run.simulation ? "(simulated)" : ""));
        PUSH(nodes, (struct node_report){no_labels ? NULL : label, &saved->run,
                                         saved->properties.items, saved->properties.count});
    }
    write(out, nodes.items, nodes.count);
    texts_free(&labels);
    free(nodes.items);
}

static void write_all_as_junit(FILE *out, const struct run *unused)
{
    (void)unused;
    write_merged(out, write_merged_junit);
}

static void write_all_as_tap(FILE *out, const struct run *unused)
{
    (void)unused;
    write_merged(out, write_merged_tap);
}

static void write_all_as_page(FILE *out, const struct run *unused)
{
    (void)unused;
    write_html_page(out, cluster);
}

/*
 * Goes by the file's content, which covers every name of an input, and the run that `--html *.json`
 * would take. No report starts as JSON does, so a damaged run or a newer format is spared too.
 */
static bool holds_a_run(const char *path)
{
    struct stat status;
    char start[256] = "";
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    fclose(file);
    const char *first = after_blanks(start);
    return first[strspn(first, " \t\r\n")] == '{';
}

struct reports {
    struct report_file files[3];
    size_t count;
};

static void prepare(struct reports *reports, report_writer *writer, const char *path)
{
    if (!path)
        return;
    if (holds_a_run(path))
        exit_on(format_text("%s holds a run, which a report would overwrite", path));
    /* There is no one node for %h to name, so the path is taken as it is. */
    char *pattern = copy_text("");
    for (const char *at = path; *at; at++)
        append_text(&pattern, "%s%c", *at == '%' ? "%" : "", *at);
    struct report_file *file = &reports->files[reports->count++];
    char *problem = report_file_prepare(file, writer, pattern, "");
    free(pattern);
    exit_on(problem);
    for (const struct report_file *other = reports->files; other < file; other++)
        if (same(other->target, file->target))
            exit_on(format_text("two reports would both be written to %s", path));
}

int report_cluster(struct cluster *loaded, const struct options *options, bool *only_files)
{
    cluster = loaded;
    no_labels = options->no_labels;
    struct reports reports = {0};
    prepare(&reports, write_all_as_junit, options->report_paths[FORMAT_JUNIT]);
    prepare(&reports, write_all_as_tap, options->report_paths[FORMAT_TAP]);
    prepare(&reports, write_all_as_page, options->html_path);

    int status = EXIT_SUCCESS;
    FOR_EACH(member, cluster->members)
        if (has_problems(member))
            status = EXIT_FAILED;
    *only_files = true;
    for (struct report_file *file = reports.files; file < reports.files + reports.count; file++) {
        char *problem = report_file_write(file, NULL);
        if (problem) {
            complain(problem);
            status = EXIT_TROUBLE;
        }
        free(problem);
        *only_files &= file->target != NULL;
        report_file_free(file);
    }
    return status;
}

int report_command(struct options *options)
{
    if (!options->selection.wanted.count)
        exit_on(
            copy_text("report needs one or more runs: gdrcheck report RUN.json... --html FILE"));
    if (options->no_labels && options->selection.wanted.count > 1)
        exit_on(copy_text("--no-labels takes one run, since the names of several would collide"));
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
