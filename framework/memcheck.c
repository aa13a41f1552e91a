#include "framework/memcheck.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "framework/util.h"

#ifdef HAVE_VALGRIND_HEADERS
#include <valgrind/memcheck.h>
#endif

/* ci/memcheck has valgrind print it on the line before each error. */
#define ERROR_MARK "MEMCHECK-ERROR\n"
enum { SLOWDOWN = 20 };

static const char *folder; /* NULL unless this is such a run */
static pid_t own_worker;   /* this process, or the one that it descends from */
static unsigned inherited_errors;

#ifdef HAVE_VALGRIND_HEADERS

static const char *obstacle(void)
{
    char byte = 0, validity;
    /* Other tools, and the bare processor, answer 0. */
    return VALGRIND_GET_VBITS(&byte, &validity, 1) ? NULL : "it is not under valgrind's memcheck";
}

static void search_for_leaks(bool logged)
{
    if (logged)
        VALGRIND_DO_ADDED_LEAK_CHECK;
    else
        VALGRIND_DO_QUICK_LEAK_CHECK;
}

static unsigned errors_so_far(void)
{
    return VALGRIND_COUNT_ERRORS;
}

#else

static const char *obstacle(void)
{
    return "it was built without valgrind/memcheck.h; install that, then run make again";
}

static void search_for_leaks(bool logged)
{
    (void)logged;
}

static unsigned errors_so_far(void)
{
    return 0;
}

#endif

/* Valgrind goes on writing to the log under its new name, which says whose child this is. */
static void name_log_after_worker(void)
{
    if (!own_worker)
        return;
    char *name = format_text("%s/%d", folder, (int)getpid());
    char *new_name = format_text("%s/%d.%d", folder, (int)own_worker, (int)getpid());
    rename(name, new_name);
    free(name);
    free(new_name);
}

char *memcheck_prepare(void)
{
    const char *named = getenv("GDRCHECK_MEMCHECK");
    if (!named)
        return NULL;
    char *log = format_text("%s/%d", named, (int)getpid());
    const char *problem = obstacle();
    if (!problem && (*named != '/' || !path_exists(log)))
        problem = "valgrind does not log to the folder in GDRCHECK_MEMCHECK";
    free(log);
    if (problem)
        return format_text("this gdrcheck cannot check memory: %s", problem);
    folder = named;
    pthread_atfork(NULL, NULL, name_log_after_worker);
    return NULL;
}

bool memcheck_is_on(void)
{
    return folder;
}

double memcheck_timeout(double seconds)
{
    return folder ? SLOWDOWN * seconds : seconds;
}

void memcheck_begin_job(void)
{
    if (!folder || own_worker == getpid())
        return;
    own_worker = getpid();
    search_for_leaks(false); /* what the supervisor lost is no case's fault */
    inherited_errors = errors_so_far();
}

static void add_unreadable(char **text, const char *path)
{
    append_text(text, ERROR_MARK "cannot read %s: %s\n", path, strerror(errno));
}

static void add_log(char **text, const char *path)
{
    char bytes[4 * KIB];
    FILE *log = fopen(path, "re");
    for (size_t size; log && (size = fread(bytes, 1, sizeof bytes, log));)
        append_text(text, "%.*s", (int)size, bytes);
    if (!log || ferror(log))
        add_unreadable(text, path);
    if (log)
        fclose(log);
}

/* The logs of a worker and its children, or NULL if they hold no error. */
static char *read_logs(pid_t worker, bool remove_them)
{
    if (!folder)
        return NULL;
    char *text = copy_text("");
    DIR *logs = opendir(folder);
    if (!logs)
        add_unreadable(&text, folder);
    for (const struct dirent *entry; logs && (entry = readdir(logs));) {
        pid_t owner = (pid_t)strtol(entry->d_name, NULL, 10);
        if (!owner || (worker != EVERY_PROCESS && owner != worker))
            continue;
        char *path = format_text("%s/%s", folder, entry->d_name);
        add_log(&text, path);
        if (remove_them)
            unlink(path);
        free(path);
    }
    if (logs)
        closedir(logs);
    if (strstr(text, ERROR_MARK))
        return text;
    free(text);
    return NULL;
}

enum memcheck_outcome memcheck_end_job(bool look_for_leaks)
{
    if (folder && look_for_leaks)
        search_for_leaks(true);
    char *text = read_logs(own_worker, false);
    bool logged = text;
    free(text);
    if (logged)
        return ERRORS_LOGGED;
    return folder && errors_so_far() != inherited_errors ? ERRORS_UNLOGGED : NO_ERRORS;
}

static const char *after_prefix(const char *line)
{
    return after_blanks(line + strspn(line, "=0123456789"));
}

static char *summary_of(const char *text)
{
    size_t count = 0;
    for (const char *mark = text; (mark = strstr(mark, ERROR_MARK)); mark++)
        count++;
    const char *first = after_prefix(strstr(text, ERROR_MARK) + strlen(ERROR_MARK));
    if (starts_with(first, "Thread ") && strchr(first, '\n'))
        first = after_prefix(strchr(first, '\n') + 1);
    return format_text("valgrind found %zu error%s: %.*s", count, count == 1 ? "" : "s, first",
                       (int)strcspn(first, "\n"), first);
}

struct memcheck_errors memcheck_take(pid_t worker)
{
    if (folder && worker == EVERY_PROCESS)
        search_for_leaks(true);
    /* The supervisor's log stays, since ci/memcheck reads what is added to it later. */
    char *text = read_logs(worker, worker != EVERY_PROCESS);
    return (struct memcheck_errors){text ? summary_of(text) : NULL, text};
}
