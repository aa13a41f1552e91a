/*
 * Process 1 of the guest, once init has mounted the host's files. It runs one command or, in a
 * cluster, as many as come. If it fails, the kernel panics and the launcher shows the console.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tools/sim/guest/session.h"
#include "tools/sim/tunnel.h"

static struct job job;

static _Noreturn void be_session(int socket)
{
    /* The sockets of the other sessions must close when the tunnel closes them. */
    enum { OWN_SOCKET = STDERR_FILENO + 1 };
    if (dup3(socket, OWN_SOCKET, O_CLOEXEC) < 0)
        die_unable_to("connect the session");
    closefrom(OWN_SOCKET + 1);
    if (job_receive(OWN_SOCKET, &job))
        session_run(OWN_SOCKET, &job);
    _exit(EXIT_SUCCESS);
}

static int start_session(int no_listener)
{
    (void)no_listener;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
        return -1;
    if (fork() == 0)
        be_session(ends[1]);
    close(ends[1]);
    return ends[0];
}

int main(int argc, char **argv)
{
    /* Anywhere else it would mount folders and rename the host. */
    if (getpid() != 1 || argc != 2)
        die(STATUS_USAGE, "the agent is only for the guest's init to run");
    int channel = open(argv[1], O_RDWR | O_CLOEXEC);
    if (channel < 0 || !channel_send(channel, MESSAGE_READY, NULL, 0))
        die_unable_to("reach the launcher");

    signal(SIGPIPE, SIG_IGN);
    if (!job_receive(channel, &job)) {
        signal(SIGCHLD, SIG_IGN); /* so that sessions and orphans leave no zombies */
        tunnel_run(channel, -1, start_session);
        die(STATUS_SIMULATOR_FAILED, "the launcher has gone");
    }
    session_run(channel, &job);
    for (;;) /* until the launcher stops the machine */
        pause();
}
