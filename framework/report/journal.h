/*
 * What is known of a run so far, for when it cannot write its reports. The file is a series of JSON
 * values: runs and results. A run replaces all of the one before but its results, and a result
 * replaces an earlier one of its id.
 */
#ifndef FRAMEWORK_REPORT_JOURNAL_H
#define FRAMEWORK_REPORT_JOURNAL_H

#include "framework/results.h"

#define JOURNAL_SUFFIX ".journal"
/* Its first line, by which a reader knows it. */
#define JOURNAL_MARK "{\"journal\": 1}\n"

/* Both take the report's path, and return the problem in words, or NULL. Call them in this order.
 */
char *journal_remove_earlier(const char *report);
char *journal_open(const char *report);
/* These do nothing unless it is open. */
void journal_run(const struct run *run);
void journal_result(const struct result *result);
/* Records the error that the result would be if the run ended now, before its case starts. */
void journal_start(const struct result *result);
/* Removes the file, unless the report could not be written. */
void journal_close(bool report_is_written);

#endif
