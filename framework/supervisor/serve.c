#include "framework/supervisor/serve.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "framework/supervisor/stop.h"
#include "framework/util.h"

static void become_worker(pid_t supervisor, int output)
{
    /* A group of its own: the terminal's ^C is the supervisor's, and kill(0) stays inside. */
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != supervisor)
        _exit(EXIT_TROUBLE);

    __fpurge(stdout);
    close(stop_descriptor());
    clock_skips_suspension(false);
    close(STDIN_FILENO);
    if (open("/dev/null", O_RDONLY) != STDIN_FILENO || dup2(output, STDOUT_FILENO) < 0 ||
        dup2(output, STDERR_FILENO) < 0)
        _exit(EXIT_TROUBLE);
    close(output);
    setvbuf(stdout, NULL, _IONBF, 0); /* so that a crash loses nothing printed */

    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
}

bool ready_soon(struct pollfd *polled, nfds_t count)
{
    enum { LOOKS = 64 };
    for (int i = 0; i < LOOKS; i++)
        if (poll(polled, count, 0) > 0)
            return true;
    return false;
}

static size_t next_index(int control)
{
    size_t index;
    ssize_t got;
    ready_soon(&(struct pollfd){.fd = control, .events = POLLIN}, 1);
    do
        got = recv(control, &index, sizeof index, 0);
    while (got < 0 && errno == EINTR);
    if (got != sizeof index)
        _exit(EXIT_TROUBLE);
    return index;
}

static void carry_out(const struct job *job, struct record *record)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (job->prepare)
        job->prepare(job->cell);
    execute(job, record);
}

void serve(const struct work *work, pid_t supervisor, int control, int output,
           struct record *record)
{
    become_worker(supervisor, output);
    for (;;) {
        struct job job = work->describe(work->context, next_index(control));
        carry_out(&job, record);
        if (send(control, "", 1, MSG_NOSIGNAL) != 1) {
            fputs("gdrcheck: something closed the worker's socket\n", stderr);
            _exit(EXIT_TROUBLE);
        }
        /* The supervisor kills it too, but may be busy forking the next one. */
        if (job.fresh_process)
            kill(-getpid(), SIGKILL);
    }
}
