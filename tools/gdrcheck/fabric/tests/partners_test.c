#include <stdlib.h>
#include <string.h>

#include "framework/tests/unit.h"
#include "tools/gdrcheck/fabric/partners.h"

enum { MOST_NODES = 1000, MOST_RAILS = 8, FAST = 900, SLOW = 200, BAR = 600 };

/* A meeting scores what the worse of its two NICs can do. */
static struct {
    struct tournament tournament;
    int ability[MOST_NODES][MOST_RAILS];
    unsigned rounds;
    size_t meetings;
    size_t leaver; /* a node that is lost in the second round; 0 for none */
} world;

static int ability_of(const struct end *end)
{
    return world.ability[end->node][end->rail];
}

static void hold(void *context, struct meeting *meetings, size_t count)
{
    static bool busy[MOST_NODES][MOST_RAILS];
    (void)context;
    memset(busy, 0, sizeof busy);
    world.rounds++;
    world.meetings += count;
    for (struct meeting *meeting = meetings; meeting < meetings + count; meeting++) {
        struct end *first = meeting->ends[0], *second = meeting->ends[1];
        /* Not ck_assert, which makes a system call each time. */
        if (first->node == second->node || first->rail != second->rail || first->withdrawn ||
            second->withdrawn || busy[first->node][first->rail] || busy[second->node][first->rail])
            ck_abort_msg("nodes %zu and %zu must not meet", first->node, second->node);
        busy[first->node][first->rail] = busy[second->node][first->rail] = true;
        meeting->score =
            ability_of(first) < ability_of(second) ? ability_of(first) : ability_of(second);
        for (int side = 0; side < 2; side++)
            if (world.leaver && meeting->ends[side]->node == world.leaver && world.rounds > 1) {
                meeting->ends[side]->withdrawn = true;
                meeting->score = NOT_HELD;
            }
    }
}

static void add_end(size_t node, const char *gpu, const char *nic, const char *pci)
{
    PUSH(world.tournament.ends,
         (struct end){
             .node = node, .gpu = copy_text(gpu), .nic = copy_text(nic), .pci = copy_text(pci)});
}

static void begin(void)
{
    tournament_free(&world.tournament);
    memset(&world, 0, sizeof world);
    world.tournament.hold = hold;
    for (size_t node = 0; node < MOST_NODES; node++)
        for (size_t rail = 0; rail < MOST_RAILS; rail++)
            world.ability[node][rail] = FAST;
}

static void build(size_t nodes, unsigned rails)
{
    begin();
    for (size_t node = 0; node < nodes; node++)
        for (unsigned rail = 0; rail < rails; rail++) {
            const char name[] = {(char)('0' + rail), '\0'};
            add_end(node, name, name, "");
        }
    number_rails(&world.tournament);
}

static void play(unsigned partners)
{
    meet_partners(&world.tournament, partners);
    retest_suspects(&world.tournament, WORKS);
    retest_pairs(&world.tournament);
    retest_suspects(&world.tournament, BAR);
}

static void assert_exact_blame(void)
{
    FOR_EACH(end, world.tournament.ends) {
        int ability = ability_of(end);
        enum blame works = ability == FAILED ? AT_FAULT : CLEAR;
        enum blame fast = ability == FAILED ? UNTESTED : ability == SLOW ? AT_FAULT : CLEAR;
        if (!end->withdrawn &&
            (blame(end, WORKS) != works || blame(end, BAR) != fast || stray_failures(end)))
            ck_abort_msg("node %zu, rail %u, of ability %d: blame %d and %d", end->node, end->rail,
                         ability, blame(end, WORKS), blame(end, BAR));
    }
}

static size_t random_below(size_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % limit;
}

UNIT(up_to_5_percent_of_bad_rails_among_1000_nodes_are_placed_exactly)
{
    for (size_t draw = 0; draw < 20; draw++) {
        size_t nodes = MOST_NODES - draw % 2, bad = nodes * MOST_RAILS / 20 * (draw / 2 + 1) / 10;
        build(nodes, MOST_RAILS);
        while (bad) {
            /* Every third draw has them all on one rail, which leaves 40% of that bad. */
            int *ability =
                &world.ability[random_below(nodes)][draw % 3 ? random_below(MOST_RAILS) : 0];
            if (*ability == FAST) {
                *ability = random_below(4) ? FAILED : SLOW;
                bad--;
            }
        }
        play(3);
        assert_exact_blame();
        ck_assert_uint_le(world.rounds, 16);
    }
}

UNIT(a_healthy_rail_whose_partners_are_all_bad_is_cleared_by_further_rounds)
{
    for (int ability = FAILED; ability <= SLOW; ability += SLOW - FAILED) {
        size_t partners[3];
        build(MOST_NODES, 1);
        meet_partners(&world.tournament, 3);
        for (size_t i = 0; i < 3; i++)
            partners[i] = world.tournament.ends.items[500].history.items[i].partner->node;

        build(MOST_NODES, 1);
        for (size_t i = 0; i < 3; i++)
            world.ability[partners[i]][0] = ability;
        meet_partners(&world.tournament, 3);
        ck_assert_int_ne(blame(&world.tournament.ends.items[500], BAR), CLEAR);
        retest_suspects(&world.tournament, WORKS);
        retest_suspects(&world.tournament, BAR);
        assert_exact_blame();
    }
}

UNIT(every_set_of_bad_rails_of_a_small_cluster_is_placed_if_two_are_good)
{
    for (size_t nodes = 3; nodes <= 7; nodes++)
        for (unsigned set = 0; set < 1U << nodes; set++) {
            if (nodes - (size_t)__builtin_popcount(set) < 2)
                continue;
            build(nodes, 1);
            for (size_t node = 0; node < nodes; node++)
                world.ability[node][0] = set >> node & 1 ? FAILED : FAST;
            play(3);
            assert_exact_blame();
        }
}

UNIT(each_end_has_as_many_partners_as_asked_in_a_number_of_rounds_that_the_size_does_not_change)
{
    static const size_t sizes[] = {2, 3, 4, 5, 6, 7, 8, 9, 33, 64, 999, 1000};
    for (size_t i = 0; i < COUNT(sizes); i++)
        for (unsigned partners = 1; partners <= 5; partners++) {
            size_t nodes = sizes[i], expected = partners < nodes ? partners : nodes - 1;
            build(nodes, 2);
            play(partners);
            FOR_EACH(end, world.tournament.ends)
                if (count_partners(end) < expected || count_partners(end) != end->history.count)
                    ck_abort_msg("%zu of %u partners among %zu", count_partners(end), partners,
                                 nodes);
            ck_assert_uint_le(world.rounds, expected + 2 * (nodes % 2));
        }
}

UNIT(all_partners_is_every_pair_once)
{
    for (size_t nodes = 2; nodes < 20; nodes++) {
        build(nodes, 1);
        play(1000000);
        ck_assert_uint_eq(world.meetings, nodes * (nodes - 1) / 2);
        ck_assert_uint_le(world.rounds, nodes);
        FOR_EACH(end, world.tournament.ends)
            ck_assert_uint_eq(count_partners(end), nodes - 1);
    }
}

UNIT(of_two_nodes_either_may_be_at_fault_after_a_second_try)
{
    build(2, 2);
    world.ability[1][0] = FAILED;
    world.ability[1][1] = SLOW;
    play(3);
    FOR_EACH(end, world.tournament.ends) {
        ck_assert_int_eq(blame(end, end->rail ? BAR : WORKS), EITHER);
        ck_assert_uint_eq(end->history.count, 2);
    }
}

UNIT(a_rail_that_is_dead_on_every_node_fails_everywhere_in_few_rounds)
{
    build(MOST_NODES, 2);
    for (size_t node = 0; node < MOST_NODES; node++)
        world.ability[node][1] = FAILED;
    play(3);
    FOR_EACH(end, world.tournament.ends)
        ck_assert_int_eq(blame(end, WORKS), end->rail ? EITHER : CLEAR);
    ck_assert_uint_le(world.rounds, 11);
}

UNIT(the_partners_of_a_node_that_is_lost_get_others)
{
    build(8, 2);
    world.leaver = 5;
    world.ability[2][1] = FAILED;
    play(3);
    assert_exact_blame();
    FOR_EACH(end, world.tournament.ends)
        ck_assert(end->node == world.leaver || count_partners(end) >= 3);
}

UNIT(a_failure_with_a_node_that_is_then_lost_blames_nobody)
{
    build(2, 1);
    world.leaver = 1;
    world.ability[1][0] = FAILED;
    play(3);
    ck_assert_int_eq(blame(&world.tournament.ends.items[0], WORKS), UNTESTED);
}

UNIT(gpus_that_share_a_nic_take_turns_and_each_is_tested)
{
    begin();
    for (size_t node = 0; node < 4; node++)
        FOR_EACH_NAME(gpu, node ? ALL("a", "b") : ALL("a", "b", "c"))
            add_end(node, *gpu, "mlx5_0", "");
    number_rails(&world.tournament);
    play(3);
    FOR_EACH(end, world.tournament.ends)
        ck_assert_uint_ge(count_partners(end), 3);
}

static unsigned rail_of(size_t node, const char *nic)
{
    FOR_EACH(end, world.tournament.ends)
        if (end->node == node && same(end->nic, nic))
            return end->rail;
    ck_abort_msg("no %s", nic);
    return 0;
}

UNIT(rails_go_by_address_whatever_the_names_and_a_gap_shifts_nothing)
{
    static const struct {
        size_t node;
        const char *nic, *pci;
        unsigned rail;
    } nics[] = {
        {0, "mlx5_0", "0000:06:00.0", 0},
        {0, "mlx5_1", "0000:46:00.0", 1},
        {0, "mlx5_2", "0000:86:00.0", 2},
        {1, "rdma2", "0000:07:00.0", 0},
        {1, "rdma1", "0000:47:00.0", 1},
        {1, "rdma0", "0000:87:00.0", 2},
        {2, "rxe9", "", 1},
        {2, "rxe10", "", 2},
        {2, "rxe1", "", 0},
        {3, "mlx5_0", "0000:06:00.0", 0},
        {3, "mlx5_1", "0000:86:00.0", 2}, /* lost its second */
        {4, "mlx5_2", "0001:00:00.0", 2}, /* a VM with one */
        {5, "mlx5_0", "0000:01:00.0", 3},
        {5, "mlx5_1", "0000:06:00.0", 0}, /* has one more */
        {5, "mlx5_2", "0000:46:00.0", 1},
        {5, "mlx5_3", "0000:86:00.0", 2},
    };
    begin();
    for (size_t i = 0; i < COUNT(nics); i++)
        add_end(nics[i].node, "gpu", nics[i].nic, nics[i].pci);
    number_rails(&world.tournament);
    for (size_t i = 0; i < COUNT(nics); i++)
        ck_assert_uint_eq(rail_of(nics[i].node, nics[i].nic), nics[i].rail);
    play(3);
    FOR_EACH(end, world.tournament.ends)
        ck_assert_int_eq(blame(end, WORKS), end->rail == 3 ? UNTESTED : CLEAR);
}
