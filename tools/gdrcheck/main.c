#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "framework/registry.h"
#include "tools/gdrcheck/options.h"

static const struct {
    const char *name;
    enum command command;
    int (*perform)(struct options *options);
} commands[] = {
    {"run", RUN, run_command},
    {"list", LIST, list_command},
    {"doctor", DOCTOR, doctor_command},
    {"capture", CAPTURE, capture_command},
    {"compare", COMPARE, compare_command},
    {"report", REPORT, report_command},
    {"cluster", RUN | CLUSTER, cluster_command},
};

/* Otherwise a pipe or a report would take the number of a closed stream, and receive its text. */
static void occupy_standard_streams(void)
{
    int descriptor;
    while ((descriptor = open("/dev/null", O_RDONLY)) >= 0 && descriptor <= STDERR_FILENO)
        ;
    if (descriptor >= 0)
        close(descriptor);
}

int main(int argc, char **argv)
{
    static struct options options;
    occupy_standard_streams();
    /* A closed pipe or a file size limit is a failed write, not the end of the other reports. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    exit_on(registry_prepare());
    if (argc > 1 && same(argv[1], SERVE_OPTION))
        return serve_command(argv);

    size_t chosen = 0;
    int first = 1;
    for (size_t i = 0; argc > 1 && i < COUNT(commands); i++)
        if (same(argv[1], commands[i].name)) {
            chosen = i;
            first = 2;
        }
    parse_options(&options, commands[chosen].command, argv, first);
    for (size_t i = 0; first == 1 && options.selection.wanted.count && i < COUNT(commands); i++)
        if (same(options.selection.wanted.items[0].pattern, commands[i].name))
            exit_on(
                format_text("the command goes first: gdrcheck %s [OPTION...]", commands[i].name));
    return commands[chosen].perform(&options);
}
