/*
 * Tests that take more than one node. Each node runs its own cases first, and then serves the
 * conductor's requests. It writes its run last, with the results that the conductor adds.
 */
#ifndef TOOLS_GDRCHECK_CLUSTER_CONDUCTOR_H
#define TOOLS_GDRCHECK_CLUSTER_CONDUCTOR_H

#include <jansson.h>

#include "tools/gdrcheck/options.h"

/* The cause when a node is lost. That says nothing about its devices or its partner's. */
#define CAUSE_NO_ANSWER "no-answer"

/* Nodes are numbered from 0, in the order of --hosts. */
struct conductor;

size_t conductor_node_count(const struct conductor *conductor);
const char *conductor_node_name(const struct conductor *conductor, size_t node);
/* False for a node that is lost or was stopped, and for every node after Ctrl-C. */
bool conductor_node_is_up(const struct conductor *conductor, size_t node);
/* Names the stage in the line of progress on a terminal, such as "fabric, round 2 of 3". */
void conductor_show(struct conductor *conductor, const char *stage);

/*
 * A node serves each cell in a process of its own, which keeps its state from one request to the
 * next. That process runs as one case with that cell, so fixtures and checks work in it. A failed
 * check, a skip, a crash or a timeout ends it, and the cell's next request starts a new one.
 */
struct request {
    size_t node;
    struct cell cell; /* may be empty */
    json_t *body;     /* an object; request_free() releases it */
    bool fresh;       /* ends the cell's process first, if there is one */
    bool last;        /* the process releases its fixtures and ends, before the answer is sent */

    /* conductor_ask() sets either the answer, or the rest as for the result of a case. */
    json_t *answer;
    enum status status;
    char *cause, *message;
};

/*
 * Sends all the requests at once, at most one for each cell of a node, and returns when each has
 * ended. A node kills a process that takes more than `seconds`, with the cause "timeout". A node
 * that stays silent is lost: its requests, now and later, end with CAUSE_NO_ANSWER.
 */
void conductor_ask(struct conductor *conductor, struct request *requests, size_t count,
                   double seconds);
void request_free(struct request *request);

/*
 * Adds a copy of a settled result to a node's run: its suite, name, cell, status, cause, message,
 * observations and seconds. The node applies --expect to it. A node that is not up ignores it.
 */
void conductor_add_result(struct conductor *conductor, size_t node, const struct result *result);

/* What --fabric does. */

/* On the conductor, once every node has run its own cases or is lost. */
void fabric_conduct(struct conductor *conductor, const struct options *options);
/*
 * On a node, in the process of the request's cell, which has the inventory and the settings of the
 * node's run. Returns a new object.
 */
json_t *fabric_serve(const struct run *run, const json_t *request);

#endif
