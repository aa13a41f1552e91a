/* The results of a run, as the reports see them. */
#ifndef FRAMEWORK_RESULTS_H
#define FRAMEWORK_RESULTS_H

#include <stdio.h>
#include <time.h>

#include "framework/cell.h"
#include "framework/record.h"
#include "framework/util.h"

struct observation {
    char *key, *value;
    bool is_number;
};

struct result {
    char *id;
    const char *suite, *name;
    const struct case_spec *spec; /* NULL for discovery, requirements and the harness */
    struct cell cell;
    bool is_control;                   /* others come after it */
    const struct known_defect *defect; /* that its expected failure is put down to, or NULL */
    const char *logged;                /* what the kernel logged meanwhile, in words; or NULL */
    bool settled;
    enum status status;
    char *cause, *message, *output; /* each may be NULL */
    ARRAY(struct observation) observed;
    double seconds;
};

struct run {
    const char *version, *node;
    const char *simulation; /* describes the simulated node; NULL on a real one */
    uint32_t seed;
    time_t started;
    double seconds;
    bool complete;
    ARRAY(struct result) results;
    size_t output_bytes;
    /* Writes the members of its JSON that the framework cannot know. It may be NULL. */
    void (*write_members)(FILE *out, const struct run *run);
    const void *context; /* for that */
};

struct tally {
    size_t of[STATUS_COUNT];
    size_t total;
    double seconds;
};

/* The pointer lasts until the next result is added. */
struct result *run_add(struct run *run, const char *suite, const char *name,
                       const struct cell *cell);
void run_free(struct run *run);

void result_free(struct result *result);
/* Sets the verdict and settles the result. An empty cause or message is none. */
void result_settle(struct result *result, enum status status, const char *cause,
                   const char *message);
/* Replaces the observations by those in the record. */
void result_observe(struct result *result, const struct record *record);
/* Sets one observation, from outside the case. */
void result_note(struct result *result, const char *key, const char *text);
/* NULL if the result has no such observation. */
const char *observed_value(const struct result *result, const char *key);
/* A rate or a duration, which is never the same twice. Its key ends in _mbit, _us or _ns. */
bool is_measurement(const struct observation *observation);
bool result_observed(const struct result *result, const char *key, const char *value);
/* Takes over `output`, which may be NULL, and keeps it while the run's allowance lasts. */
void result_keep_output(struct run *run, struct result *result, char *output);

const char *status_name(enum status status);
struct tally tally(const struct result *first, size_t count);
/* How many results, from `first` on, share its suite, or its suite and case. */
size_t suite_length(const struct run *run, const struct result *first);
size_t case_length(const struct run *run, const struct result *first);

#endif
