/* Writes JUnit node by node, so that the results of all need not be in memory at once. */
#ifndef FRAMEWORK_REPORT_JUNIT_H
#define FRAMEWORK_REPORT_JUNIT_H

#include "framework/report/formats.h"

struct junit {
    FILE *out;
    size_t suites; /* written so far */
};

struct junit junit_begin(FILE *out);
void junit_add(struct junit *junit, const struct node_report *node);
void junit_end(const struct junit *junit);

#endif
