/* A run, read back from its JSON report. */
#ifndef TOOLS_GDRCHECK_MERGE_SAVED_RUN_H
#define TOOLS_GDRCHECK_MERGE_SAVED_RUN_H

#include "framework/inventory.h"
#include "framework/results.h"
#include "tools/gdrcheck/merge/texts.h"

/* Its strings belong to a `struct texts`, so run_free() and result_settle() are not for it. */
struct saved_run {
    struct run run;
    ARRAY(struct property) properties;
};

/*
 * Both return the problem in words, or NULL. Either way, the caller frees the run.
 * A run that is empty, or incomplete without an error, gains an error that says so.
 */
char *saved_run_parse(struct saved_run *saved, struct texts *texts, const char *bytes, size_t size);
char *saved_run_read(struct saved_run *saved, struct texts *texts, const char *path);
void saved_run_free(struct saved_run *saved);

/* The property SUBJECT.KEY, or NULL. */
const char *saved_property(const struct saved_run *saved, const char *subject, const char *key);

#endif
