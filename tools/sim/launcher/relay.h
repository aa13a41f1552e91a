/* Stands in for a command that runs in a guest: relays its streams, signals and status. */
#ifndef SIM_LAUNCHER_RELAY_H
#define SIM_LAUNCHER_RELAY_H

#include "tools/sim/channel.h"

enum { GUEST_ENDED = -1 };

struct relay {
    struct caller caller;
    sigset_t blocked; /* before the relay began */
    sigset_t caught;
    int signals; /* to read those from */
};

struct caught_signal {
    int number;
    bool from_terminal;
};

/* From here on the signals wait to be read, and SIGPIPE is ignored. */
struct relay relay_begin(void);
struct caught_signal relay_read_signal(const struct relay *relay);
/* For a child process: puts the signals back as the caller had them. */
void relay_undo(const struct relay *relay);

/* Gives the command's status, or GUEST_ENDED. The input is a descriptor, or -1 for none. */
int relay_command(const struct relay *relay, int channel, char **command, int input);

#endif
