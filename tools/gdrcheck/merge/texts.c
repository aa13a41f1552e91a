#include "tools/gdrcheck/merge/texts.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 1024 };

struct kept {
    uint32_t number, size;
    alignas(void *) char bytes[];
};

/* The hash stands beside the number, so that a search reads only the text that it finds. */
struct slot {
    uint32_t hash, number;
};

/* Eight bytes at a time, folded so that the low bits depend on all the others. */
static uint32_t hash_of(const char *bytes, size_t size)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        if (size - at >= sizeof word)
            memcpy(&word, bytes + at, sizeof word);
        else
            memcpy(&word, bytes + at, size - at);
        hash = (hash ^ word) * golden_ratio;
        hash ^= hash >> 32;
    }
    return (uint32_t)(hash * golden_ratio >> 32);
}

static struct slot *next_slot(const struct texts *texts, const struct slot *slot)
{
    return &texts->slots[(size_t)(slot + 1 - texts->slots) & (texts->capacity - 1)];
}

static void grow(struct texts *texts)
{
    struct texts old = *texts;
    texts->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    texts->slots = allocate(texts->capacity * sizeof *texts->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        struct slot *slot = &texts->slots[old.slots[i].hash & (texts->capacity - 1)];
        while (old.slots[i].number && slot->number)
            slot = next_slot(texts, slot);
        if (old.slots[i].number)
            *slot = old.slots[i];
    }
    free(old.slots);
}

void *texts_keep_bytes(struct texts *texts, const void *bytes, size_t size)
{
    if (4 * texts->count >= 3 * texts->capacity)
        grow(texts);
    uint32_t hash = hash_of(bytes, size);
    struct slot *slot = &texts->slots[hash & (texts->capacity - 1)];
    for (; slot->number; slot = next_slot(texts, slot)) {
        struct kept *kept = slot->hash == hash ? texts->items[slot->number - 1] : NULL;
        if (kept && kept->size == size && !memcmp(kept->bytes, bytes, size))
            return kept->bytes;
    }
    struct kept *kept = allocate(sizeof *kept + size);
    PUSH(*texts, kept);
    *kept = (struct kept){(uint32_t)texts->count, (uint32_t)size};
    *slot = (struct slot){hash, kept->number};
    return memcpy(kept->bytes, bytes, size);
}

char *texts_keep(struct texts *texts, const char *text)
{
    return text ? texts_keep_bytes(texts, text, strlen(text) + 1) : NULL;
}

char *texts_take(struct texts *texts, char *text)
{
    char *kept = texts_keep(texts, text);
    free(text);
    return kept;
}

uint32_t text_number(const void *kept)
{
    return kept ? ((const struct kept *)kept - 1)->number : 0;
}

char *numbered_text(const struct texts *texts, uint32_t number)
{
    return number ? texts->items[number - 1]->bytes : NULL;
}

void texts_free(struct texts *texts)
{
    FOR_EACH(kept, *texts)
        free(*kept);
    free(texts->items);
    free(texts->slots);
    *texts = (struct texts){0};
}

int order_by_address(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}
