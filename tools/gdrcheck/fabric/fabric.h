/* What the parts of the conductor's side share. */
#ifndef TOOLS_GDRCHECK_FABRIC_FABRIC_H
#define TOOLS_GDRCHECK_FABRIC_FABRIC_H

#include "tools/gdrcheck/fabric/causes.h"

/* CUT_OFF: a NIC does not reach a rail that most NICs of its own rail reach. */
enum reach { REACH_UNKNOWN, REACH_PLANNED, UNREACHED, CUT_OFF, REACHED };

/* What is known of an end beside its scores. Its trials have it as their first side. */
struct end_record {
    unsigned routes, verified; /* a bit for each route */
    unsigned unplaced;         /* routes by which the buffer may have left the GPU unseen */
    struct ruling own;         /* why it is withdrawn */
    struct trial fastest, last_failure, wrong_bytes,
        from_host; /* without an end if there is none */
    struct evidence evidence;
    unsigned char *reach; /* an enum reach for each rail; only the first end of a NIC has it */
};

struct fabric {
    struct trial_setup setup;
    struct tournament tournament;
    struct end_record *records; /* one for each end */
    struct ruling *absent;      /* one for each node: why it has no end */
    int median, least;          /* in Mbit/s */
    const char *purpose;        /* of the rounds that are being held */
    unsigned round;
};

static inline struct end_record *record_of(const struct fabric *fabric, const struct end *end)
{
    return &fabric->records[end - fabric->tournament.ends.items];
}

/* Two thirds, so that a link at half its rate fails. */
static inline int usual_mbit(int median)
{
    return (int)(median * 2.0 / 3);
}

static inline bool was_held(const struct trial *trial)
{
    return trial->sides[0].end;
}

/* Runs them as one round. An end that fails by itself is withdrawn, and its trial does not count.
 */
void run_round(struct fabric *fabric, struct trial *trials, size_t count);
bool trial_counts(const struct trial *trial);
/* Runs one round with a trial from host memory for each meeting. The caller frees the trials. */
struct trial *run_from_host(struct fabric *fabric, const struct meeting *meetings, size_t count,
                            enum depth depth, enum gid_scope scope);

/* Finds which other rails each working NIC reaches. */
void survey_rails(struct fabric *fabric);
/* Finds where the cables lead of the NICs through which nothing passes. */
void trace_cables(struct fabric *fabric);

/* Adds the results to each node's run. */
void report_fabric(const struct fabric *fabric);

#endif
