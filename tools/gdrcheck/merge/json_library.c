#include "tools/gdrcheck/merge/json_library.h"

#include <dlfcn.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "fixtures/library.h"
#include "framework/util.h"

#define SYMBOL(result, name, ...) {#name, &jansson.name, false},

struct jansson jansson;

/* Cutting Jansson's many small pieces from large blocks saves a quarter of the time. */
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

void json_library_release(void)
{
    while (newest_block) {
        struct block *previous = newest_block->previous;
        free(newest_block);
        newest_block = previous;
    }
}

static char *missing(void)
{
    return format_text("reading saved runs needs Jansson: install libjansson4 (Debian, Ubuntu) or "
                       "jansson (RHEL, Fedora); %s",
                       dlerror());
}

char *json_library_load(void)
{
    static const struct symbol symbols[] = {JANSSON_FUNCTIONS(SYMBOL)};
    static bool loaded;
    if (loaded)
        return NULL;
    /* Local, since json-c has functions of the same names. */
    void *library = dlopen("libjansson.so.4", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return missing();
    for (const struct symbol *symbol = symbols; symbol < symbols + COUNT(symbols); symbol++) {
        void *address = dlsym(library, symbol->name);
        if (!address)
            return missing();
        memcpy(symbol->slot, &address, sizeof address);
    }
    jansson.json_set_alloc_funcs(cut_piece, leave_piece);
    loaded = true;
    return NULL;
}
