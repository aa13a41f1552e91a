/* What --help prints for each command. */
#include "tools/gdrcheck/help.h"

#include "tools/gdrcheck/known_options.h"

#define PATTERNS "A PATTERN is a suite, a case, the id of a result, or a glob with * and ?.\n"

static const struct page {
    enum command command;
    const char *usage, *purpose, *details, *fails_if;
} pages[] = {
    {RUN, "[run] [OPTION...] [PATTERN...]", "Runs the cases on this node's GPUs and NICs.",
     PATTERNS, "something failed or the deadline passed"},
    {LIST, "list [OPTION...] [PATTERN...]", "Lists the cases, with what a pass of each proves.",
     PATTERNS, NULL},
    {DOCTOR, "doctor [OPTION...]", "Says whether GPU-direct RDMA works here and, if not, why.",
     "It reads the node's files, and tries one transfer between each GPU and each NIC.\n",
     "a finding fails"},
    {CAPTURE, "capture DIR", "Copies the files that doctor reads, for doctor --sysroot DIR.", "",
     NULL},
    {COMPARE, "compare [OPTION...] A.json B.json...",
     "Shows what changed between two runs, or which of many nodes differ.", "",
     "the runs differ, or with --fail-on regression if something was lost"},
    {REPORT, "report [OPTION...] RUN.json...", "Merges saved runs into one summary and report.", "",
     "a run failed"},
    {RUN | CLUSTER, "cluster [OPTION...] [PATTERN...]",
     "Runs the cases on many nodes, and with --fabric between them.", PATTERNS,
     "a node failed or gave no report"},
};

static void print_options(enum command command)
{
    enum { HELP_COLUMN = 26 };
    for (const struct option *option = known_options; option->name; option++)
        if (option->commands & command) {
            int width = printf("  --%s %s", option->name, option->value ? option->value : "");
            printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
        }
}

void print_help(enum command command, bool is_named)
{
    const struct page *own = pages;
    while (own->command != command)
        own++;
    if (is_named) {
        printf("usage: gdrcheck %s\n\n%s\n%s\n", own->usage, own->purpose, own->details);
    } else {
        puts("Can an RDMA NIC move data straight into and out of GPU memory on this node?\n");
        for (const struct page *page = pages; page < pages + COUNT(pages); page++)
            printf("%s gdrcheck %s\n           %s\n", page == pages ? "usage:" : "      ",
                   page->usage, page->purpose);
        printf("\n%sgdrcheck COMMAND --help lists the options of a command. Those of run are:\n\n",
               own->details);
    }
    print_options(command);
    puts("\nExit status:");
    if (own->fails_if)
        printf("  1 if %s\n", own->fails_if);
    puts("  2 for bad usage, or a file that cannot be read or written\n"
         "  128 + N after signal N, and otherwise 0");
}
