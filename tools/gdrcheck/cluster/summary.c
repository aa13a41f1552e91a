#include "tools/gdrcheck/cluster/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "framework/supervisor/stop.h"
#include "tools/gdrcheck/merge/commands.h"
#include "tools/gdrcheck/merge/lines.h"
#include "tools/gdrcheck/merge/summary.h"
#include "tools/gdrcheck/merge/words.h"

static int write_reports(struct cluster *cluster, const char *folder, bool fold)
{
    char *junit = format_text("%s/gdrcheck.xml", folder),
         *tap = format_text("%s/gdrcheck.tap", folder),
         *page = format_text("%s/gdrcheck.html", folder);
    struct options options = {.report_paths = {[FORMAT_JUNIT] = junit, [FORMAT_TAP] = tap},
                              .html_path = page,
                              .fold = fold};
    int status = report_cluster(cluster, &options, &(bool){false});
    free(page);
    free(tap);
    free(junit);
    return status;
}

/* The comparison is printed, so the file takes the place of standard output meanwhile. */
static bool write_comparison(struct cluster *cluster, const char *path)
{
    exit_on(flush_stdout());
    int shown = dup(STDOUT_FILENO), file = creat(path, DEFFILEMODE);
    bool opened = shown >= 0 && file >= 0 && dup2(file, STDOUT_FILENO) >= 0;
    bool agree = opened && compare_cluster(cluster);
    if (!opened || fflush(stdout) != 0 || ferror(stdout) || close(file) < 0)
        exit_on(format_text("cannot write %s: %s", path, strerror(errno)));
    dup2(shown, STDOUT_FILENO);
    close(shown);
    return agree;
}

/* The last line of a comparison sums it up. */
static void say_last_line(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char *line = NULL, *last = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        free(last);
        last = format_text("%.*s", (int)strcspn(line, "\n"), line);
    }
    if (last)
        say(TONE_PLAIN, "%s (see compare.txt)", last);
    free(last);
    free(line);
    fclose(file);
}

static void warn_of_missing_gpus(const struct cluster *cluster)
{
    size_t count = 0;
    FOR_EACH(member, cluster->members)
        count += !has_problems(member) && !member->saved.gpus.count;
    if (count)
        say(TONE_WARNING, "No GPU was tested on %zu node%s; --require gpu makes that a failure.",
            count, plural(count));
}

/* The lines that scripts read from gdrcheck-slurm. There "passed" means that nothing failed. */
static void say_slurm_lines(const struct cluster *cluster)
{
    size_t failed = 0, silent = 0, total = cluster->members.count;
    FOR_EACH(member, cluster->members) {
        const struct result *first = NULL;
        size_t more = 0;
        for (EACH_RESULT(result, member->results)) {
            more += first && is_failure(result);
            first = !first && is_failure(result) ? keep_result(&member->results, result) : first;
        }
        if (!first)
            continue;
        const char *node = member->saved.run.node, *message = first->message ? first->message : "";
        bool is_silent = same(first->cause, "no-answer");
        silent += is_silent;
        failed += !is_silent;
        if (is_silent)
            say(TONE_PLAIN, "ERROR  %s  %s", node, message);
        else if (more)
            say(TONE_PLAIN, "FAIL   %s  %s: %s (+%zu more)", node, first->id, message, more);
        else
            say(TONE_PLAIN, "FAIL   %s  %s: %s", node, first->id, message);
    }
    say(TONE_PLAIN, "%zu of %zu nodes passed, %zu failed, %zu gave no answer",
        total - failed - silent, total, failed, silent);
}

int summarize(const struct session *session, bool fold)
{
    const struct folder *folder = &session->folder;
    static struct selection runs;
    static struct cluster cluster;
    FOR_EACH(peer, session->peers)
        PUSH(runs.wanted, (struct wanted){.pattern = folder_path(folder, NODE_RUN, peer->name)});
    cluster_load(&cluster, &runs);

    /* The files come first, since the reader of standard output may have stopped. */
    int status = write_reports(&cluster, folder->path, fold);
    char *comparison = format_text("%s/compare.txt", folder->path);
    bool agree = cluster.members.count == 1 || write_comparison(&cluster, comparison);
    stop_unwatch();

    say_summary(&cluster);
    putchar('\n');
    if (getenv("GDRCHECK_SLURM_LINES"))
        say_slurm_lines(&cluster);
    warn_of_missing_gpus(&cluster);
    /* A difference between nodes does not change the status. */
    if (!agree)
        say_last_line(comparison);
    say(TONE_PLAIN, "Reports: %s", folder->path);
    free(comparison);
    cluster_free(&cluster);
    return folder->unwritten ? EXIT_TROUBLE : status;
}
