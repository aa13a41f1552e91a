#include "tools/gdrcheck/options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "fixtures/settings.h"
#include "framework/registry.h"
#include "framework/report/escape.h"
#include "framework/report/journal.h"
#include "tools/gdrcheck/doctor/policy.h"
#include "tools/gdrcheck/known_options.h"

/* Returns the next word to read. */
static char **take_option(struct options *options, enum command command, char **word)
{
    const struct option *option = find_option(same(*word, "-h") ? "--help" : *word, command);
    const char *equals = strchr(*word, '='), *value = equals ? equals + 1 : NULL;
    if (!option->value && value)
        exit_on(format_text("--%s takes no value", option->name));
    if (option->value && !value && word[1] && !starts_with(word[1], "--"))
        value = *++word;
    if (option->value && (!value || !*value))
        exit_on(
            format_text("--%s needs a value: --%s %s", option->name, option->name, option->value));

    char *problem = option->set(options, value);
    char *complaint = problem ? format_text("--%s %s: %s", option->name, value, problem) : NULL;
    free(problem);
    exit_on(complaint);
    if (option->shapes_results) {
        char *quoted = value ? shell_word(value) : NULL;
        append_text(&options->repeated, " --%s%s%s", option->name, value ? " " : "",
                    value ? quoted : "");
        free(quoted);
    }
    return word + 1;
}

static const char *default_node(void)
{
    static struct utsname host;
    uname(&host);
    FOR_EACH_NAME(name,
                  ALL(getenv("SLURMD_NODENAME") ? getenv("SLURMD_NODENAME") : "", host.nodename))
        if (**name)
            return *name;
    return "localhost";
}

void parse_options(struct options *options, enum command command, char **argv, int first)
{
    *options = (struct options){.argv = argv,
                                .command = command,
                                .command_is_named = first > 1,
                                .node = default_node(),
                                .settings = {.jobs = 1, .repeat = 1},
                                .repeated = copy_text("")};
    if (getrandom(&options->seed, sizeof options->seed, GRND_NONBLOCK) < 0)
        options->seed = (uint32_t)time(NULL) ^ (uint32_t)getpid();

    bool only_patterns = false;
    for (char **word = argv + first; *word;) {
        if (!only_patterns && same(*word, "--")) {
            only_patterns = true;
            word++;
        } else if (!only_patterns && **word == '-') {
            word = take_option(options, command, word);
        } else {
            PUSH(options->selection.wanted, (struct wanted){.pattern = *word++});
        }
    }
    /* Only now are all the cases known, which the patterns are checked against. */
    if (options->suite_paths.count)
        exit_on(registry_prepare());
    options->settings.expectations.can_match = command == DOCTOR ? can_match_finding : NULL;
    FOR_EACH(path, options->expect_paths)
        exit_on(expectations_read(&options->settings.expectations, *path));
    const char *misspelt = selection_misspelt_exclusion(&options->selection);
    if (misspelt && !options->remote_program) /* which may have other cases */
        exit_on(format_text("--exclude: \"%s\" matches no case; see gdrcheck list", misspelt));
    fixture_settings.gpus = options->gpus;
    fixture_settings.nics = options->nics;
    fixture_settings.strict = options->strict;
    fixture_settings.dmabuf_required = options->requirements.count_of[REQUIRE_DMABUF] > 0;
}

void complain(const char *problem)
{
    fputs("gdrcheck: ", stderr);
    put_escaped(stderr, AS_LINE, problem);
    fputc('\n', stderr);
}

void exit_on(char *problem)
{
    if (!problem)
        return;
    complain(problem);
    free(problem);
    journal_close(true);
    exit(EXIT_TROUBLE);
}

char *flush_stdout(void)
{
    errno = 0;
    if (fflush(stdout) == 0 && !ferror(stdout))
        return NULL;
    return format_text("cannot write to standard output%s%s", errno ? ": " : "",
                       errno ? strerror(errno) : "");
}

void refuse_missing_devices(const struct options *options, const char *gpu, const char *nic)
{
    if (gpu && !requirements_depend_on(&options->requirements, "gpu"))
        exit_on(copy_text(gpu));
    if (nic && !requirements_depend_on(&options->requirements, "nic"))
        exit_on(copy_text(nic));
}
