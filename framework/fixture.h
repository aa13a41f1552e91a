/* How fixtures tell the framework what a node has, and what cases may declare. */
#ifndef FRAMEWORK_FIXTURE_H
#define FRAMEWORK_FIXTURE_H

#include "framework/case.h"
#include "framework/cell.h"

/* A probe finds the devices of one class. It runs in a process of its own, before any case. */
struct probe_spec {
    const char *name;
    const char *finds;
    struct site site;
    void (*body)(void);
};

/* An axis ranges either over the devices of some classes or over fixed values. */
struct axis_spec {
    const char *name;
    const char *label; /* its name in results; by default the device's class, or `name` */
    const char *const *classes;
    const char *const *values; /* value V implies the need NAME.V, if that is declared */
    const char *surveys;       /* a class whose probe answers those needs for the whole node */
    /* Sees the cell with the new value last, and drops combinations that mean nothing. */
    bool (*applies)(const struct cell *cell);
    const char *none_cause, *none_message; /* the skip when it drops them all */
};

/* Something a case can need. Probes say whether each device meets it. */
struct need_spec {
    const char *name;
    const char *meaning;
};

/* Optional: a suite without one runs after those that have one. */
struct suite_spec {
    const char *name;
    int order;
    bool only_when_named;
};

void register_probe(const struct probe_spec *spec);
void register_axis(const struct axis_spec *spec);
void register_need(const struct need_spec *spec);
void register_suite(const struct suite_spec *spec);

#define REGISTER(kind, tag, ...)                                                                   \
    static const struct kind##_spec kind##_##tag = {__VA_ARGS__};                                  \
    __attribute__((constructor)) static void kind##_##tag##_register(void)                         \
    {                                                                                              \
        register_##kind(&kind##_##tag);                                                            \
    }                                                                                              \
    _Static_assert(true, "")
#define AXIS(tag, ...) REGISTER(axis, tag, .name = #tag, __VA_ARGS__)
#define SUITE(tag, ...) REGISTER(suite, tag, .name = #tag, __VA_ARGS__)
#define NEED(group, tag, meaning_)                                                                 \
    REGISTER(need, group##_##tag, .name = #group "." #tag, .meaning = (meaning_))
#define PROBE(tag, finds_)                                                                         \
    static void probe_##tag##_body(void);                                                          \
    REGISTER(probe, tag, .name = #tag, .finds = (finds_), .site = {__FILE__, __LINE__},            \
             .body = probe_##tag##_body);                                                          \
    static void probe_##tag##_body(void)

/* In a probe. One that finds no device says why, with skip(). */

void found_device(const char *name, const char *pci, const char *description);
/* One that is tested only when a list names it. */
void found_opt_in_device(const char *name, const char *pci, const char *description);
/* The key in reports is SUBJECT.KEY. */
void found_property(const char *subject, const char *key, const char *format, ...)
    PRINTF_LIKE(3, 4);
#define WHOLE_NODE "" /* in place of a device */
void found_met(const char *device, const char *need);
void found_unmet(const char *device, const char *need, const char *cause, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* In a probe or a case */

/* Ends the case if another thread or a child has already failed or skipped it. */
void end_if_decided(void);
/* For a change that cannot be undone: no other case will run in this process. */
void retire_process(void);
/* In seconds, so that a fixture can give up on a wait before the supervisor does. */
double case_timeout(void);
/* In seconds, from --duration. */
double case_duration(void);
/*
 * Runs the body, and then the releases that it deferred, so that a long loop holds no more than a
 * short one. No other thread may defer anything meanwhile.
 */
void with_own_releases(void (*body)(void *context), void *context);
/* Frees the memory, which may be NULL, when the case ends. Returns it. */
void *free_later(struct site at, void *memory);
/* Names the library call about to be made, keeping the line of the last step. */
void step_call(const char *call);
/* Ends with an error: the harness or a fixture could not do its part, and nothing was judged. */
_Noreturn void broken_at(struct site at, const char *format, ...) PRINTF_LIKE(2, 3);
/* A failure with a cause other than a check that did not hold. */
_Noreturn void fail_because(struct site at, const char *cause, const char *format, ...)
    PRINTF_LIKE(3, 4);

#endif
