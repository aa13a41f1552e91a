/* What the conductor concludes about stand-in nodes on a faulty network. */
#include <stdlib.h>
#include <string.h>

#include "fixtures/settings.h"
#include "framework/tests/unit.h"
#include "tools/gdrcheck/fabric/tests/stand_in.h"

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
            build_cluster(count);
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
        build_cluster(sizes[i % COUNT(sizes)]);
        cluster.ports[2][1].defect = rows[i / COUNT(sizes)].defect;
        assert_text(failures(0), rows[i / COUNT(sizes)].failed);
    }
}

UNIT(the_healthy_partner_has_a_remark_and_the_failure_a_remedy)
{
    build_cluster(3);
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
    build_cluster(2);
    cluster.ports[0][0].defect = UNPLACED;
    assert_text(failures(0), NULL);
    ck_assert(result_observed(result_of(0, "fabric.transfer[rocm0"), "dmabuf", "unproven"));
    ck_assert(result_observed(result_of(1, "fabric.transfer[rocm0"), "dmabuf", "works"));
}

UNIT(a_node_that_alone_reaches_no_other_rail_fails_but_half_the_nodes_do_not)
{
    for (size_t count = 4; count <= 9; count++) {
        build_cluster(count);
        for (int rail = 0; rail < RAILS; rail++)
            cluster.ports[1][rail].defect = OWN_RAIL_ONLY;
        assert_text(failures(0), "n1 fabric.rails no-route");
        for (size_t node = 0; node < count; node++)
            ck_assert(result_observed(result_of(node, "fabric.rails"), "reach",
                                      node == 1 ? "same-rail" : "all"));
    }
    unit_assert_contains(result_of(1, "fabric.rails")->message, "rdma2 does not reach rail 0,1,3");

    build_cluster(8);
    for (size_t node = 0; node < 4; node++)
        for (int rail = 0; rail < RAILS; rail++)
            cluster.ports[2 * node][rail].defect = OWN_RAIL_ONLY;
    assert_text(failures(0), NULL);
}

UNIT(a_nic_that_its_node_would_pass_over_is_tested_if_most_nodes_use_theirs)
{
    build_cluster(3);
    cluster.ports[1][1] = (struct port){.defect = PORT_DOWN, .is_spare = true};
    cluster.ports[1][2] = (struct port){.defect = HALF_RATE, .is_spare = true};
    cluster.ports[0][3] = cluster.ports[2][3] = cluster.ports[1][1];
    assert_text(failures(0),
                "n1 fabric.transfer[rocm1,rdma1] no-link; n1 fabric.bandwidth[rocm2,rdma2] slow");
}

UNIT(a_repeat_from_host_memory_that_is_skipped_takes_back_no_result)
{
    build_cluster(2);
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
    build_cluster(5);
    cluster.ports[4][0].cable = 3 + 1;
    cluster.ports[4][3].cable = 0 + 1;
    assert_text(failures(0),
                "n4 fabric.transfer[rocm0,mlx5_0] swapped-rails; n4 fabric.transfer[rocm3,mlx5_3] "
                "swapped-rails; n4 fabric.rails swapped-rails");
    ck_assert(result_observed(result_of(4, "fabric.rails"), "rail0", "3"));
}

UNIT(of_two_nodes_both_fail_and_say_that_either_may_be_at_fault)
{
    build_cluster(2);
    cluster.ports[1][0].defect = SMALL_MTU;
    assert_text(
        failures(0),
        "n0 fabric.transfer[rocm0,mlx5_0] switch-mtu; n1 fabric.transfer[rocm0,rdma0] switch-mtu");
    unit_assert_contains(result_of(0, "fabric.transfer[rocm0")->message,
                         "either end may be at fault");
}

UNIT(a_rail_that_is_fast_when_it_is_measured_again_passes)
{
    build_cluster(8);
    cluster.ports[2][1].defect = SLOW_AT_FIRST;
    assert_text(failures(0), NULL);
    ck_assert(result_observed(result_of(2, "fabric.bandwidth[rocm1"), "send_mbit", "390000"));
}

UNIT(min_bandwidth_fails_what_the_median_would_pass)
{
    for (int gbit = 390; gbit <= 391; gbit++) {
        build_cluster(4);
        fixture_settings.least_gbit = gbit;
        free(failures(0));
        ck_assert_int_eq(result_of(3, "fabric.bandwidth[rocm3")->status,
                         gbit == 390 ? STATUS_PASS : STATUS_FAIL);
    }
    unit_assert_contains(result_of(0, "fabric.bandwidth")->message, "below --min-bandwidth 391");
}

UNIT(a_fault_between_two_working_ends_is_not_passed)
{
    build_cluster(8);
    cluster.apart[0] = 2;
    cluster.apart[1] = 5;
    assert_text(failures(1000000), "n2 fabric.rails switch-path; n5 fabric.rails switch-path");

    build_cluster(8);
    cluster.ports[2][1].defect = FLAKY;
    assert_text(failures(0), "n2 fabric.rails switch-path");

    build_cluster(8);
    cluster.ports[2][1].defect = CORRUPTS_ONCE;
    assert_contains(failures(0), "n2 fabric.transfer[rocm1,mlx5_1] wrong-bytes");
}

UNIT(a_node_that_is_lost_at_any_step_fails_no_other)
{
    for (size_t step = 1; step < 100; step += step < 20 ? 1 : 7) {
        build_cluster(4);
        cluster.lost = 1;
        cluster.lost_at = step;
        cluster.ports[2][1].defect = CUT;
        assert_text(failures(0), "n2 fabric.transfer[rocm1,mlx5_1] no-link");
    }
}

UNIT(a_node_without_a_gpu_skips_and_a_test_that_judges_nothing_is_an_error)
{
    build_cluster(3);
    cluster.no_gpu[0] = true;
    assert_text(failures(0), NULL);
    ck_assert_str_eq(result_of(0, "fabric.transfer")->cause, "no-gpu");

    build_cluster(2);
    cluster.no_gpu[0] = true;
    assert_text(failures(0), "n0 harness.fabric no-checks; n1 harness.fabric no-checks");
    ck_assert_str_eq(result_of(1, "fabric.transfer")->cause, "no-partner");
}
