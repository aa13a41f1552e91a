#include "tools/sim/util.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOLDER_MODE = 0755 };

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list values)
{
    fputs("gdrcheck-sim: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
}

void complain(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    say(format, values);
    va_end(values);
}

void die(int status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    say(format, values);
    va_end(values);
    exit(status);
}

void die_unable_to(const char *action)
{
    die(STATUS_SIMULATOR_FAILED, "cannot %s: %s", action, strerror(errno));
}

__attribute__((format(printf, 1, 0))) static char *format_text(const char *format, va_list values)
{
    char *text;
    if (vasprintf(&text, format, values) < 0)
        die_unable_to("allocate memory");
    return text;
}

char *text_of(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = format_text(format, values);
    va_end(values);
    return text;
}

void *resized(void *items, size_t count, size_t item_size)
{
    items = reallocarray(items, count, item_size);
    if (!items)
        die_unable_to("allocate memory");
    return items;
}

void words_add(struct words *words, const char *format, ...)
{
    char **grown = resized(words->items, words->count + 2, sizeof *grown);
    va_list values;
    va_start(values, format);
    grown[words->count++] = format_text(format, values);
    va_end(values);
    grown[words->count] = NULL;
    words->items = grown;
}

void words_free(struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (struct words){0};
}

const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            die_unable_to("open /dev/null");
}

void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, FOLDER_MODE);
        *slash = '/';
    }
    mkdir(path, FOLDER_MODE);
}

/* guest/prepare follows the same rule. */
char *cache_path(const char *name)
{
    static const struct {
        const char *variable, *below;
    } places[] = {
        {"GDRCHECK_CACHE", ""},
        {"XDG_CACHE_HOME", "/gdrcheck"},
        {"HOME", "/.cache/gdrcheck"},
    };
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *base = variable(places[i].variable);
        if (base)
            return text_of("%s%s/%s", base, places[i].below, name);
    }
    return NULL;
}

char *own_path(void)
{
    char *launcher = realpath("/proc/self/exe", NULL);
    if (!launcher)
        die_unable_to("find the launcher's own path");
    return launcher;
}

char *support_path(const char *name)
{
    char *launcher = own_path();
    char *path = text_of("%s/sim/%s", dirname(launcher), name);
    free(launcher);
    if (access(path, R_OK))
        die(STATUS_SIMULATOR_FAILED, "cannot read %s: %s", path, strerror(errno));
    return path;
}
