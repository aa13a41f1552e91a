/* Serves the conductor's requests on a node, in one worker for each cell. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "framework/fixture.h"
#include "framework/registry.h"
#include "framework/supervisor/stop.h"
#include "framework/supervisor/strays.h"
#include "framework/supervisor/verdict.h"
#include "tools/gdrcheck/cluster/agent.h"
#include "tools/gdrcheck/cluster/payloads.h"

enum { TICK_MS = 100, TIME_TO_DIE_S = 5, STOPPING_TIME_S = 2, SERVER_END = 0, WORKER_END = 1 };

struct server {
    struct cell cell;
    char *id;
    struct worker worker;
    int channel[2]; /* requests go down, and answers come back, as the conductor's text */

    enum { IDLE, REPLACING_WORKER, ASKED } state;
    struct request request;
    size_t number;
    double seconds;
};

static struct {
    const struct options *options;
    struct run *run;
    ARRAY(struct server *) servers;
    struct server *starting; /* tells a new worker which is its own */
    struct texts texts;
    char packet[LARGEST_MESSAGE];
} here;

/* The body of a worker's one job. */
static void answer_requests(void)
{
    int channel = here.starting->channel[WORKER_END];
    for (bool last = false; !last;) {
        static struct request request;
        size_t number;
        double seconds;
        ssize_t got;
        while ((got = recv(channel, here.packet, sizeof here.packet, 0)) < 0 && errno == EINTR)
            ;
        if (got <= 0 ||
            !request_from_text(&request, &number, &seconds, &here.texts,
                               &(struct message){MESSAGE_REQUEST, here.packet, (size_t)got}))
            broken_at(HERE, "the worker cannot read its request");
        request.answer = fabric_serve(here.run, request.body);
        /* Another thread, or a child, may have failed a check. */
        end_if_decided();
        char *text = request.answer ? answer_as_text(&request, number) : NULL;
        if (!text || send(channel, text, strlen(text), MSG_NOSIGNAL) < 0)
            broken_at(HERE, "the answer is missing, or larger than %d bytes", LARGEST_MESSAGE);
        free(text);
        last = request.last;
        request_free(&request);
    }
}

static struct job describe(void *context, size_t index)
{
    const struct server *server = context;
    (void)index;
    return (struct job){.id = server->id,
                        .body = answer_requests,
                        .site = HERE,
                        .cell = &server->cell,
                        .seed = hash_text(here.run->seed, server->id),
                        .timeout = server->seconds,
                        .fresh_process = true};
}

static int start_worker(struct server *server)
{
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, server->channel) < 0)
        return errno;
    struct work work = {.count = 1, .at_once = 1, .context = server, .describe = describe};
    struct job job = describe(server, 0);
    here.starting = server;
    int error = worker_spawn(&server->worker, &work, NULL, 0);
    close(server->channel[WORKER_END]);
    if (error)
        close(server->channel[SERVER_END]);
    else
        worker_assign(&server->worker, 0, &job);
    return error;
}

static void reply(struct server *server)
{
    char *text = answer_as_text(&server->request, server->number);
    tell_conductor(MESSAGE_ANSWER, text ? text : "", text ? strlen(text) : 0);
    free(text);
    request_free(&server->request);
    server->state = IDLE;
}

static void ask_worker(struct server *server)
{
    struct worker *worker = &server->worker;
    int error = worker->process ? 0 : start_worker(server);
    if (error) {
        char *message = format_text("cannot start a worker: %s", strerror(error));
        request_fail(&server->request, STATUS_ERROR, CAUSE_BROKEN, message);
        free(message);
        reply(server);
        return;
    }
    /* If it has died since its last answer, reaping it will tell. */
    char *text = request_as_text(&server->request, server->number, server->seconds);
    if (text)
        send(server->channel[SERVER_END], text, strlen(text), MSG_NOSIGNAL | MSG_DONTWAIT);
    free(text);
    server->state = ASKED;
    worker->job.timeout = server->seconds;
    worker->due = monotonic_seconds() + server->seconds;
}

static struct server *server_for(const struct cell *cell)
{
    FOR_EACH(server, here.servers)
        if ((*server)->cell.count == cell->count && cell_contains(&(*server)->cell, cell))
            return *server;
    struct server *server = allocate(sizeof *server);
    server->cell = *cell;
    server->id = cell_id(cell, "fabric", "request");
    PUSH(here.servers, server);
    return server;
}

static bool take_request(const struct message *message)
{
    struct request request;
    size_t number;
    double seconds;
    if (!request_from_text(&request, &number, &seconds, &here.texts, message))
        return false;
    struct server *server = server_for(&request.cell);
    if (server->state != IDLE) {
        request_free(&request);
        return false;
    }
    server->request = request;
    server->number = number;
    server->seconds = seconds;
    if (request.fresh && server->worker.process) {
        server->state = REPLACING_WORKER;
        worker_kill(&server->worker, KILLED_RETIRED, TIME_TO_DIE_S);
    } else {
        ask_worker(server);
    }
    return true;
}

static void take_answer(struct server *server)
{
    ssize_t got = recv(server->channel[SERVER_END], here.packet, sizeof here.packet, MSG_DONTWAIT);
    struct request answer = {0};
    if (got > 0 && !server->request.answer &&
        answer_from_text(&answer, &(size_t){0},
                         &(struct message){MESSAGE_ANSWER, here.packet, (size_t)got}))
        server->request.answer = json_incref(answer.answer);
    request_free(&answer);
}

static void worker_ended(struct server *server)
{
    struct worker *worker = &server->worker;
    take_answer(server);
    if (!worker->killed && worker_reports_finished(worker))
        worker->killed = KILLED_RETIRED; /* by its own hand */
    struct verdict verdict = verdict_of_ending(worker);
    if (server->state == ASKED && verdict.status != STATUS_PASS)
        request_fail(&server->request, verdict.status, verdict.cause, verdict.message);
    free(verdict.message);

    /* To the node's log, since an answer has no room for it. */
    worker_drain(worker);
    char *output = verdict.status >= STATUS_FAIL ? capture_text(&worker->capture) : NULL;
    if (output)
        fprintf(stderr, "%s printed:\n%s\n", server->id, output);
    free(output);
    if (!worker->reaped)
        strays_spare(worker->process);
    worker_release(worker);
    close(server->channel[SERVER_END]);
}

static void tend(struct server *server)
{
    struct worker *worker = &server->worker;
    worker_drain(worker);
    take_answer(server);
    bool overdue = monotonic_seconds() >= worker->due;
    if (worker_reap(worker) || (overdue && worker->killed)) {
        worker_ended(server);
        if (server->state == ASKED)
            reply(server);
        else if (server->state == REPLACING_WORKER)
            ask_worker(server);
    } else if (!worker->killed && server->request.answer && !server->request.last) {
        reply(server);
    } else if (overdue) {
        worker_kill(worker, KILLED_TIMEOUT, TIME_TO_DIE_S);
    }
}

static bool is_busy(const struct server *server)
{
    return server->worker.process && (server->state != IDLE || server->worker.killed);
}

/* Waits for one tick at most. True if the conductor has more to say. */
static bool tend_servers(bool listening)
{
    ARRAY(struct pollfd) polled = {0};
    PUSH(polled, (struct pollfd){listening ? STDIN_FILENO : -1, POLLIN, 0});
    PUSH(polled, (struct pollfd){stop_descriptor(), POLLIN, 0});
    FOR_EACH(each, here.servers) {
        /* A worker that is about to end is known by its SIGCHLD. */
        const struct server *server = *each;
        if (is_busy(server) && !server->worker.killed && !server->request.answer) {
            PUSH(polled, (struct pollfd){server->worker.output, POLLIN, 0});
            PUSH(polled, (struct pollfd){server->channel[SERVER_END], POLLIN, 0});
        }
    }
    poll(polled.items, polled.count, TICK_MS);
    bool spoke = polled.items[0].revents;
    free(polled.items);
    stop_update();
    FOR_EACH(server, here.servers)
        if (is_busy(*server))
            tend(*server);
    return spoke;
}

static void end_workers(void)
{
    FOR_EACH(server, here.servers) {
        request_free(&(*server)->request);
        (*server)->state = IDLE;
        if ((*server)->worker.process)
            worker_kill(&(*server)->worker, KILLED_RETIRED, STOPPING_TIME_S);
    }
    FOR_EACH(server, here.servers)
        while ((*server)->worker.process)
            tend_servers(false);
    strays_kill(STOPPING_TIME_S);
}

static bool take_result(const struct message *message)
{
    if (!result_from_text(here.run, &here.texts, message))
        return false;
    struct result *result = &here.run->results.items[here.run->results.count - 1];
    const char *reason = expected_reason(&here.options->settings.expectations, result->id);
    if (reason && can_be_expected(result->status, result->cause)) {
        char *text = format_text("%s: %s", reason, result->message ? result->message : "");
        result_settle(result, STATUS_XFAIL, CAUSE_EXPECTED, text);
        free(text);
    }
    return true;
}

/* Returns why the conductor did not finish, or NULL if it did. */
static const char *converse(void)
{
    tell_conductor(MESSAGE_READY, "", 0);
    while (!stop_reason()) {
        if (tend_servers(true) && !hear_conductor())
            return "the conductor stopped";
        for (struct message message; next_from_conductor(&message);) {
            if (message.kind == MESSAGE_FINISH)
                return NULL;
            if (!(message.kind == MESSAGE_REQUEST && take_request(&message)) &&
                !(message.kind == MESSAGE_RESULT && take_result(&message)))
                return "the conductor sent a damaged or unexpected message";
        }
    }
    return stop_reason();
}

void serve_requests(const struct options *options, struct run *run)
{
    here.options = options;
    here.run = run;
    /* The deadline is for this node's own cases. How long the others take is not its fault. */
    stop_forget_deadline();
    const char *why = stop_reason() ? stop_reason() : converse();
    end_workers();
    if (why) {
        char *message = format_text("cancelled: %s", why);
        result_settle(run_add(run, SUITE_HARNESS, "fabric", NULL), STATUS_ERROR, CAUSE_CANCELLED,
                      message);
        free(message);
        run->complete = false;
    }
}
