/*
 * One copy of each text. Nodes mostly say the same things, so this keeps a cluster small, and
 * kept texts are equal exactly if their addresses are.
 */
#ifndef TOOLS_GDRCHECK_MERGE_TEXTS_H
#define TOOLS_GDRCHECK_MERGE_TEXTS_H

#include <stddef.h>

/* Zeroed to begin with. */
struct texts {
    struct kept **slots;
    size_t capacity, count;
};

/* The copy lasts until texts_free(), and must not be changed. NULL stays NULL. */
char *texts_keep(struct texts *texts, const char *text);
/* The same, and frees `text`. */
char *texts_take(struct texts *texts, char *text);
void texts_free(struct texts *texts);

/* Orders kept texts by address: quick, but for finding equals only. */
int order_by_address(const void *left, const void *right);

#endif
