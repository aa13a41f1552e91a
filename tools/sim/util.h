/* Errors, strings and places for the launcher and the agent, which both end on any error. */
#ifndef SIM_UTIL_H
#define SIM_UTIL_H

#include <stddef.h>

enum { STATUS_USAGE = 2, STATUS_SIMULATOR_FAILED = 125 };

__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);
__attribute__((format(printf, 2, 3))) _Noreturn void die(int status, const char *format, ...);
/* Adds the text of errno. */
_Noreturn void die_unable_to(const char *action);

/* A new string. */
__attribute__((format(printf, 1, 2))) char *text_of(const char *format, ...);

/* As reallocarray(). The count must not be 0. */
void *resized(void *items, size_t count, size_t item_size);

/* A list that owns its strings and ends in NULL, as execv() wants it. */
struct words {
    char **items;
    size_t count;
};

__attribute__((format(printf, 2, 3))) void words_add(struct words *words, const char *format, ...);
void words_free(struct words *words);

/* NULL when the variable is unset or empty. */
const char *variable(const char *name);

/* So that no descriptor of ours takes the number of a standard stream. */
void fill_closed_streams(void);

/* Like mkdir -p. A failure shows when the folder is used. */
void make_folders(char *path);

/* These give new strings. The first is NULL when the environment names no cache. */
char *cache_path(const char *name);
char *own_path(void);
char *support_path(const char *name);

#endif
