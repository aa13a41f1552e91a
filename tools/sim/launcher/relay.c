#include "tools/sim/launcher/relay.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/sim/settings.h"
#include "tools/sim/util.h"

enum { STILL_RUNNING = -2 };

static const int relayed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

static struct caller describe_caller(void)
{
    struct caller caller = {.uid = geteuid(), .gid = getegid(), .umask = umask(0)};
    umask(caller.umask);
    if (getrlimit(RLIMIT_NOFILE, &caller.open_files))
        die_unable_to("read the limit on open files");
    sigemptyset(&caller.ignored_signals);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (!sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN)
            sigaddset(&caller.ignored_signals, number);
    }
    return caller;
}

struct relay relay_begin(void)
{
    struct relay relay = {.caller = describe_caller()};
    sigemptyset(&relay.caught);
    for (size_t i = 0; i < COUNT_OF(relayed_signals); i++)
        sigaddset(&relay.caught, relayed_signals[i]);
    relay.signals = signalfd(-1, &relay.caught, SFD_CLOEXEC);
    if (relay.signals < 0 || sigprocmask(SIG_BLOCK, &relay.caught, &relay.blocked))
        die_unable_to("catch signals");
    signal(SIGPIPE, SIG_IGN);
    return relay;
}

void relay_undo(const struct relay *relay)
{
    if (!sigismember(&relay->caller.ignored_signals, SIGPIPE))
        signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_SETMASK, &relay->blocked, NULL);
}

struct caught_signal relay_read_signal(const struct relay *relay)
{
    struct signalfd_siginfo caught;
    if (read(relay->signals, &caught, sizeof caught) != sizeof caught)
        die_unable_to("read a signal");
    return (struct caught_signal){(int)caught.ssi_signo, caught.ssi_code == SI_KERNEL};
}

static void relay_signal(const struct relay *relay, int channel)
{
    struct caught_signal caught = relay_read_signal(relay);
    channel_send_int(channel, caught.from_terminal ? MESSAGE_TERMINAL_SIGNAL : MESSAGE_SIGNAL,
                     caught.number);
}

/* False if there was nothing to send after all. An error counts as the end of the input. */
static bool relay_input(int channel, int input)
{
    static char chunk[CHUNK_BYTES];
    ssize_t size = read(input, chunk, sizeof chunk);
    if (size < 0 && errno == EAGAIN)
        return false;
    channel_send(channel, MESSAGE_STDIN, chunk, size < 0 ? 0 : size);
    return true;
}

static void relay_output(int channel, int fd, const struct message *message)
{
    if (!write_all(fd, message->data, message->size))
        channel_send_int(channel, MESSAGE_READER_GONE, fd);
}

static int on_message(int channel, bool *wants_input)
{
    struct message message;
    if (!channel_receive(channel, &message))
        return GUEST_ENDED;
    int status = STILL_RUNNING;
    switch (message.type) {
    case MESSAGE_STDIN_TAKEN:
        *wants_input = true;
        break;
    case MESSAGE_STDOUT:
        relay_output(channel, STDOUT_FILENO, &message);
        break;
    case MESSAGE_STDERR:
        relay_output(channel, STDERR_FILENO, &message);
        break;
    case MESSAGE_STATUS:
        status = message_int(&message);
        break;
    default:
        status = GUEST_ENDED;
    }
    free(message.data);
    return status;
}

int relay_command(const struct relay *relay, int channel, char **command, int input)
{
    if (!channel_send_texts(channel, MESSAGE_ARGUMENT, command) ||
        !channel_send(channel, MESSAGE_START, &relay->caller, sizeof relay->caller))
        return GUEST_ENDED;
    int status = STILL_RUNNING;
    for (bool wants_input = true; status == STILL_RUNNING;) {
        enum { SIGNALS, INPUT, CHANNEL };
        struct pollfd sources[] = {
            [SIGNALS] = {.fd = relay->signals, .events = POLLIN},
            [INPUT] = {.fd = wants_input ? input : -1, .events = POLLIN},
            [CHANNEL] = {.fd = channel, .events = POLLIN},
        };
        if (poll(sources, COUNT_OF(sources), -1) < 0)
            die_unable_to("wait for the guest");
        if (sources[SIGNALS].revents)
            relay_signal(relay, channel);
        if (sources[INPUT].revents)
            wants_input = !relay_input(channel, input);
        if (sources[CHANNEL].revents)
            status = on_message(channel, &wants_input);
    }
    return status;
}
