/* What opens under a node's row: its GPU-by-NIC matrix, its failures and its versions. */
#include <stdlib.h>
#include <string.h>

#include "tools/gdrcheck/merge/devices.h"
#include "tools/gdrcheck/merge/page/parts.h"
#include "tools/gdrcheck/merge/words.h"

enum { FAILURES_ON_PAGE = 4000, MOST_FAILURES_OF_NODE = 50 };

struct pair {
    const struct saved_pair *saved;
    struct result telling; /* gdr.route, else the first result; without an id if there is none */
    size_t failures;
};

static struct pair *pairs_of(const struct member *member)
{
    const struct saved_run *saved = &member->saved;
    struct pair *pairs = allocate(saved->gpus.count * saved->nics.count * sizeof *pairs);
    size_t place;
    FOR_EACH(pair, saved->pairs)
        if (find_pair(saved, pair->gpu, pair->nic, &place))
            pairs[place].saved = pair;
    for (EACH_RESULT(result, member->results)) {
        if (!find_pair(saved, cell_value(&result->cell, "gpu"), cell_value(&result->cell, "nic"),
                       &place))
            continue;
        pairs[place].failures += result->status >= STATUS_FAIL;
        if (!pairs[place].telling.id || starts_with(result->id, "gdr.route["))
            pairs[place].telling = *result;
    }
    return pairs;
}

static void put_pair(const struct page *page, const struct pair *pair)
{
    const struct saved_pair *saved = pair->saved ? pair->saved : &(struct saved_pair){0};
    const struct result *result = pair->telling.id ? &pair->telling : NULL;
    if (pair->failures)
        put(page, "<td class=fail>%z failed", pair->failures);
    else if (same(saved->verdict, "failed") || (result && result->status == STATUS_XFAIL))
        put(page, "<td class=xfail>expected failure");
    else if (same(saved->verdict, PROVEN))
        put(page, "<td class=pass>%s", saved->routes ? saved->routes : "verified");
    else if (result)
        put(page, "<td class=skip>%s", result->cause ? result->cause : "no transfer");
    else
        put(page, "<td class=skip>not tried");
    if (saved->nearest)
        put(page, "<small>nearest</small>");
}

static void put_device(const struct page *page, const struct member *member,
                       const struct saved_device *device, const char *key)
{
    put(page, "<th>%s<small>%s\n%s</small>", device->name,
        same(device->pci, device->name) ? NULL : device->pci,
        saved_property(&member->saved, device->name, key));
    if (device->state && !same(device->state, "usable"))
        put(page, " <span class=\"tag odd\">%s</span>", device->state);
}

static void put_matrix(const struct page *page, const struct member *member)
{
    const struct saved_run *saved = &member->saved;
    if (!saved->gpus.count || !saved->nics.count) {
        put(page, "<p class=faint>This run has %z GPU%s and %z NIC%s, so no pair was tested.</p>",
            saved->gpus.count, plural(saved->gpus.count), saved->nics.count,
            plural(saved->nics.count));
        return;
    }
    struct pair *pairs = pairs_of(member), *pair = pairs;
    put(page, "<table class=matrix><tr><td>");
    FOR_EACH(nic, saved->nics)
        put_device(page, member, nic, "firmware");
    FOR_EACH(gpu, saved->gpus) {
        put(page, "<tr>");
        put_device(page, member, gpu, "name");
        for (size_t i = 0; i < saved->nics.count; i++)
            put_pair(page, pair++);
    }
    put(page, "</table>");
    free(pairs);
}

static void put_unproven_gpus(const struct page *page, const struct member *member)
{
    FOR_EACH(verdict, member->saved.verdicts)
        if (!same(verdict->verdict, PROVEN))
            put(page, "<p class=gpu><code>%s</code> is not proven (%s): %s</p>", verdict->gpu,
                verdict->verdict, verdict->reason);
    if (member->saved.inferred && member->saved.verdicts.count)
        put(page, "<p class=faint>This run saved no verdicts, so they are inferred.</p>");
}

static void put_own_failures(const struct page *page, const struct member *member)
{
    const size_t *in_state = page->cluster->in_state;
    size_t most = share_of(FAILURES_ON_PAGE, in_state[STATE_FAILED] + in_state[STATE_INCOMPLETE]);
    most = most < MOST_FAILURES_OF_NODE ? most : MOST_FAILURES_OF_NODE;
    size_t count = 0;
    for (EACH_RESULT(result, member->results))
        if (result->status >= STATUS_FAIL && count++ < most)
            put(page, "<p class=own><code>%s</code> %s</p>", result->id, result->message);
    if (count > most)
        put(page, "<p class=own>and %z more, which are in the node's file</p>", count - most);
}

/* The versions of devices are left out: they are many, and the odd ones out show them. */
static void put_versions(const struct page *page, const struct member *member)
{
    put(page, "<p class=faint>gdrcheck %s", member->saved.run.version);
    FOR_EACH(property, member->saved.properties)
        if (has_name(ALL("kernel", "simulation"), property->key) ||
            starts_with(property->key, "environment.") ||
            has_name(ALL(".version", ".prefix"), strrchr(property->key, '.')))
            put(page, " · %s %s", property->key, property->value);
    put(page, " · seed %z · %s</p>", (size_t)member->saved.run.seed, member->path);
}

void put_node_details(const struct page *page, const struct member *member)
{
    put(page, "<p>%S</p>", member_in_words(member));
    put_matrix(page, member);
    put_unproven_gpus(page, member);
    put_own_failures(page, member);
    put_versions(page, member);
}
