/*
 * Who meets whom, and whose fault a failure is. An end is a GPU with the NIC that it depends on.
 * Nothing here knows how a meeting is held.
 */
#ifndef TOOLS_GDRCHECK_FABRIC_PARTNERS_H
#define TOOLS_GDRCHECK_FABRIC_PARTNERS_H

#include "framework/util.h"

/*
 * The score of a meeting is its bandwidth in Mbit/s, or one of these. A question is asked with a
 * bar for the score: WORKS for whether transfers work, and a bandwidth for whether they are fast.
 */
enum { NOT_HELD = -2, FAILED = -1, WORKS = 0 };

struct encounter {
    struct end *partner;
    int score;
};

struct end {
    size_t node;
    char *gpu, *nic, *pci; /* the address is the NIC's, and may be empty */

    /* From number_rails(). */
    unsigned rail;
    struct end *port; /* the first end with the same NIC */

    bool withdrawn; /* it has a ruling of its own, or its node is lost */
    ARRAY(struct encounter) history;
    int best; /* of its scores */
};

struct meeting {
    struct end *ends[2];
    int score;
};

struct meetings {
    ARRAY(struct meeting) list;
};

struct tournament {
    ARRAY(struct end) ends; /* all are added before the first call below */
    unsigned rails;
    /* Holds the meetings at the same time, and scores them. No NIC is in two of them. */
    void (*hold)(void *context, struct meeting *meetings, size_t count);
    void *context;
};

/*
 * Gives NICs that have the same place in their nodes the same rail, whatever their names. Sorts the
 * ends by rail.
 */
void number_rails(struct tournament *tournament);
void tournament_free(struct tournament *tournament);

/* Calls `hold` as often as it takes for no NIC to be in two meetings at once. Empties the list. */
void hold_in_rounds(const struct tournament *tournament, struct meetings *meetings,
                    void (*hold)(void *context, struct meeting *meetings, size_t count));

/* Has each end meet that many others of its rail, or all if there are fewer. */
void meet_partners(struct tournament *tournament, unsigned partners);
/* Tries each end that has not reached the bar again, with partners that have. */
void retest_suspects(struct tournament *tournament, int bar);
/* Repeats the failed meetings of ends that both work with others. */
void retest_pairs(struct tournament *tournament);

enum blame {
    UNTESTED,
    CLEAR,    /* it reached the bar with some partner */
    AT_FAULT, /* it did with none, and one of them is clear */
    EITHER,   /* it did with none, and none of them is clear */
};
enum blame blame(const struct end *end, int bar);
/* The partner to try it with once more: the last that is clear, else the last. May be NULL. */
struct end *witness(const struct end *end, int bar);

/* How many meetings of a clear end failed with partners that are clear too. */
size_t stray_failures(const struct end *end);
/* Whether such a failure counts against it: the partner has had no more of them. */
bool is_charged(const struct end *end, const struct encounter *encounter);

bool has_met(const struct end *end, const struct end *other);
size_t count_partners(const struct end *end);
/* Of the best scores of the ends that work; the upper of two in the middle. 0 if none works. */
int median_score(const struct tournament *tournament);

#endif
