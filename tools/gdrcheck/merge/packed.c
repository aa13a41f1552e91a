#include "tools/gdrcheck/merge/packed.h"

#include <stdlib.h>
#include <string.h>

/* Fields are copied one by one into zeroed memory, since padding is compared too. */
static struct observation *keep_observations(struct texts *texts, const struct result *result)
{
    size_t size = result->observed.count * sizeof(struct observation);
    if (!size)
        return NULL;
    struct observation *copies = allocate(size), *copy = copies;
    FOR_EACH(observation, result->observed) {
        copy->key = observation->key;
        copy->value = observation->value;
        copy++->is_number = observation->is_number;
    }
    struct observation *kept = texts_keep_bytes(texts, copies, size);
    free(copies);
    return kept;
}

static const struct result *keep_common_part(struct texts *texts, const struct result *result)
{
    struct result common;
    memset(&common, 0, sizeof common);
    common.suite = result->suite;
    common.name = result->name;
    common.spec = result->spec;
    common.cell = result->cell;
    for (size_t i = 0; i < common.cell.count; i++)
        if (same(common.cell.at[i].axis, "nic"))
            common.cell.at[i].value = NULL;
    common.settled = result->settled;
    common.status = result->status;
    common.cause = result->cause;
    common.output = result->output;
    common.observed.items = keep_observations(texts, result);
    common.observed.count = result->observed.count;
    return texts_keep_bytes(texts, &common, sizeof common);
}

struct packed_results pack_results(struct texts *texts, struct run *run)
{
    struct packed_results all = {texts, allocate(run->results.count * sizeof *all.items), 0};
    FOR_EACH(result, run->results) {
        all.items[all.count++] =
            (struct packed_result){keep_common_part(texts, result), text_number(result->id),
                                   text_number(cell_value(&result->cell, "nic")),
                                   text_number(result->message), (float)result->seconds};
        free(result->observed.items);
    }
    free(run->results.items);
    memset(&run->results, 0, sizeof run->results);
    return all;
}

struct result unpack_result(const struct packed_results *all, const struct packed_result *packed)
{
    struct result result = *packed->common;
    result.id = numbered_text(all->texts, packed->id);
    result.message = numbered_text(all->texts, packed->message);
    result.seconds = packed->seconds;
    for (size_t i = 0; i < result.cell.count; i++)
        if (!result.cell.at[i].value)
            result.cell.at[i].value = numbered_text(all->texts, packed->nic);
    return result;
}

const struct result *keep_result(const struct packed_results *all, const struct result *result)
{
    return texts_keep_bytes(all->texts, result, sizeof *result);
}

bool next_result(const struct packed_results *all, struct result_cursor *cursor)
{
    if (cursor->next == all->count)
        return false;
    cursor->current = unpack_result(all, &all->items[cursor->next++]);
    return true;
}
