/* The two stages that use workers: running the probes, and running the planned cases. */
#ifndef FRAMEWORK_RUNNER_H
#define FRAMEWORK_RUNNER_H

#include "framework/expect.h"
#include "framework/report/console.h"
#include "framework/results.h"

enum { DEFAULT_TIMEOUT_S = 120, DEFAULT_DURATION_S = 60 };

struct run_settings {
    double timeout;  /* 0 leaves it to each case */
    double duration; /* 0 for the default */
    unsigned jobs, repeat;
    bool isolate, no_known_defects;
    bool exclusive; /* no two cases use one device at once */
    struct expectations expectations;
    /* These are optional. A worker calls the first before each case. */
    void (*prepare)(const struct cell *cell);
    void (*on_change)(struct result *result, bool is_running);
    void (*on_tick)(void); /* several times a second, while a case runs */
};

/*
 * Fills the inventory with the devices of the classes that `wanted` accepts. A probe that fails
 * adds an error to the run, and then this returns false.
 */
bool discover(struct run *run, const struct run_settings *settings, struct console *console,
              bool (*wanted)(const char *class, void *context), void *context);

/* Settles every result that has a case, if need be as cancelled. */
void run_cases(struct run *run, const struct run_settings *settings, struct console *console);

/* Marks a result as cancelled, and the run as incomplete. */
void cancel_result(struct run *run, struct result *result);

#endif
