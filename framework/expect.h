/* The files of --expect: lines of PATTERN REASON, and # comments. */
#ifndef FRAMEWORK_EXPECT_H
#define FRAMEWORK_EXPECT_H

#include "framework/results.h"

struct expectation {
    char *pattern, *reason;
    char *place; /* FILE:LINE */
};

struct expectations {
    /* Whether a pattern names anything. NULL if the lines are about the results of cases. */
    bool (*can_match)(const char *pattern);
    ARRAY(struct expectation) list;
};

/*
 * Both add to the list, and return the problem in words, or NULL. A line that could mean something
 * else, such as a bullet or the rest of a wrapped reason, is a problem.
 */
char *expectations_read(struct expectations *expectations, const char *path);
char *expectations_parse(struct expectations *expectations, const char *name, const char *text,
                         size_t size);
/* The reason of the first line that matches, or NULL. */
const char *expected_reason(const struct expectations *expectations, const char *id);
/* Adds a warning to the run if a line can match no case, or if its results all passed. */
void expectations_review(const struct expectations *expectations, struct run *run);
/* A hang, a memory error or a fault of the harness is never an expected failure. */
bool can_be_expected(enum status status, const char *cause);
void expectations_free(struct expectations *expectations);

#endif
