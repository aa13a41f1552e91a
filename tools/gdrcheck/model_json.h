/* The members of the JSON that run and doctor share. Each starts with a comma. */
#ifndef TOOLS_GDRCHECK_MODEL_JSON_H
#define TOOLS_GDRCHECK_MODEL_JSON_H

#include "fixtures/gdr/verdict.h"

void put_devices(FILE *out, const struct node *node);
void put_verdicts(FILE *out, const struct verdicts *verdicts);
/* Within a pair's object: its NIC, distance, nearness, routes and verdict. */
void put_pair_members(FILE *out, const struct pair_verdict *pair, struct route_truths routes);

/* What opens an object on a line of its own, in an array. */
const char *item_start(bool is_first);
void put_boolean(FILE *out, const char *key, bool value);
/* An array of strings, after the separator. */
void put_texts(FILE *out, const char *separator, const char *key, const char *const *texts,
               size_t count);

#endif
