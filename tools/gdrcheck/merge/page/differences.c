/* How each group of nodes differs from the largest, as `compare` would say. */
#include <stdlib.h>

#include "tools/gdrcheck/merge/changes.h"
#include "tools/gdrcheck/merge/page/parts.h"
#include "tools/gdrcheck/merge/words.h"

enum { LINES_IN_SECTION = 600, MOST_LINES = 12, MOST_GROUPS = 100, MOST_OPEN_GROUPS = 10 };

static void put_kind(const struct page *page, const struct change *first, size_t count, size_t most)
{
    put(page, "<tr><th colspan=3%s>%s (%z)", is_loss(first->kind) ? " class=loss" : "",
        change_heading(first->kind), count);
    for (const struct change *change = first; change < first + count && change < first + most;
         change++)
        put(page, "<tr><td><code>%S</code><td>%S<td>%S", change_subject(change),
            answer_in_words(change->before), answer_in_words(change->after));
    if (count > most)
        put(page, "<tr><td colspan=3 class=faint>and %z more", count - most);
}

static void put_group(const struct page *page, const struct group *group)
{
    const struct group *baseline = page->groups.items;
    struct changes changes = changes_between(&page->groups.baseline, representative(group));
    put(page, "<details class=entry%s", group - baseline <= MOST_OPEN_GROUPS ? " open" : "");
    put_node_numbers(page, &group->members);
    put(page, "><summary>");
    put_node_names(page, &group->members);
    put(page, " <span class=faint>%z difference%s</span>", changes.count, plural(changes.count));
    if (changes.of_kind[CHANGE_NEW_SKIP])
        put(page, " <span class=\"tag odd\">%z skipped that pass elsewhere</span>",
            changes.of_kind[CHANGE_NEW_SKIP]);
    put(page, "</summary>\n<table class=changes><tr class=faint><td><td>Largest group<td>Here");

    size_t most = share_of(LINES_IN_SECTION, page->groups.count);
    for (size_t at = 0, count; at < changes.count; at += count) {
        count = changes.of_kind[changes.items[at].kind];
        put_kind(page, &changes.items[at], count, most < MOST_LINES ? most : MOST_LINES);
    }
    put(page, "</table></details>\n");
    changes_free(&changes);
}

void put_differences(const struct page *page)
{
    const struct groups *groups = &page->groups;
    /* Incomplete runs come last, and are among the failures. */
    size_t end = 1;
    while (end < groups->count && representative(&groups->items[end])->saved.run.complete)
        end++;
    if (end == 1)
        return;
    put(page, "<section id=differences><h2>Odd ones out <small>against ");
    put_node_names(page, &groups->items->members);
    put(page, "</small></h2>\n");
    for (size_t i = 1; i < end && i <= MOST_GROUPS; i++)
        put_group(page, &groups->items[i]);
    if (end - 1 > MOST_GROUPS)
        put(page, "<p class=faint>and %z more, which gdrcheck compare lists</p>\n",
            end - 1 - MOST_GROUPS);
    put(page, "</section>\n");
}
