#include "tools/sim/launcher/cluster.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/sim/command.h"
#include "tools/sim/launcher/environment.h"
#include "tools/sim/launcher/guest.h"
#include "tools/sim/launcher/remote.h"
#include "tools/sim/launcher/wire.h"
#include "tools/sim/tunnel.h"

static struct machine machines[MAX_NODES];

static struct node {
    struct machine *machine;
    char name[sizeof "n-2147483648"];
    int listener;
    atomic_bool has_ended;
} nodes[MAX_NODES];

static void restore_environment(const struct words *variables)
{
    clearenv();
    for (size_t i = 0; i < variables->count; i++)
        if (putenv(variables->items[i]))
            die_unable_to("set a variable");
}

static void set_up_guests(const struct options *options, const struct rocm *rocm,
                          const struct words *own_words, const struct relay *relay)
{
    static struct words outside; /* the environment goes on using its strings */
    for (char **variable = environ; *variable; variable++)
        words_add(&outside, "%s", *variable);

    for (int i = 0; i < options->nodes; i++) {
        struct settings settings = options->node;
        if (i != options->nodes - 1)
            settings.fault = NO_FAULT;
        struct words way_in = {0};
        for (size_t word = 0; word < own_words->count; word++)
            words_add(&way_in, "%s", own_words->items[word]);
        const char *more[] = {own_words->items[0], "--on", nodes[i].name, "--"};
        for (size_t word = 0; word < COUNT_OF(more); word++)
            words_add(&way_in, "%s", more[word]);

        simulate_in_environment(&settings, rocm, &way_in);
        guest_set_up(&machines[i], relay, nodes[i].name);
        channel_send(machines[i].channel, MESSAGE_SERVE, NULL, 0);
        restore_environment(&outside);
        words_free(&way_in);
    }
}

static void *serve(void *argument)
{
    struct node *node = argument;
    tunnel_run(node->machine->channel, node->listener, remote_accept);
    node->has_ended = true;
    close(node->listener);
    return NULL;
}

/* Backslashes only where a shell needs them, so that a script can mostly use the value unquoted. */
static void publish_launcher(void)
{
    char *program = own_path(), *quoted = resized(NULL, strlen(program) + 1, 2), *end = quoted;
    for (const char *letter = program; *letter; letter++) {
        if (strchr(" \t!\"#$&'()*;<>?[\\]^`{|}", *letter))
            *end++ = '\\';
        *end++ = *letter;
    }
    char *launcher = text_of("%.*s --on %%h --", (int)(end - quoted), quoted);
    set_variable("GDRCHECK_LAUNCH", launcher);
    free(launcher);
    free(quoted);
    free(program);
}

/* Gives the listener of the wire. */
static int open_sockets(int count)
{
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        die_unable_to("name the cluster");
    char cluster[2 * sizeof random + 1], hosts[MAX_NODES * sizeof nodes->name], *end = hosts;
    snprintf(cluster, sizeof cluster, "%016" PRIx64, random);
    for (int i = 0; i < count; i++) {
        nodes[i].listener = remote_listen(cluster, nodes[i].name);
        end = stpcpy(stpcpy(end, i ? "," : ""), nodes[i].name);
    }
    set_variable(CLUSTER_VARIABLE, cluster);
    set_variable("GDRCHECK_HOSTS", hosts);
    publish_launcher();
    return remote_listen(cluster, NULL);
}

/* It stays in our process group, where the terminal reaches it, and it ends when we do. */
static pid_t start_command(char **command, const struct relay *relay)
{
    pid_t parent = getpid(), child = fork();
    if (child < 0)
        die_unable_to("start a process");
    if (child)
        return child;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
        _exit(STATUS_SIMULATOR_FAILED);
    relay_undo(relay);
    _exit(become_command(command));
}

static int supervise(const struct options *options, const struct relay *relay, pid_t command,
                     int wire)
{
    enum { SIGNALS, WIRE };
    struct pollfd sources[] = {
        [SIGNALS] = {.fd = relay->signals, .events = POLLIN},
        [WIRE] = {.fd = wire, .events = POLLIN},
    };
    int status;
    while (waitpid(command, &status, WNOHANG) != command) {
        if (poll(sources, COUNT_OF(sources), -1) < 0)
            die_unable_to("wait for the command");
        if (sources[WIRE].revents)
            remote_answer_rewire(wire, options->nodes, options->node.nics);
        if (sources[SIGNALS].revents) {
            struct caught_signal caught = relay_read_signal(relay);
            if (!caught.from_terminal && caught.number != SIGCHLD)
                kill(command, caught.number);
        }
    }
    return shell_status(status);
}

static void catch_child_signal_too(const struct relay *relay)
{
    sigset_t caught = relay->caught;
    sigaddset(&caught, SIGCHLD);
    if (sigprocmask(SIG_BLOCK, &caught, NULL) || signalfd(relay->signals, &caught, 0) < 0)
        die_unable_to("catch signals");
}

int cluster_run(const struct options *options, const struct rocm *rocm,
                const struct words *own_words)
{
    for (int i = 0; i < options->nodes; i++) {
        machine_start(nodes[i].machine = &machines[i], &options->node, i + 1);
        snprintf(nodes[i].name, sizeof nodes[i].name, HOST_FORMAT, i + 1);
    }
    struct relay relay = relay_begin();
    set_up_guests(options, rocm, own_words, &relay);
    int wire = open_sockets(options->nodes);
    catch_child_signal_too(&relay);

    /* The threads start after the fork, and with the signals blocked. */
    pid_t command = start_command(options->command, &relay);
    wire_set_fault(options->wire_fault);
    wire_start(machines, options->nodes, options->node.nics);
    for (int i = 0; i < options->nodes; i++) {
        pthread_t thread;
        if ((errno = pthread_create(&thread, NULL, serve, &nodes[i])) ||
            (errno = pthread_detach(thread)))
            die_unable_to("start a thread");
    }

    int status = supervise(options, &relay, command, wire);
    for (int i = 0; i < options->nodes; i++) {
        char *failure = text_of("%s ended before the command did", nodes[i].name);
        machine_stop(&machines[i], nodes[i].has_ended ? failure : NULL);
        free(failure);
    }
    return status;
}
