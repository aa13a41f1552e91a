#include "tools/sim/guest/session.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/sim/command.h"

enum { STILL_RUNNING = -1 };

/* The three streams have the indexes of their descriptors. */
enum source { STDIN, STDOUT, STDERR, CHANNEL, CHILDREN, SOURCE_COUNT };

static struct pollfd sources[SOURCE_COUNT];

/* The piece that the command has not yet taken whole. */
static struct message input;
static size_t input_taken;

static bool is_only_session(void)
{
    return getpid() == 1;
}

static void stop_watching(enum source source)
{
    if (sources[source].fd >= 0)
        close(sources[source].fd);
    sources[source].fd = -1;
}

/* Gives the command's end. The caller owns the pipe so that it can open /dev/stdout. */
static int make_stream(enum source stream, const struct caller *caller)
{
    int ends[2];
    bool outward = stream != STDIN;
    if (pipe2(ends, O_CLOEXEC) || fchown(ends[1], caller->uid, caller->gid) ||
        fcntl(ends[!outward], F_SETFL, O_NONBLOCK))
        die_unable_to("make a pipe");
    sources[stream] = (struct pollfd){.fd = ends[!outward], .events = outward ? POLLIN : 0};
    return ends[outward];
}

static pid_t start(const struct job *job)
{
    sources[STDIN].fd = -1;
    int streams[] = {is_only_session() ? open("/dev/null", O_RDONLY | O_CLOEXEC)
                                       : make_stream(STDIN, &job->caller),
                     make_stream(STDOUT, &job->caller), make_stream(STDERR, &job->caller)};
    pid_t command = fork();
    if (command < 0)
        die_unable_to("start a process");
    if (command == 0) {
        if (dup2(streams[STDIN], STDIN) < 0 || dup2(streams[STDOUT], STDOUT) < 0 ||
            dup2(streams[STDERR], STDERR) < 0 || setsid() < 0)
            die_unable_to("connect the command");
        job_become(job);
    }
    for (enum source stream = STDIN; stream <= STDERR; stream++)
        close(streams[stream]);
    return command;
}

/* Gives the number of bytes. */
static ssize_t relay_output(enum source stream)
{
    static char chunk[CHUNK_BYTES];
    ssize_t size = read(sources[stream].fd, chunk, sizeof chunk);
    enum message_type type = stream == STDOUT ? MESSAGE_STDOUT : MESSAGE_STDERR;
    if (size <= 0)
        stop_watching(stream);
    else if (!channel_send(sources[CHANNEL].fd, type, chunk, size))
        die_unable_to("send output");
    return size;
}

/* If the input has ended or the command has closed it, the launcher is asked for no more. */
static void relay_input(void)
{
    ssize_t size = input.size ? write(sources[STDIN].fd, (char *)input.data + input_taken,
                                      input.size - input_taken)
                              : 0;
    if (size > 0)
        input_taken += size;
    else if (size == 0 || errno != EAGAIN)
        stop_watching(STDIN);
    sources[STDIN].events = input_taken < input.size ? POLLOUT : 0;
    if (size > 0 && input_taken == input.size)
        channel_send(sources[CHANNEL].fd, MESSAGE_STDIN_TAKEN, NULL, 0);
}

static void obey_launcher(pid_t command)
{
    struct message message;
    if (!channel_receive(sources[CHANNEL].fd, &message))
        die(STATUS_SIMULATOR_FAILED, "the launcher has gone");
    if (message.type == MESSAGE_STDIN) {
        free(input.data);
        input = message;
        input_taken = 0;
        relay_input();
        return;
    }
    int value = message_int(&message);
    if (message.type == MESSAGE_SIGNAL)
        kill(command, value);
    else if (message.type == MESSAGE_TERMINAL_SIGNAL)
        killpg(command, value);
    else if (message.type == MESSAGE_READER_GONE && (value == STDOUT || value == STDERR))
        stop_watching(value);
    free(message.data);
}

/* Process 1 also inherits every orphan. Gives the command's status once it has ended. */
static int reap(pid_t command)
{
    struct signalfd_siginfo unused;
    if (read(sources[CHILDREN].fd, &unused, sizeof unused) < 0)
        die_unable_to("read a signal");
    int status;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;)
        if (child == command)
            return shell_status(status);
    return STILL_RUNNING;
}

static int supervise(pid_t command)
{
    int status = STILL_RUNNING;
    while (status == STILL_RUNNING) {
        if (poll(sources, SOURCE_COUNT, -1) < 0)
            die_unable_to("wait for the command");
        if (sources[STDIN].revents)
            relay_input();
        for (enum source stream = STDOUT; stream <= STDERR; stream++)
            if (sources[stream].revents)
                relay_output(stream);
        if (sources[CHANNEL].revents)
            obey_launcher(command);
        if (sources[CHILDREN].revents)
            status = reap(command);
    }
    return status;
}

/* Relays only what has been written so far, since a process left running may write for ever. */
static void finish(void)
{
    if (is_only_session()) {
        kill(-1, SIGKILL);
        while (wait(NULL) > 0)
            continue;
    }
    for (enum source stream = STDOUT; stream <= STDERR; stream++) {
        int left = 0;
        ioctl(sources[stream].fd, FIONREAD, &left);
        while (left > 0 && sources[stream].fd >= 0)
            left -= (int)relay_output(stream);
    }
    sync();
}

void session_run(int channel, const struct job *job)
{
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    int children = signalfd(-1, &child_ended, SFD_CLOEXEC);
    if (children < 0 || sigprocmask(SIG_BLOCK, &child_ended, NULL))
        die_unable_to("catch signals");
    sources[CHANNEL] = (struct pollfd){.fd = channel, .events = POLLIN};
    sources[CHILDREN] = (struct pollfd){.fd = children, .events = POLLIN};

    int status = supervise(start(job));
    finish();
    if (!channel_send_int(channel, MESSAGE_STATUS, status))
        die_unable_to("send the status");
}
