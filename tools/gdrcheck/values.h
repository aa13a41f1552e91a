/* The values of options. Each function returns what was expected, in words, or NULL. */
#ifndef TOOLS_GDRCHECK_VALUES_H
#define TOOLS_GDRCHECK_VALUES_H

#include <stddef.h>

enum { LARGEST_AMOUNT = 10000000 };

char *parse_number(const char *text, unsigned least, unsigned most, unsigned *number);
char *parse_amount(const char *text, const char *unit, double *amount);
char *parse_choice(const char *text, const char *const *choices, size_t *index);
char *check_device_list(const char *list);

#endif
