/* A run or a diagnosis in Prometheus's text format. docs/reports.md lists the metrics. */
#ifndef TOOLS_GDRCHECK_PROMETHEUS_H
#define TOOLS_GDRCHECK_PROMETHEUS_H

#include "fixtures/diagnosis/findings.h"

struct prometheus_report {
    const char *command, *node; /* the labels that keep two files in one folder apart */
    int exit_status;
    bool simulated, complete;
    const struct verdicts *verdicts;
    const struct run *run;             /* NULL for doctor */
    const struct diagnosis *diagnosis; /* NULL for a run */
};

void write_prometheus(FILE *out, const struct prometheus_report *report);

#endif
