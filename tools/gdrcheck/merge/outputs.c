#include "tools/gdrcheck/merge/outputs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "tools/gdrcheck/options.h"

enum { MB = 1000000, GITLAB_LIMIT_MB = 30 };

/*
 * Goes by the file's content, which covers every name of an input, and the run that `--html *.json`
 * would take. No report starts as JSON does, so a damaged run or a newer format is spared too.
 */
static bool holds_a_run(const char *path)
{
    struct stat status;
    char start[256] = "";
    gzFile file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? gzopen(path, "re") : NULL;
    if (!file)
        return false;
    gzread(file, start, sizeof start - 1);
    gzclose_r(file);
    const char *first = after_blanks(start);
    /* The last two bytes are the byte order mark of UTF-16. */
    return first[strspn(first, " \t\r\n\xff\xfe")] == '{';
}

void outputs_add(struct outputs *outputs, report_writer *writer, const char *path)
{
    if (!path)
        return;
    if (holds_a_run(path))
        exit_on(format_text("%s holds a run, which a report would overwrite", path));
    /* There is no one node for %h to name, so the path is taken as it is. */
    char *pattern = copy_text("");
    for (const char *at = path; *at; at++)
        append_text(&pattern, "%s%c", *at == '%' ? "%" : "", *at);
    PUSH(outputs->files, (struct report_file){0});
    struct report_file *file = &outputs->files.items[outputs->files.count - 1];
    char *problem = report_file_prepare(file, writer, pattern, "");
    free(pattern);
    exit_on(problem);
    for (const struct report_file *other = outputs->files.items; other < file; other++)
        if (same(other->target, file->target))
            exit_on(format_text("two reports would both be written to %s", path));
    outputs->any_stream |= !file->target;
}

bool outputs_write(struct outputs *outputs)
{
    bool written = true;
    FOR_EACH(file, outputs->files) {
        char *problem = report_file_write(file, NULL);
        if (problem)
            complain(problem);
        written &= !problem;
        free(problem);
        report_file_free(file);
    }
    free(outputs->files.items);
    return written;
}

void warn_of_large_junit(const char *path, const char *advice)
{
    struct stat status;
    if (!path || stat(path, &status) < 0 || status.st_size <= (off_t)GITLAB_LIMIT_MB * MB)
        return;
    char *warning = format_text("%s has %.1f MB, and GitLab takes at most %d MB of JUnit; %s", path,
                                (double)status.st_size / MB, GITLAB_LIMIT_MB, advice);
    complain(warning);
    free(warning);
}
