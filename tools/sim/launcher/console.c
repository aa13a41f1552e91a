#include "tools/sim/launcher/console.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "tools/sim/settings.h"

static const char *const bug_marks[] = {"BUG:", "kernel BUG", "Oops", "WARNING: CPU",
                                        "general protection fault"};

static bool reports_bug(const char *line)
{
    for (size_t i = 0; i < COUNT_OF(bug_marks); i++)
        if (strstr(line, bug_marks[i]))
            return true;
    return false;
}

/* What follows is a backtrace, which would push the reason out of sight. */
static bool reports_end_of_init(const char *line)
{
    return strstr(line, "Attempted to kill init");
}

/* The number of lines before the first that is wanted; with NULL or no such line, of all. */
static long lines_before(FILE *console, bool (*wanted)(const char *line))
{
    char *line = NULL;
    size_t room = 0;
    long count = 0;
    rewind(console);
    while (getline(&line, &room, console) >= 0 && !(wanted && wanted(line)))
        count++;
    free(line);
    return count;
}

static void show_from(FILE *console, long first, FILE *out)
{
    char *line = NULL;
    size_t room = 0;
    rewind(console);
    for (long i = 0; i < first + CONSOLE_LINES_SHOWN && getline(&line, &room, console) >= 0; i++)
        if (i >= first)
            fprintf(out, "  %.*s\n", (int)strcspn(line, "\r\n"), line);
    free(line);
}

void console_show_end(FILE *console, FILE *out)
{
    long end = lines_before(console, reports_end_of_init);
    if (end < lines_before(console, NULL))
        end++; /* that line has init's exit status, and may be the only one */
    show_from(console, end - CONSOLE_LINES_SHOWN, out);
}

void console_show_bug(FILE *console, FILE *out)
{
    long first = lines_before(console, reports_bug);
    if (first == lines_before(console, NULL))
        return;
    fputs("gdrcheck-sim: warning: the guest kernel logged a bug:\n", out);
    show_from(console, first, out);
}
