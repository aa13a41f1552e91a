#include "tools/gdrcheck/merge/lines.h"

#include <stdlib.h>

#include "framework/report/console.h"
#include "framework/report/escape.h"

void say(enum tone tone, const char *format, ...)
{
    static const char *const colours[] = {
        [TONE_HEADING] = "1", [TONE_GOOD] = "32", [TONE_WARNING] = "33", [TONE_BAD] = "1;31"};
    va_list arguments;
    va_start(arguments, format);
    char *line = vformat_text(format, arguments);
    va_end(arguments);

    bool coloured = tone != TONE_PLAIN && console_open(true).colour;
    if (coloured)
        printf("\033[%sm", colours[tone]);
    put_escaped(stdout, AS_LINE, line);
    puts(coloured ? "\033[0m" : "");
    free(line);
}
