/* What the meetings of an end say about it. */
#include <stdlib.h>

#include "tools/gdrcheck/fabric/partners.h"

/* A meeting that failed says nothing about speed. */
static bool answers(int score, int bar)
{
    return score >= (bar == WORKS ? FAILED : WORKS);
}

enum blame blame(const struct end *end, int bar)
{
    if (!answers(end->best, bar))
        return UNTESTED;
    if (end->best >= bar)
        return CLEAR;
    /* A partner that was withdrawn may have been dying already when the meeting failed. */
    enum blame found = bar == WORKS ? UNTESTED : EITHER;
    FOR_EACH(encounter, end->history) {
        if (!answers(encounter->score, bar) || encounter->partner->withdrawn)
            continue;
        if (encounter->partner->best >= bar)
            return AT_FAULT;
        found = EITHER;
    }
    return found;
}

struct end *witness(const struct end *end, int bar)
{
    struct end *chosen = NULL;
    FOR_EACH(encounter, end->history) {
        struct end *partner = encounter->partner;
        if (!partner->withdrawn && answers(encounter->score, bar) &&
            (!chosen || partner->best >= bar || chosen->best < bar))
            chosen = partner;
    }
    return chosen;
}

static bool is_stray(const struct end *end, const struct encounter *encounter)
{
    const struct end *partner = encounter->partner;
    return encounter->score == FAILED && end->best >= WORKS && partner->best >= WORKS &&
           !partner->withdrawn;
}

size_t stray_failures(const struct end *end)
{
    size_t count = 0;
    FOR_EACH(encounter, end->history)
        count += is_stray(end, encounter);
    return count;
}

bool is_charged(const struct end *end, const struct encounter *encounter)
{
    return is_stray(end, encounter) && stray_failures(end) >= stray_failures(encounter->partner);
}

bool has_met(const struct end *end, const struct end *other)
{
    FOR_EACH(encounter, end->history)
        if (encounter->partner == other)
            return true;
    return false;
}

static int by_partner(const void *a, const void *b)
{
    const struct end *left = *(struct end *const *)a, *right = *(struct end *const *)b;
    return (left > right) - (left < right);
}

size_t count_partners(const struct end *end)
{
    size_t count = end->history.count, distinct = 0;
    struct end **partners = allocate((count + 1) * sizeof *partners);
    for (size_t i = 0; i < count; i++)
        partners[i] = end->history.items[i].partner;
    qsort(partners, count, sizeof *partners, by_partner);
    for (size_t i = 0; i < count; i++)
        distinct += partners[i] != partners[i + 1];
    free(partners);
    return distinct;
}

static int by_score(const void *a, const void *b)
{
    int left = *(const int *)a, right = *(const int *)b;
    return (left > right) - (left < right);
}

int median_score(const struct tournament *tournament)
{
    int *scores = allocate((tournament->ends.count + 1) * sizeof *scores);
    size_t count = 0;
    FOR_EACH(end, tournament->ends)
        if (end->best >= WORKS)
            scores[count++] = end->best;
    qsort(scores, count, sizeof *scores, by_score);
    int median = scores[count / 2];
    free(scores);
    return median;
}
