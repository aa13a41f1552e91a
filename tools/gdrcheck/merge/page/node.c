/* What opens under a node's row: its GPU-by-NIC matrix, its failures and its versions. */
#include <stdlib.h>
#include <string.h>

#include "tools/gdrcheck/merge/page/parts.h"
#include "tools/gdrcheck/merge/words.h"
#include "tools/gdrcheck/require.h"

enum { FAILURES_ON_PAGE = 4000, MOST_FAILURES_OF_NODE = 50 };

struct pair {
    size_t failures;
    const struct result *route; /* gdr.route, the verdict on the pair */
    const struct result *proof, *first;
};

static struct pair *pairs_of(const struct member *member)
{
    struct pair *pairs = allocate(member->gpus.count * member->nics.count * sizeof *pairs);
    FOR_EACH(result, member->saved.run.results) {
        const struct named_device *gpu =
            find_device(&member->gpus, cell_value(&result->cell, "gpu"));
        const struct named_device *nic =
            find_device(&member->nics, cell_value(&result->cell, "nic"));
        if (!gpu || !nic)
            continue;
        struct pair *pair = &pairs[(size_t)(gpu - member->gpus.items) * member->nics.count +
                                   (size_t)(nic - member->nics.items)];
        pair->failures += result->status >= STATUS_FAIL;
        if (same(result->suite, "gdr") && same(result->name, "route"))
            pair->route = result;
        if (proves_transfer(result, NULL))
            pair->proof = result;
        if (!pair->first)
            pair->first = result;
    }
    return pairs;
}

static char *working_routes(const struct pair *pair)
{
    char *routes = NULL;
    if (pair->route)
        FOR_EACH(observation, pair->route->observed)
            if (same(observation->value, "works"))
                append_item(&routes, ", ", observation->key);
    return routes ? routes : copy_text("verified");
}

static void put_pair(const struct page *page, const struct pair *pair)
{
    const struct result *verdict = pair->route ? pair->route : pair->first;
    if (pair->failures)
        put(page, "<td class=fail>%z failed", pair->failures);
    else if (verdict && verdict->status == STATUS_XFAIL)
        put(page, "<td class=xfail>expected failure");
    else if (pair->proof)
        put(page, "<td class=pass>%S", working_routes(pair));
    else if (verdict)
        put(page, "<td class=skip>%s", verdict->cause ? verdict->cause : "no transfer");
    else
        put(page, "<td class=skip>not tried");
}

static void put_device(const struct page *page, const struct member *member,
                       const struct named_device *device, const char *key)
{
    put(page, "<th>%s<small>%s\n%s</small>", device->name, device->pci,
        saved_property(&member->saved, device->name, key));
}

static void put_matrix(const struct page *page, const struct member *member)
{
    if (!member->gpus.count || !member->nics.count) {
        put(page, "<p class=faint>This run has %z GPU%s and %z NIC%s, so no pair was tested.</p>",
            member->gpus.count, plural(member->gpus.count), member->nics.count,
            plural(member->nics.count));
        return;
    }
    struct pair *pairs = pairs_of(member), *pair = pairs;
    put(page, "<table class=matrix><tr><td>");
    FOR_EACH(nic, member->nics)
        put_device(page, member, nic, "firmware");
    FOR_EACH(gpu, member->gpus) {
        put(page, "<tr>");
        put_device(page, member, gpu, "name");
        for (size_t i = 0; i < member->nics.count; i++)
            put_pair(page, pair++);
    }
    put(page, "</table>");
    free(pairs);
}

static void put_own_failures(const struct page *page, const struct member *member)
{
    const size_t *in_state = page->cluster->in_state;
    size_t most = share_of(FAILURES_ON_PAGE, in_state[STATE_FAILED] + in_state[STATE_INCOMPLETE]);
    most = most < MOST_FAILURES_OF_NODE ? most : MOST_FAILURES_OF_NODE;
    size_t count = 0;
    FOR_EACH(result, member->saved.run.results)
        if (result->status >= STATUS_FAIL && count++ < most)
            put(page, "<p class=own><code>%s</code> %s</p>", result->id, result->message);
    if (count > most)
        put(page, "<p class=own>and %z more, which are in the node's file</p>", count - most);
}

/* Those of devices are many, and the page shows where they differ. */
static void put_versions(const struct page *page, const struct member *member)
{
    put(page, "<p class=faint>gdrcheck %s", member->saved.run.version);
    FOR_EACH(property, member->saved.properties)
        if (has_name(ALL("kernel", "simulation"), property->key) ||
            has_name(ALL(".version", ".prefix"), strrchr(property->key, '.')))
            put(page, " · %s %s", property->key, property->value);
    put(page, " · seed %z · %s</p>", (size_t)member->saved.run.seed, member->path);
}

void put_node_details(const struct page *page, const struct member *member)
{
    put(page, "<p>%S</p>", member_in_words(member));
    put_matrix(page, member);
    put_own_failures(page, member);
    put_versions(page, member);
}
