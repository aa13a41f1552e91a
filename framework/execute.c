#include "framework/execute.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "framework/fixture.h"
#include "framework/memcheck.h"
#include "framework/util.h"

struct release {
    struct release *earlier;
    struct site site;
    void (*release)(struct site at, void *resource);
    void *resource;
};

static struct {
    const struct job *job;
    struct record *record;
    pid_t process;
    pthread_t thread;
    jmp_buf way_out;
    struct release *_Atomic releases;
    bool releasing;
} running;

struct record *running_record(void)
{
    return running.record;
}

void redirect_record(struct record *record)
{
    running.record = record;
}

const char *axis_value(const char *axis)
{
    return running.job->cell ? cell_value(running.job->cell, axis) : NULL;
}

uint64_t case_seed(void)
{
    return running.job->seed;
}

void retire_process(void)
{
    running.record->retire = true;
}

double case_timeout(void)
{
    return running.job->timeout;
}

double case_duration(void)
{
    return running.job->duration;
}

static bool in_case_thread(void)
{
    return pthread_equal(pthread_self(), running.thread);
}

void step_call(const char *call)
{
    if (running.record && in_case_thread())
        copy_bounded(running.record->step_text, STEP_SIZE, call);
}

void step(struct site at, const char *text)
{
    if (!in_case_thread())
        return;
    copy_bounded(running.record->step_file, STEP_SIZE, at.file);
    running.record->step_line = at.line;
    step_call(text);
}

void during(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (in_case_thread())
        vsnprintf(running.record->during, STEP_SIZE, format, arguments);
    va_end(arguments);
}

/* A forked child must not go on to release its parent's fixtures or to run more cases. */
static void leave_if_forked(void)
{
    if (getpid() != running.process)
        _exit(running.record->status >= STATUS_FAIL);
}

static _Noreturn void end(enum status status, const char *cause, char *message)
{
    record_verdict(running.record, status, cause, message);
    free(message);
    leave_if_forked();
    if (!in_case_thread())
        pthread_exit(NULL);
    longjmp(running.way_out, 1);
}

void end_if_decided(void)
{
    if (running.record->status != STATUS_PASS)
        end(STATUS_PASS, "", NULL);
}

PRINTF_LIKE(2, 0) static char *located(struct site at, const char *format, va_list arguments)
{
    char *text = vformat_text(format, arguments);
    char *message = format_text("%s:%d: %s%s", at.file, at.line,
                                running.releasing ? "during clean-up: " : "", text);
    if (*running.record->during)
        append_text(&message, " (%s)", running.record->during);
    free(text);
    return message;
}

void fail_at(struct site at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = located(at, format, arguments);
    va_end(arguments);
    end(STATUS_FAIL, CAUSE_CHECK, message);
}

void fail_because(struct site at, const char *cause, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = located(at, format, arguments);
    va_end(arguments);
    end(STATUS_FAIL, cause, message);
}

void broken_at(struct site at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = located(at, format, arguments);
    va_end(arguments);
    end(STATUS_ERROR, CAUSE_BROKEN, message);
}

void skip(const char *cause, const char *format, ...)
{
    if (!is_word(cause))
        broken_at(running.job->site, "the cause of a skip must be one lower-case word");
    va_list arguments;
    va_start(arguments, format);
    char *message = vformat_text(format, arguments);
    va_end(arguments);
    end(STATUS_SKIP, cause, message);
}

void defer(struct site at, void (*release)(struct site at, void *resource), void *resource)
{
    struct release *entry = allocate(sizeof *entry);
    *entry = (struct release){running.releases, at, release, resource};
    while (!atomic_compare_exchange_weak(&running.releases, &entry->earlier, entry))
        ;
}

static void release_scratch(struct site at, void *memory)
{
    (void)at;
    free(memory);
}

void *free_later(struct site at, void *memory)
{
    defer(at, release_scratch, memory);
    return memory;
}

void *scratch(struct site at, size_t size)
{
    void *memory = calloc(1, size ? size : 1);
    if (!memory)
        broken_at(at, "no host memory for %zu bytes", size);
    return free_later(at, memory);
}

char *scratch_text(struct site at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = vformat_text(format, arguments);
    va_end(arguments);
    return free_later(at, text);
}

static void release_latest(void)
{
    struct release entry = *running.releases;
    free(running.releases);
    running.releases = entry.earlier;
    step(entry.site, "clean-up");
    entry.release(entry.site, entry.resource);
}

void with_own_releases(void (*body)(void *context), void *context)
{
    const struct release *earlier = running.releases;
    body(context);
    while (running.releases != earlier)
        release_latest();
}

/* Returns when `action` does, or when it ends the case. */
static void attempt(void (*action)(void))
{
    if (!setjmp(running.way_out))
        action();
    leave_if_forked();
}

void execute(const struct job *job, struct record *record)
{
    running.job = job;
    running.record = record;
    running.process = getpid();
    running.thread = pthread_self();
    running.releasing = false;

    memcheck_begin_job();
    step(job->site, "the start");
    attempt(job->body);
    if (job->must_check && !record->checked && record->status == STATUS_PASS) {
        char *message =
            format_text("%s:%d: the case checked nothing", job->site.file, job->site.line);
        record_verdict(record, STATUS_ERROR, CAUSE_NO_CHECKS, message);
        free(message);
    }

    running.releasing = true;
    record->during[0] = '\0';
    while (running.releases)
        attempt(release_latest);
    fflush(stdout);
    /* A failure jumps out of the case, and may leave memory to a process that is about to go. */
    enum memcheck_outcome memory = memcheck_end_job(record->status < STATUS_FAIL);
    if (memory == ERRORS_UNLOGGED)
        record_verdict(record, STATUS_ERROR, CAUSE_MEMCHECK,
                       "valgrind found errors, but could not log them; is TMPDIR full?");
    if (memory != NO_ERRORS)
        retire_process();
    record->finished = true;
}
