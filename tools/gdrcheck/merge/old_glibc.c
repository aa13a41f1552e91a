/* See framework/old_glibc.h, which cannot reach a library that is already compiled. */
#include <stdlib.h>

/* A libjansson.a built with glibc 2.38 or later calls strtoll() by this name. */
long long strtoll_for_jansson(const char *text, char **end, int base) __asm__("__isoc23_strtoll")
    __attribute__((visibility("hidden")));

long long strtoll_for_jansson(const char *text, char **end, int base)
{
    return strtoll(text, end, base);
}
