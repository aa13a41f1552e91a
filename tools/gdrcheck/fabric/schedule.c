/* The rounds of meetings. */
#include <stdlib.h>

#include "tools/gdrcheck/fabric/partners.h"

/* Rounds after the planned ones. The limit matters only where most of a rail is bad. */
enum { MOST_FURTHER_ROUNDS = 8 };

/* A flag for each end. */
static bool *new_flags(const struct tournament *tournament)
{
    return allocate(tournament->ends.count + 1);
}

static size_t index_of(const struct tournament *tournament, const struct end *end)
{
    return (size_t)(end - tournament->ends.items);
}

void hold_in_rounds(const struct tournament *tournament, struct meetings *meetings,
                    void (*hold)(void *context, struct meeting *meetings, size_t count))
{
    while (meetings->list.count) {
        struct meetings now = {0};
        bool *busy = new_flags(tournament);
        size_t waiting = 0;
        FOR_EACH(meeting, meetings->list) {
            bool *first = &busy[index_of(tournament, meeting->ends[0]->port)];
            bool *second = &busy[index_of(tournament, meeting->ends[1]->port)];
            if (meeting->ends[0]->withdrawn || meeting->ends[1]->withdrawn)
                continue;
            if (*first || *second) {
                meetings->list.items[waiting++] = *meeting;
            } else {
                *first = *second = true;
                PUSH(now.list, (struct meeting){{meeting->ends[0], meeting->ends[1]}, NOT_HELD});
            }
        }
        meetings->list.count = waiting;
        if (now.list.count)
            hold(tournament->context, now.list.items, now.list.count);
        FOR_EACH(meeting, now.list)
            for (int side = 0; side < 2 && meeting->score != NOT_HELD; side++) {
                struct end *end = meeting->ends[side];
                PUSH(end->history, (struct encounter){meeting->ends[!side], meeting->score});
                end->best = meeting->score > end->best ? meeting->score : end->best;
            }
        free(now.list.items);
        free(busy);
    }
    free(meetings->list.items);
    *meetings = (struct meetings){0};
}

/* The ends of a rail lie side by side. */
struct span {
    struct end *items;
    size_t count;
};

static struct span rail_span(const struct tournament *tournament, unsigned rail)
{
    struct span span = {0};
    FOR_EACH(end, tournament->ends)
        if (end->rail == rail && !span.count++)
            span.items = end;
    return span;
}

/*
 * Round `round` of a round robin: places whose sum is the same meet, and the place that would meet
 * itself meets the last, or rests. The rounds that are used lie far apart, so that neighbours in
 * the list of hosts, which often share a switch, are not all of an end's partners.
 */
static void plan_round_robin(struct meetings *meetings, struct end **group, size_t size,
                             size_t round, size_t partners)
{
    size_t circle = size % 2 ? size : size - 1;
    size_t rounds = partners < circle ? partners : circle;
    for (size_t i = 0; round < rounds && i < circle; i++) {
        size_t other = (round * circle / rounds + circle - i) % circle;
        other = other == i ? circle : other;
        if (i < other && other < size)
            PUSH(meetings->list, (struct meeting){.ends = {group[i], group[other]}});
    }
}

/* GPUs that share a NIC take turns. The first of each NIC form a group, then the second... */
static void plan_rail(struct meetings *meetings, struct span rail, size_t round, size_t partners)
{
    struct end **group = allocate((rail.count + 1) * sizeof *group);
    for (size_t turn = 0, seen = 0; seen < rail.count; turn++) {
        size_t size = 0;
        FOR_EACH(end, rail)
            if (end == end->port + turn)
                group[size++] = end;
        seen += size;
        plan_round_robin(meetings, group, size, round, partners);
    }
    free(group);
}

/* What a further round is for. */
struct need {
    unsigned partners;
    int bar;
    const struct tournament *tournament;
    unsigned *meetings; /* of each end, in the further rounds */
    bool (*wants_partner)(const struct need *need, const struct end *end);
    /* From 0 for not at all to BEST_SUITED. */
    int (*suits)(const struct need *need, const struct end *end, const struct end *other);
};
enum { BEST_SUITED = 4 };

static void plan_further_round(const struct tournament *tournament, struct meetings *meetings,
                               struct span rail, const struct need *need)
{
    bool *busy = new_flags(tournament);
    size_t cursor = rail.count / 2;
    FOR_EACH(end, rail) {
        if (end->withdrawn || busy[index_of(tournament, end->port)] ||
            !need->wants_partner(need, end))
            continue;
        struct end *chosen = NULL;
        int best = 0;
        for (size_t tried = 0; tried < rail.count && best < BEST_SUITED; tried++) {
            struct end *other = &rail.items[cursor++ % rail.count];
            if (other->withdrawn || other->node == end->node ||
                busy[index_of(tournament, other->port)])
                continue;
            int suits = need->suits(need, end, other);
            if (suits > best) {
                best = suits;
                chosen = other;
            }
        }
        if (!chosen)
            continue;
        busy[index_of(tournament, end->port)] = busy[index_of(tournament, chosen->port)] = true;
        need->meetings[index_of(tournament, end)]++;
        need->meetings[index_of(tournament, chosen)]++;
        PUSH(meetings->list, (struct meeting){.ends = {end, chosen}});
    }
    free(busy);
}

static void hold_further_rounds(struct tournament *tournament, struct need need)
{
    need.tournament = tournament;
    need.meetings = allocate((tournament->ends.count + 1) * sizeof *need.meetings);
    for (int round = 0; round < MOST_FURTHER_ROUNDS; round++) {
        struct meetings meetings = {0};
        for (unsigned rail = 0; rail < tournament->rails; rail++)
            plan_further_round(tournament, &meetings, rail_span(tournament, rail), &need);
        if (!meetings.list.count)
            break;
        hold_in_rounds(tournament, &meetings, tournament->hold);
    }
    free(need.meetings);
}

static bool lacks_partners(const struct need *need, const struct end *end)
{
    return end->history.count < need->partners;
}

/* Two ends that both lack a partner settle it with one meeting. */
static int suits_as_partner(const struct need *need, const struct end *end, const struct end *other)
{
    FOR_EACH(encounter, end->history)
        if (encounter->partner->node == other->node)
            return 0;
    return lacks_partners(need, other) ? BEST_SUITED : 1;
}

void meet_partners(struct tournament *tournament, unsigned partners)
{
    size_t largest = 0;
    FOR_EACH(end, tournament->ends)
        largest = end->node >= largest ? end->node + 1 : largest;
    /* With an odd number, meeting all the others takes one round more. */
    size_t rounds = partners + 1UL < largest ? partners : largest;
    for (size_t round = 0; round < rounds; round++) {
        struct meetings meetings = {0};
        for (unsigned rail = 0; rail < tournament->rails; rail++)
            plan_rail(&meetings, rail_span(tournament, rail), round, rounds);
        hold_in_rounds(tournament, &meetings, tournament->hold);
    }
    /* For those that rested, or whose partner was withdrawn. */
    hold_further_rounds(
        tournament, (struct need){.partners = rounds < largest ? partners : (unsigned)largest - 1,
                                  .wants_partner = lacks_partners,
                                  .suits = suits_as_partner});
}

/* An end that comes near the bar may have missed it only through congestion. */
static bool was_retested(const struct need *need, const struct end *end)
{
    bool is_near = need->bar > WORKS && end->best >= need->bar / 2;
    return need->meetings[index_of(need->tournament, end)] >= (is_near ? 3 : 1);
}

/* One clear partner could be behind a bad switch, so it takes two to place the fault. */
static bool is_suspect(const struct need *need, const struct end *end)
{
    enum blame found = blame(end, need->bar);
    if (found == CLEAR || (found == UNTESTED && need->bar > WORKS))
        return false;
    const struct end *first = NULL;
    FOR_EACH(encounter, end->history)
        if (encounter->partner->best >= need->bar && !encounter->partner->withdrawn) {
            if (first && first != encounter->partner)
                return !was_retested(need, end);
            first = encounter->partner;
        }
    return true;
}

static int suits_as_witness(const struct need *need, const struct end *end, const struct end *other)
{
    enum blame found = blame(other, need->bar);
    if (found == UNTESTED)
        return 0;
    if (has_met(end, other))
        return was_retested(need, end) ? 0 : found == CLEAR ? 3 : 1;
    return found == CLEAR ? BEST_SUITED : found == EITHER ? 2 : 0;
}

void retest_suspects(struct tournament *tournament, int bar)
{
    hold_further_rounds(
        tournament,
        (struct need){.bar = bar, .wants_partner = is_suspect, .suits = suits_as_witness});
}

void retest_pairs(struct tournament *tournament)
{
    struct meetings meetings = {0};
    /* An end with two such failures needs no repeat to show that they are no accident. */
    FOR_EACH(end, tournament->ends)
        FOR_EACH(encounter, end->history)
            if (end < encounter->partner && is_charged(end, encounter) && stray_failures(end) == 1)
                PUSH(meetings.list, (struct meeting){.ends = {end, encounter->partner}});
    hold_in_rounds(tournament, &meetings, tournament->hold);
}
