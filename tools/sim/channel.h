/* The messages between the launcher and the agent in the guest, over one virtio serial port. */
#ifndef SIM_CHANNEL_H
#define SIM_CHANNEL_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

/* The 9p tag of the Nth MESSAGE_SHARE. */
#define SHARE_TAG_FORMAT "share%zu"

enum { CHUNK_BYTES = 32768 }; /* of input or output in one message */

enum message_type {
    /* To the agent, once it is ready: the surroundings. Strings include their final zero. */
    MESSAGE_HOST_NAME,
    MESSAGE_SHARE,
    MESSAGE_FOLDER,
    MESSAGE_VARIABLE,
    MESSAGE_GROUPS,
    /* The channel becomes a tunnel, and each of its streams goes on from here with a command. */
    MESSAGE_SERVE,
    /* The command. */
    MESSAGE_ARGUMENT,
    MESSAGE_START, /* struct caller */
    /* The next piece of input, once the last was taken. An empty one is the end. */
    MESSAGE_STDIN,
    /* To the agent, while the command runs. Each holds an int. */
    MESSAGE_SIGNAL,
    MESSAGE_TERMINAL_SIGNAL, /* for the whole process group */
    MESSAGE_READER_GONE,     /* of this descriptor */
    /* To the launcher. */
    MESSAGE_READY,
    MESSAGE_STDIN_TAKEN,
    MESSAGE_STDOUT,
    MESSAGE_STDERR,
    MESSAGE_STATUS, /* an int; always the last */
};

/* What the command would have inherited from the launcher. */
struct caller {
    uid_t uid;
    gid_t gid;
    mode_t umask;
    struct rlimit open_files;
    sigset_t ignored_signals;
};

struct message {
    enum message_type type;
    size_t size;
    void *data; /* for the receiver to free; a zero byte follows it */
};

bool channel_send(int channel, enum message_type type, const void *data, size_t size);
bool channel_send_text(int channel, enum message_type type, const char *text);
/* A message for each, up to a NULL. */
bool channel_send_texts(int channel, enum message_type type, char **texts);
bool channel_send_int(int channel, enum message_type type, int value);

/* False when the channel has ended or makes no sense. */
bool channel_receive(int channel, struct message *message);
/* -1 if the message does not hold an int. */
int message_int(const struct message *message);

/* Waits for room even if the descriptor does not block. */
bool write_all(int fd, const void *data, size_t size);

#endif
