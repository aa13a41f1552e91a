/* Built in place of the folders that read JSON, where Jansson is not installed. */
#include "tools/gdrcheck/options.h"

static int needs_jansson(const char *command)
{
    exit_on(format_text("%s needs Jansson, and this gdrcheck was built without it: install "
                        "libjansson-dev (Debian, Ubuntu) or jansson-devel (RHEL, Fedora) and run "
                        "make again",
                        command));
    return EXIT_TROUBLE;
}

int compare_command(struct options *options)
{
    (void)options;
    return needs_jansson("compare");
}

int report_command(struct options *options)
{
    (void)options;
    return needs_jansson("report");
}

int cluster_command(struct options *options)
{
    (void)options;
    return needs_jansson("cluster");
}

int serve_command(char **argv)
{
    (void)argv;
    return needs_jansson("a node of cluster");
}
