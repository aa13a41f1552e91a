#include "tools/gdrcheck/fabric/tests/stand_in.h"

#include <stdlib.h>
#include <string.h>

#include "framework/tests/unit.h"

struct conductor cluster;

size_t conductor_node_count(const struct conductor *conductor)
{
    return conductor->count;
}

const char *conductor_node_name(const struct conductor *conductor, size_t node)
{
    return conductor->names[node];
}

bool conductor_node_is_up(const struct conductor *conductor, size_t node)
{
    return !conductor->lost_at || node != conductor->lost || conductor->asked < conductor->lost_at;
}

void conductor_show(struct conductor *conductor, const char *stage)
{
    (void)conductor, (void)stage;
}

void request_free(struct request *request)
{
    json_decref(request->body);
    json_decref(request->answer);
    free(request->cause);
    free(request->message);
}

void conductor_add_result(struct conductor *conductor, size_t node, const struct result *result)
{
    if (!conductor_node_is_up(conductor, node))
        return;
    struct result *copy =
        run_add(&conductor->runs[node], result->suite, result->name, &result->cell);
    result_settle(copy, result->status, result->cause, result->message);
    FOR_EACH(seen, result->observed)
        PUSH(copy->observed,
             (struct observation){copy_text(seen->key), copy_text(seen->value), seen->is_number});
}

static size_t number_of(const struct port *port)
{
    return (size_t)((const char *)port - (const char *)cluster.ports) / sizeof *port;
}

static unsigned switch_of(const struct port *port)
{
    return port->cable ? port->cable - 1 : (unsigned)(number_of(port) % RAILS);
}

static bool either_has(const struct port *port, enum defect defect)
{
    return port->defect == defect || port->peer->defect == defect;
}

static bool is_reachable(const struct port *port)
{
    const struct port *peer = port->peer;
    if (either_has(port, CUT) ||
        (number_of(port) + number_of(peer) == RAILS * (cluster.apart[0] + cluster.apart[1]) &&
         (number_of(port) == RAILS * cluster.apart[0] ||
          number_of(port) == RAILS * cluster.apart[1])))
        return false;
    if (port->order.scope == GID_ON_LINK)
        return switch_of(port) == switch_of(peer);
    return !port->cable && !peer->cable &&
           (!(cluster.separate_rails || either_has(port, OWN_RAIL_ONLY)) ||
            switch_of(port) == switch_of(peer));
}

static bool strikes_now(const struct port *port, enum defect defect, unsigned first, unsigned last)
{
    for (const struct port *end = port;; end = port->peer) {
        if (end->defect == defect && end->trials >= first && end->trials <= last)
            return true;
        if (end != port)
            return false;
    }
}

static struct progress progress_after(struct port *port, enum step step)
{
    struct progress progress = port->progress;
    bool on_gpu = port->order.route != FROM_HOST, large = port->order.depth != PROBE_ONLY;
    if (step == CONNECT && !is_reachable(port))
        progress.trouble = UNANSWERED;
    if (step == WRITE)
        progress.largest = large ? 1 << 20 : 8;
    if (step == WRITE && large && either_has(port, SMALL_MTU))
        progress = (struct progress){.trouble = RETRIES, .largest = 1024, .stuck = 2048};
    if (step == READ && (strikes_now(port, FAILS_ONCE, 1, 1) || strikes_now(port, FLAKY, 3, 4)))
        progress.trouble = RETRIES;
    if (step == READ && port->order.route == 1 && either_has(port, SECOND_ROUTE_FAILS))
        progress.trouble = REFUSED;
    if (step == STREAM) {
        bool slow = either_has(port, LOSSY) || either_has(port, HALF_RATE) ||
                    (on_gpu && port->defect == GPU_SLOW) || strikes_now(port, SLOW_AT_FIRST, 1, 10);
        progress.mbit = slow ? FULL_RATE / 2 : FULL_RATE;
        progress.losses = either_has(port, LOSSY) ? 50000 : 0;
    }
    return port->progress = progress;
}

static json_t *with_cause(json_t *answer, const char *cause, bool skip)
{
    json_object_update_new(answer,
                           json_pack("{sssssb}", "cause", cause, "message", "words", "skip", skip));
    return answer;
}

static json_t *list_ends(size_t node)
{
    json_t *ends = json_array(), *spares = json_array();
    for (int rail = 0; rail < RAILS && !cluster.no_gpu[node]; rail++)
        json_array_append_new(cluster.ports[node][rail].is_spare ? spares : ends,
                              json_pack("{sososo}", "gpu", json_sprintf("rocm%d", rail), "nic",
                                        json_sprintf("%s%d", node % 2 ? "rdma" : "mlx5_", rail),
                                        "pci", json_sprintf("0000:%d6:00.0", rail)));
    json_t *answer = json_pack("{soso}", "ends", ends, "spares", spares);
    return cluster.no_gpu[node] ? with_cause(answer, "no-gpu", true) : answer;
}

static void end_request(struct request *request, enum status status, const char *cause,
                        const char *message)
{
    request->status = status;
    request->cause = copy_text(cause);
    request->message = copy_text(message);
}

static void answer(struct request *request, struct port *port, enum step step)
{
    struct card card = {
        .address = {.qp = (uint32_t)number_of(port), .mtu = IBV_MTU_4096, .roce_version = 2}};
    bool on_gpu = port->order.route != FROM_HOST;
    if (step == PREPARE && port->defect == PORT_DOWN) {
        request->answer = with_cause(json_object(), "no-link", false);
    } else if (step == PREPARE || step == RELEASE) {
        request->answer = json_pack("{sisi}", "routes", 3, "unplaced", port->defect == UNPLACED);
    } else if (step == OPEN) {
        ck_assert(unpack_fields(order_fields, request->body, &port->order));
        port->progress = (struct progress){0};
        port->trials++;
        if (cluster.low_memlock && port->order.route == FROM_HOST)
            end_request(request, STATUS_SKIP, "memlock", "the memlock limit is too low");
        else
            request->answer = pack_fields(card_fields, &card);
    } else if (step == READ && port->defect == CRASHES && on_gpu) {
        end_request(request, STATUS_ERROR, CAUSE_CRASH, "killed by SIGSEGV");
    } else if (step == CHECK_BYTES && ((on_gpu && port->peer->defect == GPU_CORRUPTS) ||
                                       (port->defect == CORRUPTS_ONCE && port->trials == 1))) {
        end_request(request, STATUS_FAIL, CAUSE_CHECK, "it has wrong bytes");
    } else {
        if (step == CONNECT && unpack_fields(card_fields, request->body, &card))
            port->peer = &cluster.ports[card.address.qp / RAILS][card.address.qp % RAILS];
        struct progress progress = progress_after(port, step);
        request->answer = pack_fields(progress_fields, &progress);
        if (progress.trouble)
            with_cause(request->answer, CAUSE_CHECK, false);
    }
}

void conductor_ask(struct conductor *conductor, struct request *requests, size_t count,
                   double seconds)
{
    (void)seconds;
    conductor->asked++;
    for (struct request *request = requests; request < requests + count; request++) {
        enum step step = (enum step)json_integer_value(json_object_get(request->body, "step"));
        const char *gpu = cell_value(&request->cell, "gpu");
        if (!conductor_node_is_up(conductor, request->node))
            end_request(request, STATUS_ERROR, CAUSE_NO_ANSWER, "the node is lost");
        else if (step == LIST_ENDS)
            request->answer = list_ends(request->node);
        else
            answer(request, &conductor->ports[request->node][gpu[strlen("rocm")] - '0'], step);
    }
}

void build_cluster(size_t count)
{
    for (size_t node = 0; node < MOST_NODES; node++)
        run_free(&cluster.runs[node]);
    cluster = (struct conductor){.count = count};
    for (size_t node = 0; node < count; node++)
        snprintf(cluster.names[node], sizeof cluster.names[node], "n%d", (uint8_t)node);
}
