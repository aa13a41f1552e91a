/* Small messages from host memory between different rails. */
#include <stdlib.h>

#include "tools/gdrcheck/fabric/fabric.h"

/* How often one port serves the ports of another rail. */
enum { MOST_TURNS = 3 };

struct ports {
    ARRAY(struct end *) list;
};

static unsigned char *reach_of(const struct fabric *fabric, const struct end *end, unsigned rail)
{
    return &record_of(fabric, end->port)->reach[rail];
}

static void hold_surveys(void *context, struct meeting *meetings, size_t count)
{
    struct fabric *fabric = context;
    struct trial *trials = run_from_host(fabric, meetings, count, PROBE_ONLY, GID_ROUTED);
    for (size_t i = 0; i < count; i++) {
        for (int side = 0; side < 2 && trial_counts(&trials[i]); side++) {
            unsigned char *reach =
                reach_of(fabric, meetings[i].ends[side], meetings[i].ends[!side]->rail);
            *reach = *reach == REACHED || trial_worked(&trials[i]) ? REACHED : UNREACHED;
        }
        trial_free(&trials[i]);
    }
    free(trials);
}

/* Each port of one rail gets a port of the other, on another node. None is used many times. */
static void plan_surveys(const struct fabric *fabric, struct meetings *meetings,
                         const struct ports *from, const struct ports *to)
{
    size_t count = to->list.count, cursor = count / 2;
    FOR_EACH(port, from->list) {
        if (cursor >= MOST_TURNS * count || *reach_of(fabric, *port, to->list.items[0]->rail))
            continue;
        struct end *other = to->list.items[cursor++ % count];
        if (other->node == (*port)->node)
            other = to->list.items[cursor++ % count];
        if (other->node == (*port)->node)
            continue;
        *reach_of(fabric, *port, other->rail) = *reach_of(fabric, other, (*port)->rail) =
            REACH_PLANNED;
        PUSH(meetings->list, (struct meeting){.ends = {*port, other}});
    }
}

static void hold_second_surveys(void *context, struct meeting *meetings, size_t count)
{
    struct fabric *fabric = context;
    struct trial *trials = run_from_host(fabric, meetings, count, PROBE_ONLY, GID_ROUTED);
    for (size_t i = 0; i < count; i++) {
        if (trial_counts(&trials[i]))
            *reach_of(fabric, meetings[i].ends[0], meetings[i].ends[1]->rail) =
                trial_worked(&trials[i]) ? REACHED : CUT_OFF;
        trial_free(&trials[i]);
    }
    free(trials);
}

/* A port that failed may have had a bad partner, so it gets one that has reached its rail. */
static void plan_second_surveys(const struct fabric *fabric, struct meetings *meetings,
                                const struct ports *from, const struct ports *to)
{
    struct ports proven = {0};
    FOR_EACH(other, to->list)
        if (from->list.count && *reach_of(fabric, *other, from->list.items[0]->rail) == REACHED)
            PUSH(proven.list, *other);
    size_t count = proven.list.count, cursor = 0;
    FOR_EACH(port, from->list) {
        if (!count || cursor >= MOST_TURNS * count ||
            *reach_of(fabric, *port, proven.list.items[0]->rail) != UNREACHED)
            continue;
        struct end *other = proven.list.items[cursor++ % count];
        if (other->node == (*port)->node)
            other = proven.list.items[cursor++ % count];
        if (other->node != (*port)->node)
            PUSH(meetings->list, (struct meeting){.ends = {*port, other}});
    }
    free(proven.list.items);
}

/* Where only a few reach the other rail, the rest are not at fault. */
static void excuse_majority(const struct fabric *fabric, const struct ports *from, unsigned rail)
{
    size_t reached = 0;
    FOR_EACH(port, from->list)
        reached += *reach_of(fabric, *port, rail) == REACHED;
    FOR_EACH(port, from->list)
        if (2 * reached <= from->list.count && *reach_of(fabric, *port, rail) == CUT_OFF)
            *reach_of(fabric, *port, rail) = UNREACHED;
}

void survey_rails(struct fabric *fabric)
{
    unsigned rails = fabric->tournament.rails;
    struct ports *working = allocate((rails + 1) * sizeof *working);
    FOR_EACH(end, fabric->tournament.ends) {
        if (end == end->port)
            record_of(fabric, end)->reach = allocate(rails);
        if (end->withdrawn || end->best < WORKS || *reach_of(fabric, end, end->rail))
            continue;
        *reach_of(fabric, end, end->rail) = REACHED;
        PUSH(working[end->rail].list, end);
    }
    struct meetings meetings = {0};
    for (unsigned first = 0; first < rails; first++)
        for (unsigned second = 0; second < rails; second++)
            if (first != second)
                plan_surveys(fabric, &meetings, &working[first], &working[second]);
    hold_in_rounds(&fabric->tournament, &meetings, hold_surveys);
    for (unsigned first = 0; first < rails; first++)
        for (unsigned second = 0; second < rails; second++)
            plan_second_surveys(fabric, &meetings, &working[first], &working[second]);
    hold_in_rounds(&fabric->tournament, &meetings, hold_second_surveys);
    for (unsigned first = 0; first < rails; first++) {
        for (unsigned second = 0; second < rails; second++)
            excuse_majority(fabric, &working[first], second);
        free(working[first].list.items);
    }
    free(working);
}

static void hold_traces(void *context, struct meeting *meetings, size_t count)
{
    struct fabric *fabric = context;
    struct trial *trials = run_from_host(fabric, meetings, count, PROBE_ONLY, GID_ON_LINK);
    for (size_t i = 0; i < count; i++) {
        struct evidence *evidence = &record_of(fabric, meetings[i].ends[0])->evidence;
        unsigned rail = meetings[i].ends[1]->rail;
        if (trial_worked(&trials[i]) && rail == meetings[i].ends[0]->rail) {
            evidence->reaches_own_rail = true;
        } else if (trial_worked(&trials[i])) {
            evidence->reaches_other_rail = true;
            evidence->other_rail = rail;
        }
        trial_free(&trials[i]);
    }
    free(trials);
}

static bool is_silent(const struct fabric *fabric, const struct end *end)
{
    const struct trial *repeat = &record_of(fabric, end)->from_host;
    return end->best == FAILED && was_held(repeat) && nothing_passed(repeat);
}

void trace_cables(struct fabric *fabric)
{
    struct meetings meetings = {0};
    FOR_EACH(end, fabric->tournament.ends) {
        if (!is_silent(fabric, end))
            continue;
        struct end_record *record = record_of(fabric, end);
        FOR_EACH(other, fabric->tournament.ends) {
            if (other->node == record->from_host.sides[1].end->node && other == other->port)
                PUSH(meetings.list, (struct meeting){.ends = {end, other}});
            if (other->node == end->node && other->port != end->port && is_silent(fabric, other))
                record->evidence.silent_neighbour = other->nic;
        }
    }
    hold_in_rounds(&fabric->tournament, &meetings, hold_traces);
}
