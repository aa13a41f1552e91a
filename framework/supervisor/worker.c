#include "framework/supervisor/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "framework/supervisor/serve.h"
#include "framework/util.h"

enum { SUPERVISOR_END, WORKER_END };

static void close_once(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

int worker_spawn(struct worker *worker, const struct work *work, const struct worker *all,
                 size_t count)
{
    int control[2] = {-1, -1}, output[2] = {-1, -1};
    pid_t supervisor = getpid(), process = -1;
    /* A new record each time: an abandoned worker can still write to its own. */
    struct record *record =
        mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (record == MAP_FAILED)
        return errno;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control) == 0 &&
        pipe2(output, O_CLOEXEC) == 0)
        process = fork();
    int error = process < 0 ? errno : 0;

    if (process == 0) {
        for (size_t i = 0; i < count; i++)
            if (all[i].process) {
                close(all[i].control);
                close(all[i].output);
            }
        close(control[SUPERVISOR_END]);
        close(output[SUPERVISOR_END]);
        serve(work, supervisor, control[WORKER_END], output[WORKER_END], record);
    }

    close_once(&control[WORKER_END]);
    close_once(&output[WORKER_END]);
    /* After a fork, every page that is written costs a copy. */
    memset(worker, 0, offsetof(struct worker, capture.head));
    worker->process = process;
    worker->control = control[SUPERVISOR_END];
    worker->output = output[SUPERVISOR_END];
    worker->record = record;
    if (process < 0) {
        worker_release(worker);
        return error;
    }
    setpgid(process, process); /* on both sides, so that it holds whichever runs first */
    fcntl(worker->output, F_SETFL, O_NONBLOCK);
    madvise(record, sizeof *record, MADV_DONTFORK);
    return 0;
}

void worker_assign(struct worker *worker, size_t index, const struct job *job)
{
    record_reset(worker->record);
    worker->capture.total = 0;
    worker->has_job = true;
    worker->index = index;
    worker->job = *job;
    worker->started = monotonic_seconds();
    worker->ended = 0;
    worker->due = worker->started + job->timeout;
    /* If it has just died, reaping it will tell. */
    send(worker->control, &index, sizeof index, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void worker_drain(struct worker *worker)
{
    enum { MOST_READS = 16 }; /* 1 MiB, the most that a pipe holds */
    static char bytes[64 * KIB];
    for (int i = 0; i < MOST_READS && worker->output >= 0; i++) {
        ssize_t got = read(worker->output, bytes, sizeof bytes);
        if (got < 0)
            return;
        if (got == 0)
            close_once(&worker->output);
        capture_add(&worker->capture, bytes, (size_t)got);
    }
}

bool worker_reports_finished(struct worker *worker)
{
    char byte;
    ssize_t got = recv(worker->control, &byte, 1, MSG_DONTWAIT);
    if (got == 0 || (got < 0 && errno != EAGAIN))
        close_once(&worker->control);
    if (got != 1 || !worker->has_job || !worker->record->finished)
        return false;
    worker->ended = monotonic_seconds();
    return true;
}

void worker_kill(struct worker *worker, enum kill_reason reason, double patience)
{
    double now = monotonic_seconds();
    kill(-worker->process, SIGKILL);
    kill(worker->process, SIGKILL); /* it may have left its group */
    worker->killed = reason;
    worker->due = now + patience;
    if (worker->ended == 0)
        worker->ended = now;
}

bool worker_reap(struct worker *worker)
{
    /* Look without reaping: until then the number of its group cannot go to another process. */
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)worker->process, &info, WEXITED | WNOHANG | WNOWAIT) < 0 ||
        info.si_pid == 0)
        return false;
    /* A case can make us its tracer, and then its stops are reported too. */
    if (info.si_code == CLD_TRAPPED)
        return false;
    kill(-worker->process, SIGKILL);
    worker->reaped = waitpid(worker->process, &worker->wait_status, WNOHANG) > 0;
    while (waitpid(-worker->process, NULL, WNOHANG) > 0)
        ;
    if (worker->ended == 0)
        worker->ended = monotonic_seconds();
    return worker->reaped;
}

void worker_release(struct worker *worker)
{
    close_once(&worker->control);
    close_once(&worker->output);
    munmap(worker->record, sizeof *worker->record);
    worker->process = 0;
    worker->has_job = false;
}
