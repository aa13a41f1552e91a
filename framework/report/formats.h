/* The reports for machines. docs/reports.md describes them. */
#ifndef FRAMEWORK_REPORT_FORMATS_H
#define FRAMEWORK_REPORT_FORMATS_H

#include <stdio.h>

#include "framework/inventory.h"
#include "framework/results.h"

enum { JSON_FORMAT = 1 };

typedef void report_writer(FILE *out, const struct run *run);

report_writer write_tap, write_junit, write_json;
void write_json_result(FILE *out, const struct result *result);

/* "key": "value", after the separator. */
void put_member(FILE *out, const char *separator, const char *key, const char *value);

#endif
