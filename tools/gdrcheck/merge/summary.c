#include "tools/gdrcheck/merge/summary.h"

#include <stdio.h>
#include <stdlib.h>

#include "tools/gdrcheck/merge/host_list.h"
#include "tools/gdrcheck/merge/lines.h"
#include "tools/gdrcheck/merge/problems.h"
#include "tools/gdrcheck/merge/words.h"

static void say_notice(enum tone tone, char *notice)
{
    if (notice)
        say(tone, "%s", notice);
    free(notice);
}

static void say_problems(const struct cluster *cluster)
{
    struct problems problems = problems_of(cluster);
    if (problems.count)
        putchar('\n');
    FOR_EACH(problem, problems) {
        char *line = host_list(&problem->members), message[MESSAGE_SIZE];
        if (problem->device)
            append_text(&line, " %s", problem->device);
        if (problem->state != STATE_WARNING)
            append_text(&line, " (%s)", problem->cause);
        append_text(&line, ": %s", problem->subject);
        if (problem->more)
            append_text(&line, " and %zu more", problem->more);
        if (problem->message) {
            copy_bounded(message, sizeof message, problem->message);
            append_text(&line, ": %s", message);
        }
        say(TONE_PLAIN, "%s: %s", state_name(problem->state), line);
        free(line);
    }
    problems_free(&problems);
}

void say_summary(const struct cluster *cluster)
{
    size_t troubled = cluster->in_state[STATE_FAILED] + cluster->in_state[STATE_INCOMPLETE];
    bool all_passed = cluster->in_state[STATE_PASSED] == cluster->members.count;
    char *verdict = cluster_verdict(cluster);
    say(troubled ? TONE_BAD : all_passed ? TONE_GOOD : TONE_WARNING, "%s.", verdict);
    free(verdict);
    for (enum state state = 0; state < STATE_COUNT; state++) {
        char *hosts = hosts_in_state(cluster, state);
        if (cluster->in_state[state])
            say(TONE_PLAIN, "  %-11s %s", state_name(state), hosts);
        free(hosts);
    }
    say_notice(TONE_WARNING, simulation_notice(cluster));
    say_notice(TONE_PLAIN, rails_notice(cluster));
    say_problems(cluster);
}
