/*
 * The messages between the conductor and a node, over the launcher's standard input and output.
 * Each is a line "@gdrcheck KIND SIZE", that many bytes, and a line end. Other lines, such as a
 * login banner, are noise.
 */
#ifndef TOOLS_GDRCHECK_CLUSTER_EXCHANGE_H
#define TOOLS_GDRCHECK_CLUSTER_EXCHANGE_H

#include "framework/util.h"

enum { LARGEST_MESSAGE = 128 * KIB, HEARTBEAT_S = 3 };

enum message_kind {
    /* From the node. The greeting must keep its form in every version. */
    MESSAGE_HELLO,  /* its version */
    MESSAGE_ALIVE,  /* the heartbeat */
    MESSAGE_READY,  /* it has run its cases, and serves requests */
    MESSAGE_ANSWER, /* JSON */
    MESSAGE_RUN,    /* a part of its JSON run */
    MESSAGE_STATUS, /* the exit status of its run; nothing follows */
    /* From the conductor. To cancel a node, it closes the node's input. */
    MESSAGE_ARGUMENTS, /* a part of the command line, with a NUL after each word */
    MESSAGE_EXPECT,    /* the same for the pattern, reason and place of each --expect line */
    MESSAGE_START,
    MESSAGE_REQUEST, /* JSON */
    MESSAGE_RESULT,  /* JSON */
    MESSAGE_FINISH,
    /* What else a decoder finds. */
    MESSAGE_NOISE,   /* a part of a line that is no message */
    MESSAGE_DAMAGED, /* it starts as a message, but is none */
};

/* Zeroed to begin with. A NUL follows the data, once there is any. */
struct bytes {
    char *data;
    size_t size, capacity;
};

void bytes_add(struct bytes *bytes, const char *data, size_t size);
void bytes_free(struct bytes *bytes);

/* Adds one message, or several of that kind if the data is larger than one can be. */
void encode_message(struct bytes *out, enum message_kind kind, const char *data, size_t size);

/* Zeroed to begin with. */
struct decoder {
    struct bytes held; /* never much more than one message and the last bytes that were added */
    size_t taken;
    bool in_noise;
};

struct message {
    enum message_kind kind;
    const char *data; /* lasts until the decoder is used again; only noise has no NUL after it */
    size_t size;
};

void decoder_add(struct decoder *decoder, const char *data, size_t size);
/* False if it needs more bytes. */
bool decoder_next(struct decoder *decoder, struct message *message);

#endif
