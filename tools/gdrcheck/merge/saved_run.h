/* A run, read back from its JSON report. */
#ifndef TOOLS_GDRCHECK_MERGE_SAVED_RUN_H
#define TOOLS_GDRCHECK_MERGE_SAVED_RUN_H

#include "framework/inventory.h"
#include "framework/results.h"
#include "tools/gdrcheck/merge/texts.h"

/* Any text but a device's name and address may be NULL. */
struct saved_device {
    const char *name, *pci; /* the address is empty if it is unknown */
    const char *state;
    const char *alias; /* what most nodes call the NIC in this place */
    const char *whole; /* the GPU of which this is a partition */
};

struct device_list {
    struct saved_device *items;
    size_t count;
};

#define PROVEN "proven"

struct saved_pair {
    const char *gpu, *nic, *verdict;
    const char *routes; /* "dmabuf, peermem" */
    bool nearest;
};

struct saved_verdict {
    const char *gpu, *verdict, *nic, *reason;
};

/* Its strings belong to a `struct texts`, so run_free() and result_settle() are not for it. */
struct saved_run {
    struct run run;
    ARRAY(struct property) properties;
    struct device_list gpus, nics; /* sorted by name */
    struct device_list partitions;
    ARRAY(struct saved_pair) pairs;
    ARRAY(struct saved_verdict) verdicts; /* one for each GPU */
    bool inferred; /* the file has no verdicts, so these come from old_runs.c */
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
