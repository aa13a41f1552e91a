#include "tools/gdrcheck/cluster/summary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "framework/supervisor/stop.h"
#include "tools/gdrcheck/merge/host_list.h"
#include "tools/gdrcheck/merge/lines.h"

/* Runs another command in a child, with its standard output in a file. Returns its status. */
static int run_into(int (*command)(struct options *), struct options *options, const char *path)
{
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        if (!freopen(path, "w", stdout))
            exit_on(format_text("cannot write %s: %s", path, strerror(errno)));
        _exit(command(options));
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status)) {
        complain("the process that merges the runs could not start, or was killed");
        return EXIT_TROUBLE;
    }
    return WEXITSTATUS(status);
}

static int write_reports(const char *folder, const struct selection *runs)
{
    char *junit = format_text("%s/gdrcheck.xml", folder),
         *tap = format_text("%s/gdrcheck.tap", folder),
         *page = format_text("%s/gdrcheck.html", folder);
    struct options options = {.selection = *runs,
                              .report_paths = {[FORMAT_JUNIT] = junit, [FORMAT_TAP] = tap},
                              .html_path = page};
    int status = run_into(report_command, &options, "/dev/null");
    free(page);
    free(tap);
    free(junit);
    return status;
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

static void say_problems(const struct member *member, bool answered)
{
    size_t count = member->tally.of[STATUS_FAIL] + member->tally.of[STATUS_ERROR];
    const struct result *first = member->saved.run.results.items;
    while (first->status < STATUS_FAIL)
        first++;
    const char *message = first->message ? first->message : "";
    if (!answered)
        say(TONE_BAD, "ERROR  %s  %s", member->label, message);
    else if (count == 1)
        say(TONE_BAD, "FAIL   %s  %s: %s", member->label, first->id, message);
    else
        say(TONE_BAD, "FAIL   %s  %s: %s (+%zu more)", member->label, first->id, message,
            count - 1);
}

static bool passed_on_a_gpu(const struct member *member)
{
    FOR_EACH(result, member->saved.run.results)
        if (result->status == STATUS_PASS && cell_value(&result->cell, "gpu"))
            return true;
    return false;
}

/* Prints each node that did not pass, and the totals. False unless every node passed. */
static bool say_nodes(const struct session *session, const struct cluster *cluster)
{
    size_t total = cluster->members.count, failed = 0, silent = 0, simulated = 0, without_gpu = 0;
    FOR_EACH(member, cluster->members) {
        bool answered = session->peers.items[member - cluster->members.items].answered;
        simulated += member->saved.run.simulation != NULL;
        if (has_problems(member)) {
            say_problems(member, answered);
            failed += answered;
            silent += !answered;
        } else {
            without_gpu += !passed_on_a_gpu(member);
        }
    }
    say(TONE_HEADING, "%zu of %zu nodes passed, %zu failed, %zu gave no answer",
        total - failed - silent, total, failed, silent);
    if (simulated)
        say(TONE_WARNING, "SIMULATED: %zu of the nodes.", simulated);
    if (without_gpu)
        say(TONE_WARNING,
            "No GPU was tested on %zu that passed; --require gpu makes that a failure.",
            without_gpu);
    char *unproven = hosts_in_state(cluster, STATE_UNPROVEN);
    if (cluster->in_state[STATE_UNPROVEN])
        say(TONE_WARNING, "Nothing failed, but not every GPU has a verified transfer, on: %s",
            unproven);
    free(unproven);
    return !failed && !silent;
}

int summarize(const struct session *session)
{
    const struct folder *folder = &session->folder;
    struct selection runs = {0};
    FOR_EACH(peer, session->peers)
        PUSH(runs.wanted, (struct wanted){.pattern = folder_path(folder, NODE_RUN, peer->name)});
    char *comparison = format_text("%s/compare.txt", folder->path);

    /* The files come first, since the reader of standard output may have stopped. */
    int merged = write_reports(folder->path, &runs);
    int compared = runs.wanted.count > 1
                       ? run_into(compare_command, &(struct options){.selection = runs}, comparison)
                       : EXIT_SUCCESS;
    stop_unwatch();
    struct cluster cluster;
    cluster_load(&cluster, &runs);
    bool passed = say_nodes(session, &cluster);
    /* A difference between nodes does not change the verdict. */
    if (compared == EXIT_FAILED)
        say_last_line(comparison);
    say(TONE_PLAIN, "Reports: %s", folder->path);

    cluster_free(&cluster);
    free(comparison);
    FOR_EACH(run, runs.wanted)
        free((char *)run->pattern);
    free(runs.wanted.items);
    if (folder->unwritten || merged > EXIT_FAILED || compared > EXIT_FAILED)
        return EXIT_TROUBLE;
    return passed ? EXIT_SUCCESS : EXIT_FAILED;
}
