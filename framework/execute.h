/* Runs one case or probe in this process. */
#ifndef FRAMEWORK_EXECUTE_H
#define FRAMEWORK_EXECUTE_H

#include "framework/cell.h"
#include "framework/record.h"

struct job {
    const char *id;
    void (*body)(void);
    void (*prepare)(const struct cell *cell); /* optional; the worker calls it first */
    struct site site;
    const struct cell *cell;
    uint64_t seed;
    double timeout, duration;
    bool alone;
    bool fresh_process;
    bool must_check;
};

/* Runs the body, then its releases. The record must have been reset. */
void execute(const struct job *job, struct record *record);

/* The record of the job that is running. */
struct record *running_record(void);
/* In a forked child: its verdict and observations go to this record, and not to the case's. */
void redirect_record(struct record *record);

#endif
