/* Declarations and checks. */
#ifndef FRAMEWORK_CASE_H
#define FRAMEWORK_CASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
/* For a function that gdrcheck.h declares too, and which therefore can never change. */
#define EXPORTED(name) __asm__("gdrcheck_" #name)
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

size_t page_size(void);

static inline size_t round_up(size_t value, size_t unit)
{
    return (value + unit - 1) / unit * unit;
}

/* Fixtures take HERE first, so that their failures name the line of the case. */
struct site {
    const char *file;
    int line;
};
#define HERE ((struct site){__FILE__, __LINE__})

/* Declaring a case */

#define ALL(...) ((const char *const[]){__VA_ARGS__, NULL})

struct case_spec {
    const char *suite, *name;
    struct site site;
    void (*body)(void);
    const char *claim;          /* one sentence: what a pass proves */
    const char *const *each;    /* axes, as "gpu" or "memory:device,managed" */
    const char *const *needs;   /* the first one unmet is the reason for a skip */
    const char *const *surveys; /* device classes that the body looks at without an axis */
    const char *after;          /* a control case, run first: unless it passes, this one skips */
    unsigned timeout_s;         /* 0 for the default */
    bool alone;                 /* no other case runs at the same time, whatever --jobs says */
    bool fresh_process;         /* runs in a process that no other case has used or will use */
    bool first; /* runs before the others but its control, so that a run that is cut short has it */
    bool lasts_duration; /* runs for case_duration(), by which its timeout grows */
};

void register_case(const struct case_spec *spec);

#define CASE(suite_, name_, ...)                                                                   \
    static void suite_##_##name_##_body(void);                                                     \
    static const struct case_spec suite_##_##name_##_spec = {.suite = #suite_,                     \
                                                             .name = #name_,                       \
                                                             .site = {__FILE__, __LINE__},         \
                                                             .body = suite_##_##name_##_body,      \
                                                             __VA_ARGS__};                         \
    __attribute__((constructor)) static void suite_##_##name_##_register(void)                     \
    {                                                                                              \
        register_case(&suite_##_##name_##_spec);                                                   \
    }                                                                                              \
    static void suite_##_##name_##_body(void)

/* What a running case can ask for */

/* The value of one of its axes; NULL if it has no such axis. */
const char *axis_value(const char *axis) EXPORTED(axis_value);
/* Depends only on the run's seed, the result's id and the round of --repeat. */
uint64_t case_seed(void);
/* Releases run in reverse order when the case returns, fails or skips. */
void defer(struct site at, void (*release)(struct site at, void *resource), void *resource);
/* Zeroed memory that lasts until every release deferred after it has run. */
void *scratch(struct site at, size_t size);
char *scratch_text(struct site at, const char *format, ...) PRINTF_LIKE(2, 3);

/* What it can report. Keys are lower-case words; values must not hold addresses. */

void observe_number(const char *key, intmax_t value) EXPORTED(observe_number);
void observe_text(const char *key, const char *value) EXPORTED(observe_text);
/* The message of a pass. */
void remark(const char *format, ...) PRINTF_LIKE(1, 2);
/* Added to a failure or crash until the next call, to say which turn of a loop it came in. */
void during(const char *format, ...) EXPORTED(during) PRINTF_LIKE(1, 2);
/* Named in the report if the process dies. Checks and fixtures set it too. */
#define STEP(text) step(HERE, text)

/* Checks. One that does not hold ends the case, and a case that makes none is an error. */

/* What a call of some API returned, with the means to name it as that API does. */
struct answer {
    const char *call;
    int code; /* 0 is success */
    const char *(*name)(int code);
};
/* An answer from the C library: `failed` is evaluated, then errno is read if it was true. */
#define ERRNO_IF(failed) (errno_begin(#failed), errno_answer(#failed, (failed)))

#define CHECK(condition) (STEP(#condition), check_true(HERE, #condition, (condition)))
#define CHECK_OK(call) CHECK_ANSWER(call, 0)
#define CHECK_ANSWER(call, expected) (STEP(#call), check_answer(HERE, (call), (expected)))
#define CHECK_TEXT(actual, expected)                                                               \
    (STEP(#actual), check_text(HERE, #actual, (actual), (expected)))
#define CHECK_POINTER(actual, expected)                                                            \
    (STEP(#actual), check_pointer(HERE, #actual, (actual), (expected)))
#define CHECK_INT(actual, relation, expected)                                                      \
    do {                                                                                           \
        STEP(#actual);                                                                             \
        intmax_t actual_ = (intmax_t)(actual);                                                     \
        intmax_t expected_ = (intmax_t)(expected);                                                 \
        check_int(HERE, #actual, actual_, #relation, expected_, actual_ relation expected_);       \
    } while (0)
/* For a claim that needs words of its own. */
#define CHECK_THAT(condition, ...)                                                                 \
    (STEP(#condition), (condition) ? count_check() : fail_at(HERE, __VA_ARGS__))
/* Set-up that has to succeed. It fails the case as a check does, but proves nothing. */
#define MUST(call) MUST_AT(HERE, call)
#define MUST_AT(at, call) (step(at, #call), must_succeed(at, (call)))

#define FAIL(...) fail_at(HERE, __VA_ARGS__)
/* Only for something absent. docs/reports.md lists the causes. */
_Noreturn void skip(const char *cause, const char *format, ...) EXPORTED(skip) PRINTF_LIKE(2, 3);

/* Behind the macros, and for fixtures that check on a case's behalf */

void step(struct site at, const char *text);
void count_check(void);
_Noreturn void fail_at(struct site at, const char *format, ...) PRINTF_LIKE(2, 3);
void must_succeed(struct site at, struct answer answer);
void check_true(struct site at, const char *text, bool holds);
void check_answer(struct site at, struct answer answer, int expected);
void check_text(struct site at, const char *text, const char *actual, const char *expected);
void check_pointer(struct site at, const char *text, const void *actual, const void *expected);
void check_int(struct site at, const char *text, intmax_t actual, const char *relation,
               intmax_t expected, bool holds);
void errno_begin(const char *call);
struct answer errno_answer(const char *call, bool failed);
const char *errno_name(int code);

#endif
