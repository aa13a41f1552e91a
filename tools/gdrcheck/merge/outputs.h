/* The files that report and compare write. */
#ifndef TOOLS_GDRCHECK_MERGE_OUTPUTS_H
#define TOOLS_GDRCHECK_MERGE_OUTPUTS_H

#include "framework/report/file.h"

/* Zeroed to begin with. */
struct outputs {
    ARRAY(struct report_file) files;
    bool any_stream; /* one is a pipe or a device, so standard output may be carrying it */
};

/* Does nothing if the path is NULL. Exits if it cannot be written, or holds a run. */
void outputs_add(struct outputs *outputs, report_writer *writer, const char *path);
/* Writes and frees the files. The writers get no run. Complains and returns false on a failure. */
bool outputs_write(struct outputs *outputs);
/* Says so if the JUnit file is too large for GitLab. The path may be NULL. */
void warn_of_large_junit(const char *path, const char *advice);

#endif
