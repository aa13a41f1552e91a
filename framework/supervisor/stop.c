#include "framework/supervisor/stop.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "framework/util.h"

static struct {
    sigset_t watched;
    int descriptor;
    double allowed, deadline;
    int signal;
    char reason[64];
} stop = {.descriptor = -1};

char *stop_watch(double deadline)
{
    static const int always[] = {SIGTERM, SIGINT, SIGQUIT, SIGCHLD};
    sigemptyset(&stop.watched);
    for (size_t i = 0; i < COUNT(always); i++)
        sigaddset(&stop.watched, always[i]);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* as by nohup */
        sigaddset(&stop.watched, SIGHUP);

    /* An ignored SIGCHLD is inherited, and would throw away the workers' exit statuses. */
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &stop.watched, NULL);
    stop.descriptor = signalfd(-1, &stop.watched, SFD_NONBLOCK | SFD_CLOEXEC);
    if (stop.descriptor < 0)
        return format_text("cannot watch for signals: %s", strerror(errno));

    clock_skips_suspension(true);
    stop.allowed = deadline;
    stop.deadline = monotonic_seconds() + deadline;
    return NULL;
}

void stop_forget_deadline(void)
{
    stop.allowed = 0;
}

static bool stop_is_overdue(void)
{
    return stop.allowed > 0 && monotonic_seconds() >= stop.deadline;
}

void stop_update(void)
{
    struct signalfd_siginfo info;
    while (read(stop.descriptor, &info, sizeof info) == sizeof info)
        if (info.ssi_signo != SIGCHLD && !stop.signal) {
            stop.signal = (int)info.ssi_signo;
            snprintf(stop.reason, sizeof stop.reason, "the run received %s",
                     signal_name(stop.signal));
        }
    if (!stop_reason() && stop_is_overdue())
        snprintf(stop.reason, sizeof stop.reason, "the run's deadline of %g s passed",
                 stop.allowed);
}

bool stop_came_with(int signal)
{
    enum { WAIT_MS = 20, MOST_WAITS = 10 };
    if (signal == SIGCHLD || sigismember(&stop.watched, signal) != 1)
        return false;
    for (int waits = 0; !stop.signal && waits < MOST_WAITS; waits++) {
        poll(&(struct pollfd){.fd = stop.descriptor, .events = POLLIN}, 1, WAIT_MS);
        stop_update();
    }
    return stop.signal == signal;
}

void stop_unwatch(void)
{
    stop_update();
    close(stop.descriptor);
    stop.descriptor = -1;
    clock_skips_suspension(false);
    sigprocmask(SIG_UNBLOCK, &stop.watched, NULL);
}

const char *stop_reason(void)
{
    return *stop.reason ? stop.reason : NULL;
}

int stop_signal(void)
{
    return stop.signal;
}

int stop_descriptor(void)
{
    return stop.descriptor;
}
