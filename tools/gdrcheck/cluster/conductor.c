#include "tools/gdrcheck/cluster/conductor.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "framework/supervisor/stop.h"
#include "tools/gdrcheck/cluster/payloads.h"
#include "tools/gdrcheck/cluster/session.h"

enum { TICK_MS = 100, DEFAULT_FANOUT = 128, SPARE_DESCRIPTORS = 32 };

#define SIGNAL_EVENT UINT64_MAX

struct conductor {
    struct session *session;
    size_t fanout, next_peer;
    struct epoll_event *events; /* room for all at once, so that no node is taken for silent */
    struct console console;
    char *stage; /* NULL while the nodes run their own cases */
    double started, ticked;
    bool cancelled;
};

/* With --fabric every launcher lives until the end. Otherwise fewer at once will do. */
static size_t fit_descriptors(const struct session *session, size_t fanout)
{
    size_t at_once =
        session->fabric || session->peers.count < fanout ? session->peers.count : fanout;
    rlim_t needed = STREAMS * at_once + SPARE_DESCRIPTORS;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= needed)
        return fanout;
    limit.rlim_cur = needed < limit.rlim_max ? needed : limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    if (limit.rlim_cur == needed)
        return fanout;
    if (session->fabric)
        exit_on(
            format_text("--fabric on %zu nodes needs %ju open files, but the hard limit is %ju; "
                        "raise it with ulimit -n",
                        at_once, (uintmax_t)needed, (uintmax_t)limit.rlim_max));
    return limit.rlim_cur < STREAMS + SPARE_DESCRIPTORS
               ? 1
               : (limit.rlim_cur - SPARE_DESCRIPTORS) / STREAMS;
}

static void reap_launchers(struct session *session)
{
    siginfo_t info = {0};
    for (; waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid;
         info.si_pid = 0) {
        struct peer *ended = NULL;
        FOR_EACH(peer, session->peers)
            if (peer->launched.process == info.si_pid)
                ended = peer;
        /* Before reaping, while the number of its group cannot go to another process. */
        if (ended)
            kill(-info.si_pid, SIGKILL);
        int wait_status = 0;
        waitpid(info.si_pid, &wait_status, 0);
        if (ended)
            peer_ended(session, ended, wait_status);
    }
}

static void show_progress(struct conductor *conductor, double now)
{
    const struct session *session = conductor->session;
    if (!conductor->console.terminal)
        return;
    size_t lost = 0;
    FOR_EACH(peer, session->peers)
        lost += peer->trouble != NULL;
    char *line = conductor->cancelled ? copy_text("stopping the nodes")
                 : conductor->stage
                     ? copy_text(conductor->stage)
                     : format_text("%zu of %zu nodes done, %zu running",
                                   session->in_stage[PEER_SERVING] + session->in_stage[PEER_GONE],
                                   session->peers.count, count_busy(session));
    if (lost)
        append_text(&line, ", %zu lost", lost);
    console_progress(&conductor->console, 0, 0, line, now - conductor->started);
    free(line);
}

/* Waits for one tick at most. */
static void take_turn(struct conductor *conductor)
{
    struct session *session = conductor->session;
    while (!conductor->cancelled && conductor->next_peer < session->peers.count &&
           count_busy(session) < conductor->fanout &&
           peer_launch(session, &session->peers.items[conductor->next_peer]))
        conductor->next_peer++;

    /* Before the wait: what a node has said by now is then read before its silence is judged. */
    double now = monotonic_seconds();
    int count = epoll_wait(session->epoll, conductor->events,
                           (int)(STREAMS * session->peers.count + 1), TICK_MS);
    bool signalled = false;
    for (int i = 0; i < count; i++) {
        uint64_t number = conductor->events[i].data.u64;
        signalled |= number == SIGNAL_EVENT;
        if (number != SIGNAL_EVENT)
            peer_tend_stream(session, &session->peers.items[number / STREAMS],
                             (int)(number % STREAMS));
    }
    if (signalled) {
        stop_update();
        reap_launchers(session);
    }
    if (stop_signal() && !conductor->cancelled) {
        conductor->cancelled = true;
        FOR_EACH(peer, session->peers)
            peer_cancel(session, peer);
    }
    if (count >= 0 && now - conductor->ticked >= TICK_MS / 1000.0) {
        conductor->ticked = now;
        FOR_EACH(peer, session->peers)
            peer_check_time(session, peer, now);
        show_progress(conductor, now);
    }
}

void session_run(struct session *session, const struct options *options)
{
    size_t count = session->peers.count;
    struct conductor conductor = {
        .session = session,
        .fanout = fit_descriptors(session, options->fanout ? options->fanout : DEFAULT_FANOUT),
        .events = allocate((STREAMS * count + 1) * sizeof *conductor.events),
        .console = console_open(false),
        .started = monotonic_seconds()};
    session->in_stage[PEER_QUEUED] = count;
    session->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (session->epoll < 0 ||
        epoll_ctl(session->epoll, EPOLL_CTL_ADD, stop_descriptor(),
                  &(struct epoll_event){.events = EPOLLIN, .data.u64 = SIGNAL_EVENT}) < 0)
        exit_on(format_text("cannot watch the launchers: %s", strerror(errno)));

    /* Each node has its error from the start, so that nothing that ends this leaves a gap. */
    FOR_EACH(peer, session->peers)
        folder_write_no_answer(&session->folder, peer->name,
                               "gdrcheck cluster stopped before the node answered");
    if (session->folder.unwritten)
        exit(EXIT_TROUBLE);

    while (session->in_stage[PEER_QUEUED] || session->in_stage[PEER_LAUNCHED] ||
           session->in_stage[PEER_RUNNING])
        take_turn(&conductor);
    if (session->in_stage[PEER_SERVING]) {
        conductor_show(&conductor, "fabric");
        fabric_conduct(&conductor, options);
    }
    FOR_EACH(peer, session->peers)
        if (peer->stage == PEER_SERVING)
            peer_finish(session, peer);
    conductor_show(&conductor, "gathering the runs");
    while (session->in_stage[PEER_GONE] < count)
        take_turn(&conductor);

    console_clear_progress(&conductor.console);
    close(session->epoll);
    free(conductor.stage);
    free(conductor.events);
}

size_t conductor_node_count(const struct conductor *conductor)
{
    return conductor->session->peers.count;
}

const char *conductor_node_name(const struct conductor *conductor, size_t node)
{
    return conductor->session->peers.items[node].name;
}

bool conductor_node_is_up(const struct conductor *conductor, size_t node)
{
    return conductor->session->peers.items[node].stage == PEER_SERVING;
}

void conductor_show(struct conductor *conductor, const char *stage)
{
    free(conductor->stage);
    conductor->stage = copy_text(stage);
}

void conductor_ask(struct conductor *conductor, struct request *requests, size_t count,
                   double seconds)
{
    struct session *session = conductor->session;
    session->requests = requests;
    session->request_count = count;
    for (struct request *request = requests; request < requests + count; request++) {
        struct peer *peer = &session->peers.items[request->node];
        json_decref(request->answer);
        free(request->cause);
        free(request->message);
        request->answer = NULL;
        request->cause = request->message = NULL;
        if (peer->stage != PEER_SERVING)
            continue;
        char *text = request_as_text(request, (size_t)(request - requests), seconds);
        if (!text) {
            request_fail(request, STATUS_ERROR, CAUSE_BROKEN, "the request cannot be sent");
            continue;
        }
        peer_send(peer, MESSAGE_REQUEST, text);
        free(text);
        /* Twice, since the node may first have to kill the cell's earlier process. */
        peer->due = monotonic_seconds() + seconds + 2 * session_grace(session);
        peer->awaited++;
        session->awaited++;
    }
    while (session->awaited)
        take_turn(conductor);
    session->request_count = 0;

    for (struct request *request = requests; request < requests + count; request++) {
        if (request->answer || request->cause)
            continue;
        const struct peer *peer = &session->peers.items[request->node];
        char *message = format_text("%s gave no answer%s%s", peer->name, peer->trouble ? ": " : "",
                                    peer->trouble ? peer->trouble : "");
        request_fail(request, STATUS_ERROR, CAUSE_NO_ANSWER, message);
        free(message);
    }
}

void conductor_add_result(struct conductor *conductor, size_t node, const struct result *result)
{
    struct peer *peer = &conductor->session->peers.items[node];
    if (peer->stage != PEER_SERVING)
        return;
    char *text = result_as_text(result);
    if (text)
        peer_send(peer, MESSAGE_RESULT, text);
    else
        peer_give_up(conductor->session, peer,
                     format_text("the result %s.%s cannot be sent to the node", result->suite,
                                 result->name));
    free(text);
}
