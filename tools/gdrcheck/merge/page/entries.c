/* Failures by case and skips by cause, each message once with the nodes that gave it. */
#include <stdlib.h>
#include <string.h>

#include "framework/registry.h"
#include "tools/gdrcheck/merge/page/parts.h"
#include "tools/gdrcheck/merge/words.h"

enum { MESSAGES_IN_SECTION = 600, MOST_MESSAGES = 20, MOST_IDS = 6, OUTPUT_IN_SECTION = 512 * KIB };

struct occurrence {
    const struct member *member;
    const struct packed_result *result;
};

/* Neighbours in the sorted occurrences. */
struct span {
    const struct occurrence *items;
    size_t count;
    const struct occurrence *earliest;
};

struct spans {
    struct span *items;
    size_t count;
};

struct allowance {
    size_t messages; /* for each entry */
    size_t output;   /* bytes left */
};

/* Skips and cancellations are listed by cause, since hundreds of cases share one. */
static bool is_listed_by_case(const struct result *result)
{
    return is_warning(result) ||
           (result->status != STATUS_SKIP && !same(result->cause, CAUSE_CANCELLED));
}

static struct result result_of(const struct occurrence *occurrence)
{
    return unpack_result(&occurrence->member->results, occurrence->result);
}

static int by_entry(const struct packed_result *left, const struct packed_result *right)
{
    const struct result *a = left->common, *b = right->common;
    bool by_case = is_listed_by_case(a);
    int order = (int)a->status - (int)b->status;
    if (!order)
        order = order_by_address(a->cause, b->cause);
    if (!order && by_case)
        order = order_by_address(a->suite, b->suite);
    return order || !by_case ? order : order_by_address(a->name, b->name);
}

static int by_message(const struct packed_result *a, const struct packed_result *b)
{
    return (a->message > b->message) - (a->message < b->message);
}

static int by_place(const struct occurrence *a, const struct occurrence *b)
{
    int order = order_by_address(a->member, b->member);
    return order ? order : order_by_address(a->result, b->result);
}

static int by_entry_and_message(const void *left, const void *right)
{
    const struct occurrence *a = left, *b = right;
    int order = by_entry(a->result, b->result);
    if (!order)
        order = by_message(a->result, b->result);
    return order ? order : by_place(a, b);
}

static struct span span_of(const struct occurrence *items, size_t count)
{
    struct span span = {items, count, items};
    FOR_EACH(occurrence, span)
        if (by_place(occurrence, span.earliest) < 0)
            span.earliest = occurrence;
    return span;
}

static int by_appearance(const void *left, const void *right)
{
    return by_place(((const struct span *)left)->earliest, ((const struct span *)right)->earliest);
}

/* The occurrences are in order of address, so the parts are sorted again to be repeatable. */
static struct spans divide(struct span whole,
                           int (*order)(const struct packed_result *, const struct packed_result *))
{
    struct spans parts = {0};
    for (size_t first = 0, end = 1; end <= whole.count; end++)
        if (end == whole.count || order(whole.items[first].result, whole.items[end].result)) {
            PUSH(parts, span_of(whole.items + first, end - first));
            first = end;
        }
    if (parts.count)
        qsort(parts.items, parts.count, sizeof *parts.items, by_appearance);
    return parts;
}

static struct member_list members_in(const struct page *page, const struct span *span)
{
    struct member_list members = {0};
    bool *seen = allocate(page->cluster->members.count);
    FOR_EACH(occurrence, *span)
        seen[node_number(page, occurrence->member)] = true;
    FOR_EACH(member, page->cluster->members)
        if (seen[node_number(page, member)])
            PUSH(members, member);
    free(seen);
    return members;
}

static void put_ids(const struct page *page, const struct span *span)
{
    const char *ids[MOST_IDS + 2] = {0};
    size_t count = 0;
    FOR_EACH(occurrence, *span)
        if (count <= MOST_IDS && !has_name(ids, result_of(occurrence).id))
            ids[count++] = result_of(occurrence).id;
    for (size_t i = 0; i < count && i < MOST_IDS; i++)
        put(page, " <code>%s</code>", ids[i]);
    if (count > MOST_IDS)
        put(page, " and others, %z results in all", span->count);
}

static void put_message(const struct page *page, const struct span *span,
                        struct allowance *allowance)
{
    const struct result first = result_of(span->items), *result = &first;
    struct member_list members = members_in(page, span);
    put(page, "<li");
    put_node_numbers(page, &members);
    put(page, "><p class=message>");
    put_message_text(page, result->message);
    put(page, "</p><p class=faint>");
    put_node_names(page, &members);
    put_ids(page, span);
    put(page, "</p>");
    if (result->output && strlen(result->output) <= allowance->output) {
        allowance->output -= strlen(result->output);
        put(page, "<details><summary>Output of %s on %s</summary><pre>%s</pre></details>",
            result->id, span->items->member->label, result->output);
    }
    free(members.items);
}

static void put_title(const struct page *page, const struct result *result, size_t results,
                      size_t nodes)
{
    const char *tag = is_warning(result) ? result->cause : status_name(result->status);
    put(page, "<summary><span class=\"tag %s\">%s</span> ", tag, tag);
    const struct case_spec *spec = NULL;
    if (is_listed_by_case(result)) {
        char *name = format_text("%s.%s", result->suite, result->name);
        spec = find_case(name);
        put(page, "<b>%S</b> %s", name, is_warning(result) ? NULL : result->cause);
    } else {
        put(page, "<b>%s</b>", result->cause);
    }
    put(page, " <span class=faint>%z result%s on %z node%s</span></summary>\n", results,
        plural(results), nodes, plural(nodes));
    if (spec)
        put(page, "<p><b>Claim</b> %s</p>", spec->claim);
    if (remedy_for(result))
        put(page, "<p><b>Remedy</b> %s</p>", remedy_for(result));
}

static void put_entry(const struct page *page, const struct span *entry,
                      struct allowance *allowance)
{
    const struct result first = result_of(entry->earliest), *result = &first;
    struct member_list members = members_in(page, entry);
    put(page, "<details class=entry%s",
        result->status >= STATUS_FAIL || is_warning(result) ? " open" : "");
    put_node_numbers(page, &members);
    put(page, ">");
    put_title(page, result, entry->count, members.count);

    struct spans messages = divide(*entry, by_message);
    size_t most = allowance->messages < MOST_MESSAGES ? allowance->messages : MOST_MESSAGES;
    put(page, "<ul>");
    for (size_t i = 0; i < messages.count && i < most; i++)
        put_message(page, &messages.items[i], allowance);
    put(page, "</ul>");
    if (messages.count > most) {
        put(page,
            "<p class=faint>%z more messages are left out. All the nodes: ", messages.count - most);
        put_node_names(page, &members);
        put(page, "</p>");
    }
    put(page, "</details>\n");
    free(messages.items);
    free(members.items);
}

static void put_section(const struct page *page, const char *id, const char *heading,
                        bool (*belongs)(const struct result *))
{
    ARRAY(struct occurrence) occurrences = {0};
    FOR_EACH(member, page->cluster->members)
        FOR_EACH(result, member->results)
            if (belongs(result->common))
                PUSH(occurrences, (struct occurrence){member, result});
    if (!occurrences.count)
        return;
    qsort(occurrences.items, occurrences.count, sizeof *occurrences.items, by_entry_and_message);

    struct spans entries = divide(span_of(occurrences.items, occurrences.count), by_entry);
    struct allowance allowance = {share_of(MESSAGES_IN_SECTION, entries.count), OUTPUT_IN_SECTION};
    put(page, "<section id=%s><h2>%s</h2>\n", id, heading);
    FOR_EACH(entry, entries)
        put_entry(page, entry, &allowance);
    put(page, "</section>\n");
    free(entries.items);
    free(occurrences.items);
}

static bool is_expected_failure(const struct result *result)
{
    return result->status == STATUS_XFAIL;
}

static bool is_untested(const struct result *result)
{
    return result->status == STATUS_SKIP && !is_warning(result);
}

void put_failures_and_warnings(const struct page *page)
{
    put_section(page, "failures", "Failures", is_failure);
    put_section(page, "warnings", "Warnings", is_warning);
}

void put_skips(const struct page *page)
{
    put_section(page, "expected", "Expected failures", is_expected_failure);
    put_section(page, "skips", "Not tested", is_untested);
}
