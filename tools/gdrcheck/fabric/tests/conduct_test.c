/* The whole test on the conductor, against stand-ins that answer as nodes on a faulty network do.
 */
#include <stdlib.h>
#include <string.h>

#include "fixtures/settings.h"
#include "framework/tests/unit.h"
#include "tools/gdrcheck/fabric/fabric.h"

enum { MOST_NODES = 64, RAILS = 4, FULL_RATE = 390000 };

enum defect {
    HEALTHY,
    CUT,
    SMALL_MTU,
    LOSSY,
    HALF_RATE,
    GPU_CORRUPTS,
    GPU_SLOW,
    SECOND_ROUTE_FAILS,
    PORT_DOWN,
    CRASHES,
    SLOW_AT_FIRST,
    FAILS_ONCE,
    CORRUPTS_ONCE,
    UNPLACED,
    OWN_RAIL_ONLY,
    FLAKY
};

struct port {
    enum defect defect;
    unsigned cable; /* the rail that it leads to, if not its own; counted from 1 */
    bool is_spare;
    unsigned trials;
    struct order order;
    struct port *peer;
    struct progress progress;
};

struct conductor {
    size_t count;
    char names[MOST_NODES][8];
    struct port ports[MOST_NODES][RAILS];
    bool separate_rails, low_memlock, no_gpu[MOST_NODES];
    size_t apart[2];      /* two nodes with no path between them on rail 0 */
    size_t lost, lost_at; /* a node, and how many times the conductor asks before that */
    size_t asked;
    struct run runs[MOST_NODES];
};
static struct conductor cluster;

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

static void build(size_t count)
{
    for (size_t node = 0; node < MOST_NODES; node++)
        run_free(&cluster.runs[node]);
    cluster = (struct conductor){.count = count};
    for (size_t node = 0; node < count; node++)
        snprintf(cluster.names[node], sizeof cluster.names[node], "n%d", (uint8_t)node);
}

/* Runs the test, and lists what failed as "NODE ID CAUSE; ...". */
static char *failures(unsigned partners)
{
    char *list = NULL;
    fabric_conduct(&cluster, &(struct options){.partners = partners});
    for (size_t node = 0; node < cluster.count; node++)
        FOR_EACH(result, cluster.runs[node].results)
            if (result->status >= STATUS_FAIL)
                append_text(&list, "%sn%zu %s %s", list ? "; " : "", node, result->id,
                            result->cause);
    return list;
}

static const struct result *result_of(size_t node, const char *id)
{
    FOR_EACH(result, cluster.runs[node].results)
        if (starts_with(result->id, id))
            return result;
    ck_abort_msg("n%zu has no %s", node, id);
    return NULL;
}

UNIT(a_healthy_fabric_passes_and_says_which_rails_reach_which)
{
    for (size_t count = 2; count <= 7; count++)
        for (int separate = 0; separate < 2; separate++) {
            build(count);
            cluster.separate_rails = separate;
            assert_text(failures(0), NULL);
            for (size_t node = 0; node < count; node++) {
                struct run *run = &cluster.runs[node];
                const struct result *rails = result_of(node, "fabric.rails");
                ck_assert_uint_eq(tally(run->results.items, run->results.count).of[STATUS_PASS],
                                  2 * RAILS + 1);
                ck_assert(result_observed(rails, "reach", separate ? "same-rail" : "all"));
                ck_assert(result_observed(rails, "rail2", separate ? "2" : "0,1,2,3"));
                ck_assert_int_eq(strstr(rails->message, "NCCL_CROSS_NIC=0") != NULL, separate);
            }
        }
}

UNIT(each_defect_fails_its_own_nic_alone_with_its_cause)
{
    static const struct {
        enum defect defect;
        const char *failed;
    } rows[] = {
        {CUT, "n2 fabric.transfer[rocm1,mlx5_1] no-link"},
        {PORT_DOWN, "n2 fabric.transfer[rocm1,mlx5_1] no-link"},
        {SMALL_MTU, "n2 fabric.transfer[rocm1,mlx5_1] switch-mtu"},
        {GPU_CORRUPTS, "n2 fabric.transfer[rocm1,mlx5_1] gpu-path"},
        {SECOND_ROUTE_FAILS, "n2 fabric.transfer[rocm1,mlx5_1] gpu-path"},
        {CRASHES, "n2 fabric.transfer[rocm1,mlx5_1] gpu-path"},
        {LOSSY, "n2 fabric.bandwidth[rocm1,mlx5_1] loss"},
        {HALF_RATE, "n2 fabric.bandwidth[rocm1,mlx5_1] slow"},
        {GPU_SLOW, "n2 fabric.bandwidth[rocm1,mlx5_1] gpu-path"},
        {OWN_RAIL_ONLY, "n2 fabric.rails no-route"},
        {FAILS_ONCE, NULL},
    };
    static const size_t sizes[] = {3, 4, 9};
    for (size_t i = 0; i < COUNT(rows) * COUNT(sizes); i++) {
        build(sizes[i % COUNT(sizes)]);
        cluster.ports[2][1].defect = rows[i / COUNT(sizes)].defect;
        assert_text(failures(0), rows[i / COUNT(sizes)].failed);
    }
}

UNIT(the_healthy_partner_has_a_remark_and_the_failure_a_remedy)
{
    build(3);
    cluster.ports[2][1].defect = CUT;
    free(failures(0));
    unit_assert_contains(result_of(1, "fabric.transfer[rocm1,rdma1]")->message,
                         "failed only with mlx5_1 of n2");
    unit_assert_contains(result_of(2, "fabric.transfer[rocm1")->message,
                         ". Fix: check the NIC's cable");
    ck_assert_int_eq(result_of(2, "fabric.bandwidth[rocm1")->status, STATUS_SKIP);
    ck_assert_int_eq(result_of(2, "fabric.rails")->status, STATUS_SKIP);
    ck_assert(result_observed(result_of(0, "fabric.rails"), "reach", "all"));
}

UNIT(a_buffer_whose_place_is_unknown_is_called_so)
{
    build(2);
    cluster.ports[0][0].defect = UNPLACED;
    assert_text(failures(0), NULL);
    ck_assert(result_observed(result_of(0, "fabric.transfer[rocm0"), "dmabuf", "unproven"));
    ck_assert(result_observed(result_of(1, "fabric.transfer[rocm0"), "dmabuf", "works"));
}

UNIT(a_node_that_alone_reaches_no_other_rail_fails_but_half_the_nodes_do_not)
{
    for (size_t count = 4; count <= 9; count++) {
        build(count);
        for (int rail = 0; rail < RAILS; rail++)
            cluster.ports[1][rail].defect = OWN_RAIL_ONLY;
        assert_text(failures(0), "n1 fabric.rails no-route");
        for (size_t node = 0; node < count; node++)
            ck_assert(result_observed(result_of(node, "fabric.rails"), "reach",
                                      node == 1 ? "same-rail" : "all"));
    }
    unit_assert_contains(result_of(1, "fabric.rails")->message, "rdma2 does not reach rail 0,1,3");

    build(8);
    for (size_t node = 0; node < 4; node++)
        for (int rail = 0; rail < RAILS; rail++)
            cluster.ports[2 * node][rail].defect = OWN_RAIL_ONLY;
    assert_text(failures(0), NULL);
}

UNIT(a_nic_that_its_node_would_pass_over_is_tested_if_most_nodes_use_theirs)
{
    build(3);
    cluster.ports[1][1] = (struct port){.defect = PORT_DOWN, .is_spare = true};
    cluster.ports[1][2] = (struct port){.defect = HALF_RATE, .is_spare = true};
    cluster.ports[0][3] = cluster.ports[2][3] = cluster.ports[1][1];
    assert_text(failures(0),
                "n1 fabric.transfer[rocm1,rdma1] no-link; n1 fabric.bandwidth[rocm2,rdma2] slow");
}

UNIT(a_repeat_from_host_memory_that_is_skipped_takes_back_no_result)
{
    build(2);
    cluster.low_memlock = true;
    cluster.ports[1][0].defect = CUT;
    cluster.ports[1][1].defect = HALF_RATE;
    assert_text(failures(0),
                "n0 fabric.transfer[rocm0,mlx5_0] no-link; n0 fabric.bandwidth[rocm1,mlx5_1] slow; "
                "n1 fabric.transfer[rocm0,rdma0] no-link; n1 fabric.bandwidth[rocm1,rdma1] slow");
    ck_assert_int_eq(result_of(0, "fabric.transfer[rocm2")->status, STATUS_PASS);
}

UNIT(swapped_cables_are_traced)
{
    build(5);
    cluster.ports[4][0].cable = 3 + 1;
    cluster.ports[4][3].cable = 0 + 1;
    assert_text(failures(0),
                "n4 fabric.transfer[rocm0,mlx5_0] swapped-rails; n4 fabric.transfer[rocm3,mlx5_3] "
                "swapped-rails; n4 fabric.rails swapped-rails");
    ck_assert(result_observed(result_of(4, "fabric.rails"), "rail0", "3"));
}

UNIT(of_two_nodes_both_fail_and_say_that_either_may_be_at_fault)
{
    build(2);
    cluster.ports[1][0].defect = SMALL_MTU;
    assert_text(
        failures(0),
        "n0 fabric.transfer[rocm0,mlx5_0] switch-mtu; n1 fabric.transfer[rocm0,rdma0] switch-mtu");
    unit_assert_contains(result_of(0, "fabric.transfer[rocm0")->message,
                         "either end may be at fault");
}

UNIT(a_rail_that_is_fast_when_it_is_measured_again_passes)
{
    build(8);
    cluster.ports[2][1].defect = SLOW_AT_FIRST;
    assert_text(failures(0), NULL);
    ck_assert(result_observed(result_of(2, "fabric.bandwidth[rocm1"), "send_mbit", "390000"));
}

UNIT(min_bandwidth_fails_what_the_median_would_pass)
{
    for (int gbit = 390; gbit <= 391; gbit++) {
        build(4);
        fixture_settings.least_gbit = gbit;
        free(failures(0));
        ck_assert_int_eq(result_of(3, "fabric.bandwidth[rocm3")->status,
                         gbit == 390 ? STATUS_PASS : STATUS_FAIL);
    }
    unit_assert_contains(result_of(0, "fabric.bandwidth")->message, "below --min-bandwidth 391");
}

UNIT(a_fault_between_two_working_ends_is_not_passed)
{
    build(8);
    cluster.apart[0] = 2;
    cluster.apart[1] = 5;
    assert_text(failures(1000000), "n2 fabric.rails switch-path; n5 fabric.rails switch-path");

    build(8);
    cluster.ports[2][1].defect = FLAKY;
    assert_text(failures(0), "n2 fabric.rails switch-path");

    build(8);
    cluster.ports[2][1].defect = CORRUPTS_ONCE;
    assert_contains(failures(0), "n2 fabric.transfer[rocm1,mlx5_1] wrong-bytes");
}

UNIT(a_node_that_is_lost_at_any_step_fails_no_other)
{
    for (size_t step = 1; step < 100; step += step < 20 ? 1 : 7) {
        build(4);
        cluster.lost = 1;
        cluster.lost_at = step;
        cluster.ports[2][1].defect = CUT;
        assert_text(failures(0), "n2 fabric.transfer[rocm1,mlx5_1] no-link");
    }
}

UNIT(a_node_without_a_gpu_skips_and_a_test_that_judges_nothing_is_an_error)
{
    build(3);
    cluster.no_gpu[0] = true;
    assert_text(failures(0), NULL);
    ck_assert_str_eq(result_of(0, "fabric.transfer")->cause, "no-gpu");

    build(2);
    cluster.no_gpu[0] = true;
    assert_text(failures(0), "n0 harness.fabric no-checks; n1 harness.fabric no-checks");
    ck_assert_str_eq(result_of(1, "fabric.transfer")->cause, "no-partner");
}
