#include "tools/gdrcheck/cluster/peer.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "framework/supervisor/stop.h"
#include "tools/gdrcheck/cluster/payloads.h"
#include "tools/gdrcheck/values.h"

enum {
    MOST_PRINTED_MIB = 64,
    LONGEST_SILENCE_S = 100,
    TIME_TO_REPORT_S = 5, /* after a cancellation; and for a launcher to end after the report */
    TIME_TO_DIE_S = 3,
};

double session_grace(const struct session *session)
{
    return 10 + (unsigned)(session->deadline / 10);
}

static void enter(struct session *session, struct peer *peer, enum peer_stage stage, double seconds)
{
    session->in_stage[peer->stage]--;
    session->in_stage[stage]++;
    peer->stage = stage;
    peer->due = seconds > 0 ? monotonic_seconds() + seconds : 0;
}

static void watch(const struct session *session, const struct peer *peer, int stream)
{
    /* An input is reported only when it gains room, since it has room nearly always. */
    struct epoll_event event = {.events = stream == STDIN_FILENO ? EPOLLOUT | EPOLLET : EPOLLIN,
                                .data.u64 = STREAMS * (uint64_t)(peer - session->peers.items) +
                                            (uint64_t)stream};
    if (epoll_ctl(session->epoll, EPOLL_CTL_ADD, peer->launched.streams[stream], &event) < 0)
        exit_on(format_text("cannot watch the launcher of %s: %s", peer->name, strerror(errno)));
}

static void close_stream(struct peer *peer, int stream)
{
    if (peer->launched.streams[stream] >= 0)
        close(peer->launched.streams[stream]);
    peer->launched.streams[stream] = -1;
}

/* A launcher that takes no more has ended or is about to, which tells more than the error does. */
static void flush(struct peer *peer)
{
    while (peer->sent < peer->unsent.size) {
        ssize_t put = write(peer->launched.streams[STDIN_FILENO], peer->unsent.data + peer->sent,
                            peer->unsent.size - peer->sent);
        if (put < 0 && errno == EAGAIN)
            return;
        peer->sent = put < 0 ? peer->unsent.size : peer->sent + (size_t)put;
    }
    bytes_free(&peer->unsent);
    peer->sent = 0;
}

void peer_send(struct peer *peer, enum message_kind kind, const char *text)
{
    encode_message(&peer->unsent, kind, text, strlen(text));
    flush(peer);
}

static void signal_launcher(struct peer *peer, int signal)
{
    if (peer->launched.process)
        kill(-peer->launched.process, signal);
    peer->last_signal = signal;
    peer->due = monotonic_seconds() + TIME_TO_DIE_S;
}

static void leave(struct session *session, struct peer *peer)
{
    close_stream(peer, STDIN_FILENO);
    session->awaited -= peer->awaited;
    peer->awaited = 0;
    enter(session, peer, PEER_LEAVING, TIME_TO_REPORT_S);
}

void peer_give_up(struct session *session, struct peer *peer, char *why)
{
    if (peer->trouble) {
        free(why);
        return;
    }
    peer->trouble = why;
    leave(session, peer);
    close_stream(peer, STDOUT_FILENO);
    signal_launcher(peer, SIGTERM);
}

size_t count_busy(const struct session *session)
{
    return session->in_stage[PEER_LAUNCHED] + session->in_stage[PEER_RUNNING] +
           session->in_stage[PEER_LEAVING];
}

bool peer_launch(struct session *session, struct peer *peer)
{
    int error = launch(&session->launcher, peer->name, &peer->launched);
    if ((error == EAGAIN || error == EMFILE || error == ENFILE) && count_busy(session) &&
        !session->fabric)
        return false;

    peer->status = -1;
    peer->heard = monotonic_seconds();
    folder_append(&session->folder, NODE_LOG, peer->name, "", 0);
    enter(session, peer, PEER_LAUNCHED, session->deadline + session_grace(session));
    if (error) {
        peer->refusal =
            format_text("cannot run %s: %s", session->launcher.words.items[0], strerror(error));
        peer_give_up(session, peer, copy_text(peer->refusal));
        peer_ended(session, peer, 0);
        return true;
    }
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        watch(session, peer, stream);
    if (session->launcher.preamble)
        bytes_add(&peer->unsent, session->launcher.preamble, strlen(session->launcher.preamble));
    flush(peer);
    return true;
}

/* Only after the greeting, since a login script may read the input before gdrcheck starts. */
static void start_run(struct session *session, struct peer *peer)
{
    char *name = format_text("--node=%s", peer->name);
    encode_message(&peer->unsent, MESSAGE_ARGUMENTS, name, strlen(name) + 1);
    encode_message(&peer->unsent, MESSAGE_ARGUMENTS, session->arguments.data,
                   session->arguments.size);
    encode_message(&peer->unsent, MESSAGE_EXPECT, session->expectations.data,
                   session->expectations.size);
    peer_send(peer, MESSAGE_START, "");
    free(name);
    enter(session, peer, PEER_RUNNING, session->deadline + session_grace(session));
}

static bool may_print(struct session *session, struct peer *peer, size_t size)
{
    peer->printed += size;
    if (peer->printed > MOST_PRINTED_MIB * MIB)
        peer_give_up(session, peer,
                     format_text("the node printed more than %d MiB", MOST_PRINTED_MIB));
    return peer->printed <= MOST_PRINTED_MIB * MIB;
}

static void keep_tail(char *tail, const char *data, size_t size)
{
    size_t added = size < TAIL_SIZE - 1 ? size : TAIL_SIZE - 1, held = strlen(tail);
    size_t kept = held + added < TAIL_SIZE ? held : TAIL_SIZE - 1 - added;
    memmove(tail, tail + held - kept, kept);
    for (const char *c = data + size - added; c < data + size; c++)
        if (*c && *c != '\r')
            tail[kept++] = *c;
    tail[kept] = '\0';
}

static void log_text(struct session *session, struct peer *peer, int stream, const char *data,
                     size_t size)
{
    if (!size || !may_print(session, peer, size))
        return;
    folder_append(&session->folder, NODE_LOG, peer->name, data, size);
    keep_tail(peer->tails[stream - STDOUT_FILENO], data, size);
}

static bool take_answer(struct session *session, struct peer *peer, const struct message *message)
{
    struct request answer;
    size_t number;
    if (!answer_from_text(&answer, &number, message))
        return false;
    struct request *request = number < session->request_count ? &session->requests[number] : NULL;
    if (!request || request->node != (size_t)(peer - session->peers.items) || request->answer ||
        request->cause) {
        request_free(&answer);
        return false;
    }
    request->answer = answer.answer;
    request->status = answer.status;
    request->cause = answer.cause;
    request->message = answer.message;
    session->awaited--;
    if (!--peer->awaited)
        peer->due = 0;
    return true;
}

static bool take_status(struct session *session, struct peer *peer, const char *text)
{
    unsigned status;
    char *problem = parse_number(text, 0, UINT8_MAX, &status);
    bool sound = !problem;
    free(problem);
    if (sound) {
        peer->status = (int)status;
        leave(session, peer);
    }
    return sound;
}

/* False if the node cannot have sent that now. */
static bool take_message(struct session *session, struct peer *peer, const struct message *message)
{
    if (peer->stage == PEER_LEAVING ||
        (message->kind == MESSAGE_HELLO) != (peer->stage == PEER_LAUNCHED))
        return false;
    switch (message->kind) {
    case MESSAGE_HELLO:
        if (same(message->data, VERSION))
            start_run(session, peer);
        else
            peer_give_up(
                session, peer,
                format_text("the node has another version of gdrcheck: %.40s, not " VERSION,
                            message->data));
        return true;
    case MESSAGE_ALIVE:
        return true;
    case MESSAGE_READY:
        if (peer->stage == PEER_RUNNING && !stop_signal())
            enter(session, peer, PEER_SERVING, 0);
        return session->fabric;
    case MESSAGE_ANSWER:
        /* After a cancellation, nobody waits for it. */
        return peer->stage == PEER_FINISHING || take_answer(session, peer, message);
    case MESSAGE_RUN:
        peer->has_draft |= message->size > 0;
        if (may_print(session, peer, message->size))
            folder_append(&session->folder, NODE_DRAFT, peer->name, message->data, message->size);
        return true;
    case MESSAGE_STATUS:
        return take_status(session, peer, message->data);
    default:
        return false;
    }
}

static void take_output(struct session *session, struct peer *peer, const char *data, size_t size)
{
    struct bytes noise = {0};
    decoder_add(&peer->decoder, data, size);
    for (struct message message; !peer->trouble && decoder_next(&peer->decoder, &message);) {
        if (message.kind == MESSAGE_NOISE)
            bytes_add(&noise, message.data, message.size);
        else if (take_message(session, peer, &message))
            peer->heard = monotonic_seconds();
        else
            peer_give_up(session, peer, copy_text("the node sent a damaged or unexpected message"));
    }
    log_text(session, peer, STDOUT_FILENO, noise.data, noise.size);
    bytes_free(&noise);
}

/* False if there was nothing to read. */
static bool read_stream(struct session *session, struct peer *peer, int stream)
{
    static char data[64 * KIB];
    ssize_t got = read(peer->launched.streams[stream], data, sizeof data);
    if (got > 0 && stream == STDOUT_FILENO)
        take_output(session, peer, data, (size_t)got);
    else if (got > 0)
        log_text(session, peer, stream, data, (size_t)got);
    else if (got == 0 || errno != EAGAIN)
        close_stream(peer, stream);
    return got > 0;
}

void peer_tend_stream(struct session *session, struct peer *peer, int stream)
{
    if (stream == STDIN_FILENO)
        flush(peer);
    else
        read_stream(session, peer, stream);
    if (peer->launched.streams[STDOUT_FILENO] < 0 && peer->stage < PEER_LEAVING)
        leave(session, peer);
}

static char *why_overdue(const struct session *session, const struct peer *peer)
{
    if (stop_signal())
        return copy_text("cancelled before the node answered");
    if (peer->stage == PEER_SERVING)
        return copy_text("no answer to a request of the fabric test");
    return format_text("no answer in %.0f s",
                       session_grace(session) +
                           (peer->stage == PEER_FINISHING ? 0 : session->deadline));
}

void peer_check_time(struct session *session, struct peer *peer, double now)
{
    if (peer->stage == PEER_QUEUED || peer->stage == PEER_GONE)
        return;
    double grace = session_grace(session);
    double longest_silence = grace < LONGEST_SILENCE_S ? grace : LONGEST_SILENCE_S;
    /* A launcher may be slow to start a node. That matters only if other nodes wait for it. */
    bool must_speak =
        peer->stage < PEER_LEAVING && (peer->stage != PEER_LAUNCHED || session->fabric);
    if (must_speak && now - peer->heard > longest_silence)
        peer_give_up(session, peer, format_text("no sign of life for %.0f s", longest_silence));
    else if (peer->due == 0 || now < peer->due)
        return;
    else if (peer->stage < PEER_LEAVING)
        peer_give_up(session, peer, why_overdue(session, peer));
    else if (peer->last_signal != SIGKILL)
        signal_launcher(peer, peer->last_signal ? SIGKILL : SIGTERM);
    else
        peer_ended(session, peer, 0); /* it cannot be killed, and is abandoned */
}

void peer_finish(struct session *session, struct peer *peer)
{
    peer_send(peer, MESSAGE_FINISH, "");
    enter(session, peer, PEER_FINISHING, session_grace(session));
}

void peer_cancel(struct session *session, struct peer *peer)
{
    if (peer->stage == PEER_QUEUED) {
        enter(session, peer, PEER_GONE, 0);
    } else if (peer->stage == PEER_LAUNCHED) {
        peer_give_up(session, peer, why_overdue(session, peer));
    } else if (peer->stage < PEER_LEAVING) {
        leave(session, peer);
        enter(session, peer, PEER_FINISHING, TIME_TO_REPORT_S);
    }
}

void peer_ended(struct session *session, struct peer *peer, int wait_status)
{
    /* Only so much, since a process that the launcher left behind may print for ever. */
    enum { MOST_READS = 32 };
    peer->launched.process = 0;
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        for (int i = 0; i < MOST_READS && read_stream(session, peer, stream); i++)
            ;
        close_stream(peer, stream);
    }
    leave(session, peer);
    enter(session, peer, PEER_GONE, 0);
    bytes_free(&peer->decoder.held);
    bytes_free(&peer->unsent);
    judge_peer(session, peer, wait_status);
}
