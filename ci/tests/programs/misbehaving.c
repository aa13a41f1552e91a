/* Cases that do everything a case or a driver should not. Some leave files under $TRACES. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixtures/concurrent.h"
#include "framework/execute.h"
#include "framework/fixture.h"

SUITE(good, .order = -1);
SUITE(bad, .order = 100);
SUITE(later, .order = 101);
SUITE(held, .order = 99, .only_when_named = true);
SUITE(guest, .order = 0, .only_when_named = true);

#define CLAIM .claim = "It misbehaves."
#define HOSTILE                                                                                    \
    "\"'<&>]]> \\ # TODO # SKIP\nok 99 - forged\r\nBail out!\n  ...\n\033[31m\t: "                 \
    "\xff\xc0\x80\xed\xa0\x80\xef\xbf\xbe\xe2\x80\xa8 \xc3\xa9"

static void leave_trace(const char *name, long number)
{
    FILE *file = fopen(scratch_text(HERE, "%s/%s", getenv("TRACES"), name), "a");
    if (!file)
        broken_at(HERE, "cannot write under $TRACES");
    fprintf(file, "%ld\n", number);
    fclose(file);
}

static _Noreturn void wait_for_ever(void)
{
    leave_trace("waiting", getpid());
    for (;;)
        pause();
}

static void pass(void)
{
    observe_number("process", getpid());
    observe_number("seed", (intmax_t)(case_seed() >> 16));
    CHECK(getpid() != getppid());
}

CASE(good, first, CLAIM)
{
    pass();
}

CASE(good, fresh, CLAIM, .fresh_process = true)
{
    pass();
}

CASE(good, second, CLAIM)
{
    pass();
}

CASE(later, last, CLAIM)
{
    pass();
}

CASE(bad, crash, CLAIM)
{
    printf("last words");
    during("round %d", 3);
    STEP("about to crash");
    raise(SIGSEGV);
}

CASE(bad, abort, CLAIM)
{
    abort();
}

CASE(bad, exit, CLAIM)
{
    pass();
    exit(0);
}

CASE(bad, quick_exit, CLAIM)
{
    pass();
    _exit(0);
}

CASE(bad, thread_exit, CLAIM)
{
    pass();
    pthread_exit(NULL);
}

CASE(bad, kill_group, CLAIM)
{
    kill(0, SIGTERM);
}

CASE(bad, close_descriptors, CLAIM)
{
    for (int descriptor = 0; descriptor < 1024; descriptor++)
        close(descriptor);
    pass();
}

CASE(bad, overwrite_record, CLAIM)
{
    pass();
    running_record()->status = 0x55555555;
}

CASE(bad, nothing_checked, CLAIM)
{
    MUST(ERRNO_IF(chdir("/")));
}

CASE(bad, hang, CLAIM)
{
    wait_for_ever();
}

CASE(bad, own_timeout, CLAIM, .timeout_s = 1)
{
    wait_for_ever();
}

CASE(bad, block_signals, CLAIM)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    wait_for_ever();
}

CASE(bad, stop, CLAIM)
{
    raise(SIGSTOP);
}

CASE(bad, print_for_ever, CLAIM)
{
    for (;;)
        printf("%4095s\n", "more");
}

CASE(bad, traceable, CLAIM)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    wait_for_ever();
}

CASE(held, in_driver, CLAIM, .each = ALL("device"))
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    wait_for_ever();
}

CASE(held, next, CLAIM, .each = ALL("device"))
{
    wait_for_ever();
}

CASE(held, names_its_worker, CLAIM, .each = ALL("gpu"))
{
    observe_number("worker", getpid());
    CHECK(true);
}

CASE(held, until_told, CLAIM)
{
    leave_trace("waiting", getpid());
    while (access(scratch_text(HERE, "%s/told", getenv("TRACES")), F_OK))
        usleep(10000);
    CHECK(true);
}

/* Only where the simulator's guest has set up its NIC, and the test has asked for it. */
static void tell_guest_kernel(const char *path, const char *text)
{
    if (!getenv("MAY_HARM_THE_KERNEL") || access("/sys/class/infiniband/rxe0", F_OK))
        skip("unsupported", "it is only for a throwaway guest");
    int file = open(path, O_WRONLY | O_CLOEXEC);
    CHECK_INT(write(file, text, strlen(text)), ==, strlen(text));
    close(file);
}

CASE(guest, logs_a_fault, CLAIM)
{
    tell_guest_kernel("/dev/kmsg", "amdgpu: GPU reset begin!\n");
}

CASE(guest, panics, CLAIM, .each = ALL("gpu"))
{
    tell_guest_kernel("/proc/sysrq-trigger", "c");
}

static void start_stray(void)
{
    int started[2];
    MUST(ERRNO_IF(pipe(started)));
    if (fork() == 0) {
        setsid();
        leave_trace("strays", getpid());
        if (fork() == 0)
            leave_trace("strays", getpid());
        close(started[1]);
        for (;;)
            pause();
    }
    close(started[1]);
    CHECK_INT(read(started[0], &(char){0}, 1), ==, 0);
    close(started[0]);
}

CASE(bad, stray, CLAIM)
{
    start_stray();
}

static void hang_in_child(int channel, const void *unused)
{
    (void)channel, (void)unused;
    wait_for_ever();
}

CASE(bad, child_hangs, CLAIM)
{
    child_wait(HERE, child_start(HERE, hang_in_child, NULL));
}

CASE(bad, stray_then_hang, CLAIM)
{
    start_stray();
    wait_for_ever();
}

CASE(bad, fail_in_child, CLAIM)
{
    pass();
    if (fork() == 0)
        CHECK_INT(1 + 1, ==, 3);
    wait(NULL);
}

static void *crash_soon(void *unused)
{
    usleep(200000);
    raise(SIGBUS);
    return unused;
}

CASE(bad, crash_afterwards, CLAIM)
{
    pthread_t thread;
    CHECK_INT(pthread_create(&thread, NULL, crash_soon, NULL), ==, 0);
}

/* Holds a lock for a second: shared, or exclusive for a case that should have no company. */
static void take_a_second(int lock)
{
    const char *traces = getenv("TRACES");
    int file = open(traces ? traces : "/", O_RDONLY);
    CHECK_OK(ERRNO_IF(flock(file, lock | LOCK_NB)));
    CHECK_INT(sleep(1), ==, 0);
    close(file);
}

CASE(bad, slow, CLAIM, .fresh_process = true)
{
    take_a_second(LOCK_SH);
}

CASE(bad, alone, CLAIM, .alone = true)
{
    take_a_second(LOCK_EX);
}

CASE(bad, slow_too, CLAIM, .fresh_process = true)
{
    take_a_second(LOCK_SH);
}

CASE(bad, flood, CLAIM)
{
    puts("the first line");
    for (size_t i = 0; i < 100 * KIB; i++)
        printf("%1023s\n", "flood");
    puts("the last line");
    FAIL("after 100 MiB");
}

CASE(bad, hostile_failure, CLAIM)
{
    fwrite("\0" HOSTILE, 1, sizeof HOSTILE, stderr);
    observe_text("text", HOSTILE);
    FAIL("%s", HOSTILE);
}

CASE(bad, hostile_skip, CLAIM)
{
    skip("hostile", "%s", HOSTILE);
}

CASE(bad, hostile_pass, CLAIM)
{
    fputs(HOSTILE, stdout);
    remark("%s", HOSTILE);
    pass();
}

CASE(bad, long_message, CLAIM)
{
    FAIL("%100000s", "long");
}

CASE(bad, wrong_answer, CLAIM)
{
    CHECK_OK(ERRNO_IF(open("/no/such/file", O_RDONLY) < 0));
}

static void crash_in_release(struct site at, void *unused)
{
    (void)at, (void)unused;
    abort();
}

CASE(bad, fail_then_crash, CLAIM)
{
    defer(HERE, crash_in_release, NULL);
    FAIL("the first fault");
}

CASE(bad, every_third_round, CLAIM)
{
    static int rounds;
    CHECK(++rounds < 3);
}

/* A class of devices whose names a driver chose. */
PROBE(odd, "odd")
{
    found_device("<odd&\"#\xff>", "", HOSTILE);
    found_property("<odd&\"#\xff>", "name", "%s", HOSTILE);
}

AXIS(odd, .classes = ALL("odd"));

CASE(bad, hostile_device, CLAIM, .each = ALL("odd"))
{
    FAIL("on %s", axis_value("odd"));
}
