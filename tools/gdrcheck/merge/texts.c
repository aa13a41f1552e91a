#include "tools/gdrcheck/merge/texts.h"

#include <stdlib.h>
#include <string.h>

#include "framework/util.h"

enum { FIRST_CAPACITY = 1024 };

struct kept {
    uint64_t hash;
    char text[];
};

/* FNV-1a, folded so that the low bits depend on all the others. */
static uint64_t hash_of(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    return hash ^ hash >> 32;
}

static struct kept **slot_for(const struct texts *texts, uint64_t hash, const char *text)
{
    for (uint64_t at = hash;; at++) {
        struct kept **slot = &texts->slots[at & (texts->capacity - 1)];
        if (!*slot || ((*slot)->hash == hash && same((*slot)->text, text)))
            return slot;
    }
}

static void grow(struct texts *texts)
{
    struct texts old = *texts;
    texts->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    texts->slots = allocate(texts->capacity * sizeof *texts->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i])
            *slot_for(texts, old.slots[i]->hash, old.slots[i]->text) = old.slots[i];
    free(old.slots);
}

char *texts_keep(struct texts *texts, const char *text)
{
    if (!text)
        return NULL;
    if (2 * texts->count >= texts->capacity)
        grow(texts);
    uint64_t hash = hash_of(text);
    struct kept **slot = slot_for(texts, hash, text);
    if (!*slot) {
        size_t size = strlen(text) + 1;
        *slot = allocate(sizeof **slot + size);
        (*slot)->hash = hash;
        memcpy((*slot)->text, text, size);
        texts->count++;
    }
    return (*slot)->text;
}

char *texts_take(struct texts *texts, char *text)
{
    char *kept = texts_keep(texts, text);
    free(text);
    return kept;
}

void texts_free(struct texts *texts)
{
    for (size_t i = 0; i < texts->capacity; i++)
        free(texts->slots[i]);
    free(texts->slots);
    *texts = (struct texts){0};
}

int order_by_address(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}
