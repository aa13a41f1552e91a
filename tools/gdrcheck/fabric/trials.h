/* A trial is one connection between two ends. The conductor takes many through their steps at once.
 */
#ifndef TOOLS_GDRCHECK_FABRIC_TRIALS_H
#define TOOLS_GDRCHECK_FABRIC_TRIALS_H

#include "tools/gdrcheck/cluster/conductor.h"
#include "tools/gdrcheck/fabric/partners.h"
#include "tools/gdrcheck/fabric/protocol.h"

/* The status, cause and message of a future result. Without a cause there is none. */
struct ruling {
    enum status status;
    char *cause, *message;
};

struct side {
    struct end *end;
    int route;
    struct card card;
    struct progress progress;
    struct ruling problem; /* the words for its trouble */
};

struct trial {
    struct side sides[2];
    enum depth depth;
    enum gid_scope scope;
    enum step step; /* the last that was begun */
};

/* What all trials of a test share. */
struct trial_setup {
    struct conductor *conductor;
    uint32_t seed; /* goes up with each use */
    double timeout;
};

/* Each goes on until it has trouble. No end may be in two. */
void run_trials(struct trial_setup *setup, struct trial *trials, size_t count);
bool trial_worked(const struct trial *trial);
/* The slower of the two directions, for a trial that measured. */
int trial_mbit(const struct trial *trial);
/* A copy in which that side comes first. */
struct trial trial_seen_from(const struct trial *trial, int side);
void trial_free(struct trial *trial);

/* A request to the process of an end. It takes over `body`, which may be NULL. */
struct request request_to(const struct end *end, enum step step, json_t *body);
/* From a request that ended without an answer, or from an answer that holds a ruling. */
struct ruling ruling_of_request(const struct request *request);
/* Takes over the message. */
struct ruling ruling_new(enum status status, const char *cause, char *message);
void ruling_free(struct ruling *ruling);

#endif
