#include "tools/gdrcheck/merge/json_pool.h"

#include <jansson.h>
#include <stdalign.h>
#include <stdlib.h>

#include "framework/util.h"

enum { BLOCK_SIZE = 64 * KIB, ALIGNMENT = alignof(max_align_t) };

static struct block {
    struct block *previous;
    size_t left;
    alignas(ALIGNMENT) char bytes[];
} * newest_block;

static void *cut_piece(size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!newest_block || newest_block->left < size) {
        size_t room = size > BLOCK_SIZE ? size : BLOCK_SIZE;
        struct block *block = allocate(sizeof *block + room);
        block->previous = newest_block;
        block->left = room;
        newest_block = block;
    }
    newest_block->left -= size;
    return newest_block->bytes + newest_block->left;
}

static void leave_piece(void *piece)
{
    (void)piece;
}

void json_pool_open(void)
{
    json_set_alloc_funcs(cut_piece, leave_piece);
}

void json_pool_close(void)
{
    json_set_alloc_funcs(malloc, free);
    while (newest_block) {
        struct block *previous = newest_block->previous;
        free(newest_block);
        newest_block = previous;
    }
}
