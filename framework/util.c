#include "framework/util.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void *or_exit(void *memory)
{
    if (!memory) {
        fputs("gdrcheck: out of memory\n", stderr);
        _Exit(EXIT_TROUBLE);
    }
    return memory;
}

void *allocate(size_t size)
{
    return or_exit(calloc(1, size ? size : 1));
}

char *copy_text(const char *text)
{
    return or_exit(strdup(text));
}

char *vformat_text(const char *format, va_list arguments)
{
    char *text;
    return or_exit(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *format_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = vformat_text(format, arguments);
    va_end(arguments);
    return text;
}

void append_text(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *tail = vformat_text(format, arguments);
    va_end(arguments);

    size_t length = *text ? strlen(*text) : 0, tail_size = strlen(tail) + 1;
    *text = or_exit(realloc(*text, length + tail_size));
    memcpy(*text + length, tail, tail_size);
    free(tail);
}

void append_item(char **list, const char *separator, const char *item)
{
    append_text(list, "%s%s", *list ? separator : "", item);
}

bool same(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

void make_lower_case(char *text)
{
    for (; *text; text++)
        *text = (char)tolower((unsigned char)*text);
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static size_t blank_at(const char *text)
{
    FOR_EACH_NAME(blank, ALL(" ", "\t", "\xc2\xa0", "\xef\xbb\xbf"))
        if (*text == **blank && starts_with(text, *blank))
            return strlen(*blank);
    return 0;
}

const char *after_blanks(const char *text)
{
    while (blank_at(text))
        text += blank_at(text);
    return text;
}

void tidy_blanks(char *line)
{
    char *to = line;
    for (const char *from = after_blanks(line); *from;) {
        const char *next = *from > ' ' && *from <= '~' ? from : after_blanks(from);
        if (next == from)
            *to++ = *next++;
        else if (*next)
            *to++ = ' ';
        from = next;
    }
    *to = '\0';
}

bool is_word(const char *text)
{
    return text && *text && !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_-.")];
}

uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * HASH_PRIME;
    return hash;
}

bool has_name(const char *const *list, const char *name)
{
    FOR_EACH_NAME(entry, list)
        if (same(*entry, name))
            return true;
    return false;
}

/* The capacity is implied: the next power of two. */
void *make_room(void *items, size_t count, size_t item_size)
{
    if (items && count & (count - 1))
        return items;
    return or_exit(reallocarray(items, count ? 2 * count : 1, item_size));
}

size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

bool path_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0;
}

double seconds_awake(double step)
{
    const double longest_turn = 1.5, usual_turn = 0.1;
    return step > longest_turn ? usual_turn : step;
}

static struct {
    bool skips;
    double last_reading, skipped;
} suspension;

void clock_skips_suspension(bool skips)
{
    if (suspension.skips == skips)
        return;
    suspension.skips = false;
    suspension.last_reading = monotonic_seconds() + suspension.skipped;
    suspension.skips = skips;
}

double monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    double reading = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
    if (suspension.skips) {
        double step = reading - suspension.last_reading;
        suspension.skipped += step - seconds_awake(step);
        suspension.last_reading = reading;
    }
    return reading - suspension.skipped;
}

const char *signal_name(int signal)
{
    static _Thread_local char name[32];
#if __GLIBC_PREREQ(2, 32)
    if (sigabbrev_np(signal)) {
        snprintf(name, sizeof name, "SIG%s", sigabbrev_np(signal));
        return name;
    }
#endif
    snprintf(name, sizeof name, "signal %d", signal);
    return name;
}
