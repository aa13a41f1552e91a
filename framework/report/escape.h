/* Keeps text from drivers, devices and users as text, whatever its bytes and wherever it goes. */
#ifndef FRAMEWORK_REPORT_ESCAPE_H
#define FRAMEWORK_REPORT_ESCAPE_H

#include <stdio.h>

enum dialect {
    AS_LINE,          /* one line on a terminal or in a TAP comment */
    AS_TAP_NAME,      /* a test point's name or directive */
    AS_YAML_STRING,   /* between double quotes */
    AS_XML_ATTRIBUTE, /* between double quotes */
    AS_XML_TEXT,
    AS_JSON_STRING,      /* between double quotes */
    AS_PROMETHEUS_LABEL, /* between double quotes */
};

/*
 * Invalid UTF-8, control characters, and those that break or reorder lines come out as a visible
 * \xNN for each byte. JSON keeps every valid character, as \uNNNN.
 */
void put_escaped(FILE *out, enum dialect dialect, const char *text);
/* The same as a string, which the caller frees. */
char *escaped(enum dialect dialect, const char *text);
/* The same between double quotes. */
void put_quoted(FILE *out, enum dialect dialect, const char *text);
/* Each line of the text on a line of its own, after the prefix. */
void put_lines(FILE *out, const char *prefix, const char *text);
/* As one word that a shell reads back unchanged. The caller frees it. */
char *shell_word(const char *text);

/* With three decimals and a point, whatever the locale. */
void put_seconds(FILE *out, double seconds);

#endif
