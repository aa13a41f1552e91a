/* One node as the conductor holds it: its launcher, and the exchange with it. */
#ifndef TOOLS_GDRCHECK_CLUSTER_PEER_H
#define TOOLS_GDRCHECK_CLUSTER_PEER_H

#include "tools/gdrcheck/cluster/conductor.h"
#include "tools/gdrcheck/cluster/exchange.h"
#include "tools/gdrcheck/cluster/folder.h"
#include "tools/gdrcheck/cluster/launch.h"

enum { STREAMS = 3 }; /* of a launcher: standard input, output and error */

enum peer_stage {
    PEER_QUEUED,
    PEER_LAUNCHED,
    PEER_RUNNING,   /* it has greeted, and runs its own cases */
    PEER_SERVING,   /* only with --fabric */
    PEER_FINISHING, /* it has been told to write its run */
    PEER_LEAVING,   /* it has answered or is lost, and its launcher has yet to end */
    PEER_GONE,
    PEER_STAGE_COUNT
};

enum { TAIL_SIZE = 400 };

struct peer {
    const char *name;
    enum peer_stage stage;
    struct launched launched; /* a closed stream is -1 */
    struct decoder decoder;
    struct bytes unsent;
    size_t sent;     /* of those bytes */
    size_t printed;  /* the bytes of its run and its log */
    size_t awaited;  /* answers */
    double due;      /* when the present stage has taken too long; 0 for never */
    double heard;    /* the time of its launch or its last message */
    int last_signal; /* that its launcher was sent */
    bool has_draft;
    int status;               /* of its run, or -1 */
    char *trouble;            /* why it is lost, or NULL */
    char tails[2][TAIL_SIZE]; /* the end of its noise, and of its standard error */
    bool answered;            /* its own run is in the folder */
    char *refusal;            /* why the command line cannot run there, or NULL */
};

/* What all the peers share. */
struct session {
    struct launcher launcher;
    struct folder folder;
    struct bytes arguments, expectations;
    double deadline;
    bool fabric;
    int epoll; /* an event's number is that of a peer's stream: 3 * peer + stream */
    ARRAY(struct peer) peers;
    size_t in_stage[PEER_STAGE_COUNT];
    /* Those of conductor_ask(). A request is open while it has neither an answer nor a cause. */
    struct request *requests;
    size_t request_count, awaited;
};

/* The time that a node gets beyond a limit, to start, to end a process and to report. */
double session_grace(const struct session *session);

/* Returns false, and does nothing, if only the end of another launcher can make room for it. */
bool peer_launch(struct session *session, struct peer *peer);
/* How many peers have a launcher that will end by itself. */
size_t count_busy(const struct session *session);
void peer_send(struct peer *peer, enum message_kind kind, const char *text);
/* Its stream can be read or written. */
void peer_tend_stream(struct session *session, struct peer *peer, int stream);
void peer_check_time(struct session *session, struct peer *peer, double now);
void peer_finish(struct session *session, struct peer *peer);
/* Asks it to stop, and to report what it has. */
void peer_cancel(struct session *session, struct peer *peer);
/* Takes over `why`. */
void peer_give_up(struct session *session, struct peer *peer, char *why);
/* Its launcher has ended with that status of waitpid(). Writes the node's run. */
void peer_ended(struct session *session, struct peer *peer, int wait_status);

/* In judge.c: keeps the node's run, or records why there is none. */
void judge_peer(struct session *session, struct peer *peer, int wait_status);

#endif
