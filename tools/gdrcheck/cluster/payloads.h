/* Requests, answers and results as the JSON that the messages carry. */
#ifndef TOOLS_GDRCHECK_CLUSTER_PAYLOADS_H
#define TOOLS_GDRCHECK_CLUSTER_PAYLOADS_H

#include "tools/gdrcheck/cluster/conductor.h"
#include "tools/gdrcheck/cluster/exchange.h"
#include "tools/gdrcheck/merge/texts.h"

/*
 * The writers return text for the caller to free, or NULL if it would not fit in one message.
 * The readers return false for anything else than a writer's text. `texts` keeps the names that
 * they read. A request and its answer share a number.
 */
char *request_as_text(const struct request *request, size_t number, double seconds);
bool request_from_text(struct request *request, size_t *number, double *seconds,
                       struct texts *texts, const struct message *message);

/* The part of a request that conductor_ask() sets. */
char *answer_as_text(const struct request *request, size_t number);
bool answer_from_text(struct request *request, size_t *number, const struct message *message);
/* Ends a request without an answer. */
void request_fail(struct request *request, enum status status, const char *cause,
                  const char *message);

char *result_as_text(const struct result *result);
/* Adds it to the run. */
bool result_from_text(struct run *run, struct texts *texts, const struct message *message);

#endif
