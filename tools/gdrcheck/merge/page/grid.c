/* A row for each node, the worst first, and a column for each suite. */
#include <stdlib.h>
#include <string.h>

#include "tools/gdrcheck/merge/page/parts.h"
#include "tools/gdrcheck/merge/words.h"

enum { MOST_COLUMNS = 24, MOST_OPEN_NODES = 2, MOST_EAGER_NODES = 50 };

struct columns {
    const char *suites[MOST_COLUMNS];
    size_t count;
};

struct row {
    const struct member *member;
    bool differs;
};

/* Adds the suite if it is new. The last column takes all that find no room. */
static size_t column_of(struct columns *columns, const char *suite)
{
    for (size_t i = 0; i < columns->count; i++)
        if (columns->suites[i] == suite)
            return i;
    if (columns->count == MOST_COLUMNS)
        columns->suites[MOST_COLUMNS - 1] = "others";
    else
        columns->suites[columns->count++] = suite;
    return columns->count - 1;
}

static void put_cell(const struct page *page, const struct tally *sum)
{
    size_t bad = sum->of[STATUS_FAIL] + sum->of[STATUS_ERROR];
    if (!sum->total)
        put(page, "<td>");
    else if (bad && !sum->of[STATUS_FAIL])
        put(page, "<td class=fail title=\"%S\">%z error%s", tally_in_words(sum), bad, plural(bad));
    else if (bad)
        put(page, "<td class=fail title=\"%S\">%z failed", tally_in_words(sum), bad);
    else if (!sum->of[STATUS_PASS] && !sum->of[STATUS_XFAIL])
        put(page, "<td class=skip title=\"%S\">skipped", tally_in_words(sum));
    else
        put(page, "<td class=%s title=\"%S\">%z/%z", sum->of[STATUS_XFAIL] ? "xfail" : "pass",
            tally_in_words(sum), sum->of[STATUS_PASS], sum->total);
}

static void put_row(const struct page *page, struct columns *columns, const struct row *row)
{
    const struct member *member = row->member;
    const struct run *run = &member->saved.run;
    struct tally sums[MOST_COLUMNS] = {0};
    FOR_EACH(result, run->results) {
        struct tally *sum = &sums[column_of(columns, result->suite)];
        sum->of[result->status]++;
        sum->total++;
    }

    bool open = page->cluster->members.count <= MOST_OPEN_NODES;
    const char *state = state_name(member->state);
    put(page,
        "<tbody id=node%z class=\"node%s%s%s\"><tr><th scope=row>"
        "<button aria-expanded=%s>%s</button><td class=state><span class=\"tag %s\">%s</span>",
        node_number(page, member), member->state == STATE_PASSED && !row->differs ? " fine" : "",
        run->simulation || !run->complete ? " unreal" : "", open ? " open" : "",
        open ? "true" : "false", member->label, state, state);
    if (run->simulation && member->state != STATE_SIMULATED)
        put(page, " <span class=\"tag simulated\">simulated</span>");
    if (row->differs)
        put(page, " <span class=\"tag odd\">differs</span>");
    for (size_t i = 0; i < columns->count; i++)
        put_cell(page, &sums[i]);

    /* A browser that runs scripts skips over <noscript>, and the script unpacks it on demand. */
    bool packed = page->cluster->members.count > MOST_EAGER_NODES;
    put(page, "\n<tr class=more><td colspan=%z>", columns->count + 2);
    fputs(packed ? "<noscript>" : "", page->out);
    put_node_details(page, member);
    fputs(packed ? "</noscript></tbody>\n" : "</tbody>\n", page->out);
}

static int worst_first(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->member->state != b->member->state)
        return (int)a->member->state - (int)b->member->state;
    if (a->differs != b->differs)
        return b->differs - a->differs;
    return strverscmp(a->member->label, b->member->label);
}

void put_grid(const struct page *page)
{
    struct columns columns = {0};
    struct row *rows = allocate(page->cluster->members.count * sizeof *rows);
    size_t count = 0, longest = 0;
    FOR_EACH(member, page->cluster->members) {
        rows[count++] = (struct row){member, page->differs[node_number(page, member)]};
        longest = strlen(member->label) > longest ? strlen(member->label) : longest;
        FOR_EACH(result, member->saved.run.results)
            column_of(&columns, result->suite);
    }
    qsort(rows, count, sizeof *rows, worst_first);

    put(page,
        "<section><h2>Nodes <small>passed/all results; a name opens the node's GPUs and NICs"
        "</small></h2>\n<div class=scroll>"
        "<table id=grid style=\"--suites:%z;--letters:%z\">\n<thead><tr><th>Node<th>State",
        columns.count, longest);
    for (size_t i = 0; i < columns.count; i++)
        put(page, "<th>%s", columns.suites[i]);
    put(page, "</thead>\n");
    for (size_t i = 0; i < count; i++)
        put_row(page, &columns, &rows[i]);
    put(page, "</table></div></section>\n");
    free(rows);
}
