/*
 * One copy of each text. Nodes mostly say the same things, so this keeps a cluster small, and
 * kept texts are equal exactly if their addresses are.
 */
#ifndef TOOLS_GDRCHECK_MERGE_TEXTS_H
#define TOOLS_GDRCHECK_MERGE_TEXTS_H

#include "framework/util.h"

/* Zeroed to begin with. */
struct texts {
    struct kept **items; /* by number */
    size_t count;
    struct slot *slots;
    size_t capacity;
};

/* The copy lasts until texts_free(), and must not be changed. NULL stays NULL. */
char *texts_keep(struct texts *texts, const char *text);
/* The same, and frees `text`. */
char *texts_take(struct texts *texts, char *text);
/* The same for any bytes. The copy is aligned for pointers. */
void *texts_keep_bytes(struct texts *texts, const void *bytes, size_t size);
void texts_free(struct texts *texts);

/* What is kept is numbered from 1, in the order of its coming. NULL has the number 0. */
uint32_t text_number(const void *kept);
char *numbered_text(const struct texts *texts, uint32_t number);

/* Orders kept texts by address: quick, but for finding equals only. */
int order_by_address(const void *left, const void *right);

#endif
