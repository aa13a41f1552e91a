/* Writes JUnit and TAP node by node, so that the results of all need not be in memory at once. */
#ifndef FRAMEWORK_REPORT_BY_NODE_H
#define FRAMEWORK_REPORT_BY_NODE_H

#include "framework/report/formats.h"

/* One node's part of a report. */
struct node_report {
    const char *label; /* makes the names of its results unique; NULL if it is the only node */
    const struct run *run;
    const struct property *properties;
    size_t property_count;
};

struct junit {
    FILE *out;
    size_t suites; /* written so far */
};

struct junit junit_begin(FILE *out);
void junit_add(struct junit *junit, const struct node_report *node);
void junit_end(const struct junit *junit);

struct tap {
    FILE *out;
    size_t results; /* written so far */
};

/* `total` counts the results of all the nodes that will be added. */
struct tap tap_begin(FILE *out, size_t total);
void tap_add(struct tap *tap, const struct node_report *node);

#endif
