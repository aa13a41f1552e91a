#include "tools/sim/launcher/guest.h"

#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/sim/command.h"

enum { BOOT_SECONDS = 300, MS_PER_SECOND = 1000 };

static const char ended_early[] = "the guest ended while starting";

static _Noreturn void give_up(struct machine *machine, const char *failure, int status)
{
    machine_stop(machine, failure);
    exit(status);
}

static void wait_for_agent(struct machine *machine, const struct relay *relay)
{
    enum { SIGNALS, CHANNEL };
    struct pollfd sources[] = {
        [SIGNALS] = {.fd = relay->signals, .events = POLLIN},
        [CHANNEL] = {.fd = machine->channel, .events = POLLIN},
    };
    while (!sources[CHANNEL].revents) {
        int ready = poll(sources, COUNT_OF(sources), BOOT_SECONDS * MS_PER_SECOND);
        if (ready < 0)
            die_unable_to("wait for the guest");
        if (ready == 0)
            give_up(machine, "the guest did not start in time", STATUS_SIMULATOR_FAILED);
        int number = sources[SIGNALS].revents ? relay_read_signal(relay).number : 0;
        if (number && !sigismember(&relay->caller.ignored_signals, number))
            give_up(machine, NULL, STATUS_SIGNAL_BASE + number);
    }
    struct message message;
    if (!channel_receive(machine->channel, &message))
        give_up(machine, ended_early, STATUS_SIMULATOR_FAILED);
    free(message.data);
    if (message.type != MESSAGE_READY)
        give_up(machine, "the guest sent an unknown message", STATUS_SIMULATOR_FAILED);
}

void guest_set_up(struct machine *machine, const struct relay *relay, const char *host_name)
{
    static gid_t groups[NGROUPS_MAX];
    char folder[PATH_MAX];
    int group_count = getgroups(NGROUPS_MAX, groups);
    if (group_count < 0)
        die_unable_to("describe the caller");
    if (!getcwd(folder, sizeof folder))
        die_unable_to("name the working folder");

    wait_for_agent(machine, relay);
    int channel = machine->channel;
    if (!channel_send_text(channel, MESSAGE_HOST_NAME, host_name) ||
        !channel_send_texts(channel, MESSAGE_SHARE, machine->shares.items) ||
        !channel_send_text(channel, MESSAGE_FOLDER, folder) ||
        !channel_send_texts(channel, MESSAGE_VARIABLE, environ) ||
        !channel_send(channel, MESSAGE_GROUPS, groups, group_count * sizeof *groups))
        give_up(machine, ended_early, STATUS_SIMULATOR_FAILED);
}

int guest_run(struct machine *machine, char **command)
{
    char host_name[HOST_NAME_MAX + 1];
    if (gethostname(host_name, sizeof host_name))
        die_unable_to("describe the caller");
    struct relay relay = relay_begin();
    guest_set_up(machine, &relay, host_name);
    int status = relay_command(&relay, machine->channel, command, -1);
    if (status == GUEST_ENDED)
        give_up(machine, "the guest ended before the command did", STATUS_SIMULATOR_FAILED);
    machine_stop(machine, NULL);
    return status;
}
