/* What the two parts of doctor's page share. */
#ifndef TOOLS_GDRCHECK_DOCTOR_PAGE_H
#define TOOLS_GDRCHECK_DOCTOR_PAGE_H

#include "tools/gdrcheck/doctor/report.h"

/* Escapes the line, since it may hold text from the node, and drops blanks at its end. */
void put_line(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);
/* "none", "dmabuf", "peermem" or "both" */
const char *routes_in_a_word(struct route_truths routes);

/* What --verbose adds: every pair, every library, and all that is in order. */
void put_details(FILE *out, const struct doctor_report *report);

#endif
