/* Report files. Each appears whole or not at all, unless it can only be written in place. */
#ifndef FRAMEWORK_REPORT_FILE_H
#define FRAMEWORK_REPORT_FILE_H

#include "framework/report/formats.h"

struct report_file {
    report_writer *writer;
    char *path;   /* as the user gave it, with %h filled in */
    char *target; /* absolute, with links followed; NULL for a device or pipe, written in place */
};

/* Both return the problem in words, or NULL. */

/* Finds out, leaving nothing behind, whether the file can be written. */
char *report_file_prepare(struct report_file *file, report_writer *writer, const char *pattern,
                          const char *node);
char *report_file_write(const struct report_file *file, const struct run *run);
void report_file_free(struct report_file *file);

#endif
