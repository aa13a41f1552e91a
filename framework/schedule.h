/* Which planned result runs next, and on which devices nothing else may run meanwhile. */
#ifndef FRAMEWORK_SCHEDULE_H
#define FRAMEWORK_SCHEDULE_H

#include "framework/results.h"

/* A result that is to be run, once for each round of --repeat. */
struct task {
    struct result *result;
    unsigned started, finished; /* rounds */
    unsigned like_worst;        /* rounds with the status of the worst one */
    bool given_up;              /* its other rounds will not start */
    int rank;                   /* no task starts while one of a lower rank is waiting */
};

struct schedule {
    ARRAY(struct task) tasks;
    unsigned rounds;
    bool exclusive; /* no two tasks use one device at once */
    size_t waiting; /* the first task that has a round to start */
    /* By their place in the inventory. One more stands for the cases that use no device. */
    bool *in_use;
};

/* The unsettled results, or only the controls among them. The caller sets the other fields. */
void schedule_fill(struct schedule *schedule, struct run *run, bool only_controls);
void schedule_free(struct schedule *schedule);

bool schedule_is_done(struct schedule *schedule);
/*
 * A task that can start now, or NULL. If there is a choice, it is one on the first device of
 * `previous`, which may be NULL, so that a worker stays with its GPU.
 */
struct task *schedule_choose(struct schedule *schedule, const struct task *previous);
void schedule_start(struct schedule *schedule, struct task *task);
void schedule_end(struct schedule *schedule, const struct task *task);

/* The first device that both results use, or NULL. */
const char *device_in_common(const struct result *a, const struct result *b);

#endif
