#include "tools/sim/launcher/remote.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tools/sim/launcher/options.h"
#include "tools/sim/launcher/relay.h"
#include "tools/sim/launcher/wire.h"

struct shape {
    int nodes, rails;
};

static struct sockaddr_un address_of(const char *cluster, const char *host)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "gdrcheck-sim/%s%s%s", cluster,
             host ? "/" : "", host ? host : "");
    return address;
}

/* An abstract socket has no file mode to keep others out. */
static bool is_own(int socket)
{
    struct ucred peer;
    return !getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) &&
           peer.uid == geteuid();
}

int remote_listen(const char *cluster, const char *host)
{
    struct sockaddr_un address = address_of(cluster, host);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) ||
        listen(listener, SOMAXCONN))
        die_unable_to("make the cluster's socket");
    return listener;
}

int remote_accept(int listener)
{
    int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (socket < 0)
        die_unable_to("accept a connection");
    if (is_own(socket))
        return socket;
    close(socket);
    return -1;
}

/* Gives -1 if this user has no such socket. */
static int connect_to(const char *host)
{
    const char *cluster = variable(CLUSTER_VARIABLE);
    if (!cluster)
        die(STATUS_USAGE, "--on and --rewire work only under gdrcheck-sim --nodes, which sets %s",
            CLUSTER_VARIABLE);
    struct sockaddr_un address = address_of(cluster, host);
    fill_closed_streams();
    int channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (channel < 0)
        die_unable_to("make a socket");
    if (!connect(channel, (struct sockaddr *)&address, sizeof address) && is_own(channel))
        return channel;
    close(channel);
    return -1;
}

int remote_run(const char *host, char **command)
{
    int channel = connect_to(host);
    if (channel < 0)
        die(STATUS_SIMULATOR_FAILED, "no guest '%s' is running", host);
    struct relay relay = relay_begin();
    int status = relay_command(&relay, channel, command, STDIN_FILENO);
    if (status == GUEST_ENDED)
        die(STATUS_SIMULATOR_FAILED, "%s ended before the command did", host);
    return status;
}

/* The cluster sends its shape, takes a fault, and closes the connection when that is in force. */
void remote_answer_rewire(int listener, int nodes, int rails)
{
    int socket = remote_accept(listener), fault;
    if (socket < 0)
        return;
    if (write_all(socket, &(struct shape){nodes, rails}, sizeof(struct shape)) &&
        recv(socket, &fault, sizeof fault, MSG_WAITALL) == sizeof fault)
        wire_set_fault(fault);
    close(socket);
}

/* Else a guest would go on for a minute with the MAC addresses that it learnt before. */
static bool forget_neighbours(const struct relay *as_root, int node)
{
    char *host = text_of(HOST_FORMAT, node);
    char *flush[] = {"/bin/ip", "neighbour", "flush", "all", NULL};
    int channel = connect_to(host);
    free(host);
    if (channel < 0)
        return true;
    int status = relay_command(as_root, channel, flush, -1);
    close(channel);
    return status == 0;
}

int remote_rewire(enum fault fault)
{
    struct shape shape;
    int wire = connect_to(NULL), wanted = fault;
    if (wire < 0 || recv(wire, &shape, sizeof shape, MSG_WAITALL) != sizeof shape)
        die(STATUS_SIMULATOR_FAILED, "the cluster is not running");
    need_rails_for(fault, shape.rails);
    if (!write_all(wire, &wanted, sizeof wanted) || read(wire, &wanted, 1) != 0)
        die_unable_to("change the wire");

    struct relay as_root = relay_begin();
    as_root.caller.uid = 0;
    for (int node = 1; node <= shape.nodes; node++)
        if (!forget_neighbours(&as_root, node))
            die(STATUS_SIMULATOR_FAILED, "cannot flush the neighbours of " HOST_FORMAT, node);
    return EXIT_SUCCESS;
}
