/* What doctor prints. docs/doctor.md describes each form. */
#ifndef TOOLS_GDRCHECK_DOCTOR_REPORT_H
#define TOOLS_GDRCHECK_DOCTOR_REPORT_H

#include <stdio.h>

#include "fixtures/diagnosis/libraries.h"
#include "fixtures/diagnosis/rules.h"

struct doctor_report {
    const char *name;
    const char *simulation; /* NULL on a real node */
    struct diagnosis diagnosis;
    const struct decisions *decisions;
    const char *idle_waivers; /* the lines of --expect that waive nothing; or NULL */
    bool config_only, verbose;
};

void write_page(FILE *out, const struct doctor_report *report);
void write_brief(FILE *out, const struct doctor_report *report);
void write_diagnosis_json(FILE *out, const struct doctor_report *report);

/* What was looked at, and how: "8 GPUs and 10 NICs, by static evidence". */
const char *scope_in_words(const struct doctor_report *report);

#endif
