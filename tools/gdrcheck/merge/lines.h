/* Lines on standard output, in which no text from a file can act on the terminal. */
#ifndef TOOLS_GDRCHECK_MERGE_LINES_H
#define TOOLS_GDRCHECK_MERGE_LINES_H

#include "framework/util.h"

enum tone { TONE_PLAIN, TONE_HEADING, TONE_GOOD, TONE_WARNING, TONE_BAD };

void say(enum tone tone, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
