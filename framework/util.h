/* Strings, growing arrays and the clock. Running out of memory ends the process with status 2. */
#ifndef FRAMEWORK_UTIL_H
#define FRAMEWORK_UTIL_H

#include <stdarg.h>

#include "framework/case.h"

enum { EXIT_FAILED = 1, EXIT_TROUBLE = 2, EXIT_SIGNAL_BASE = 128 };

void *allocate(size_t size);
char *copy_text(const char *text);
char *format_text(const char *format, ...) PRINTF_LIKE(1, 2);
char *vformat_text(const char *format, va_list arguments) PRINTF_LIKE(1, 0);
/* *text may start as NULL. */
void append_text(char **text, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds an item to a list in prose, with the separator unless it is the first. */
void append_item(char **list, const char *separator, const char *item);

bool same(const char *a, const char *b);
void make_lower_case(char *text);
bool starts_with(const char *text, const char *prefix);
/* Blanks include the no-break spaces of pasted text and the byte order marks of joined files. */
const char *after_blanks(const char *text);
/* Trims the line, and turns each run of blanks into one space. */
void tidy_blanks(char *line);
/* Lower-case letters, digits, '_', '-' and '.', and not empty: needs no escaping anywhere. */
bool is_word(const char *text);

/* FNV-1a, going on from `hash`. */
uint64_t hash_text(uint64_t hash, const char *text);
#define HASH_PRIME 0x100000001b3

/* NOLINTBEGIN(bugprone-macro-parentheses): the loops declare their first argument */

/* Lists made by ALL(), or NULL for none. */
#define FOR_EACH_NAME(name, list)                                                                  \
    for (const char *const *name = (list); (name) && *(name); (name)++)
bool has_name(const char *const *list, const char *name);

/* A growing array: struct { T *items; size_t count; }, zeroed to begin with. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
    }
#define PUSH(array, ...)                                                                           \
    do {                                                                                           \
        (array).items = make_room((array).items, (array).count, sizeof(*(array).items));           \
        (array).items[(array).count] = __VA_ARGS__;                                                \
        (array).count++;                                                                           \
    } while (0)
#define FOR_EACH(item, array)                                                                      \
    for (__auto_type item = (array).items; (item) && (item) < (array).items + (array).count;       \
         (item)++)
void *make_room(void *items, size_t count, size_t item_size);

/* NOLINTEND(bugprone-macro-parentheses) */

/* Unlike access(), which forgets the capabilities of a user who is not root. */
bool path_exists(const char *path);
double monotonic_seconds(void);
/* The part of a step of the clock that counts, in a loop that reads it at least once a second. */
double seconds_awake(double step);
/*
 * For a process of one thread that is such a loop: monotonic_seconds() then stands still while the
 * process does, as under `scontrol suspend`, and so do all its time limits.
 */
void clock_skips_suspension(bool skips);
/* "SIGSEGV" */
const char *signal_name(int signal);

#endif
