/* A row for each node, the worst first, and a column for each suite. Groups are folded. */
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
    const struct group *fold; /* the group whose one row stands for this one, or NULL */
};

/* Adds the suite if it is new. When the columns run out, the last one takes all further suites. */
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

static void put_cell(const struct page *page, const struct tally *sum, size_t warnings)
{
    size_t bad = sum->of[STATUS_FAIL] + sum->of[STATUS_ERROR];
    if (!sum->total)
        put(page, "<td>");
    else if (bad && !sum->of[STATUS_FAIL])
        put(page, "<td class=fail title=\"%S\">%z error%s", tally_in_words(sum), bad, plural(bad));
    else if (bad)
        put(page, "<td class=fail title=\"%S\">%z failed", tally_in_words(sum), bad);
    else if (warnings)
        put(page, "<td class=warning title=\"%S\">%z warning%s", tally_in_words(sum), warnings,
            plural(warnings));
    else if (!sum->of[STATUS_PASS] && !sum->of[STATUS_XFAIL])
        put(page, "<td class=skip title=\"%S\">skipped", tally_in_words(sum));
    else
        put(page, "<td class=%s title=\"%S\">%z/%z", sum->of[STATUS_XFAIL] ? "xfail" : "pass",
            tally_in_words(sum), sum->of[STATUS_PASS], sum->total);
}

/* The cells that follow the row's name. */
static void put_cells(const struct page *page, struct columns *columns, const struct row *row)
{
    const struct member *member = row->member;
    struct tally sums[MOST_COLUMNS] = {0};
    size_t warnings[MOST_COLUMNS] = {0};
    for (EACH_RESULT(result, member->results)) {
        struct tally *sum = &sums[column_of(columns, result->suite)];
        sum->of[result->status]++;
        sum->total++;
        warnings[sum - sums] += is_warning(result);
    }
    const char *state = state_name(member->state);
    put(page, "<td class=state><span class=\"tag %s\">%s</span>", state, state);
    if (member->saved.run.simulation && member->state != STATE_SIMULATED)
        put(page, " <span class=\"tag simulated\">simulated</span>");
    if (row->differs)
        put(page, " <span class=\"tag odd\">differs</span>");
    for (size_t i = 0; i < columns->count; i++)
        put_cell(page, &sums[i], warnings[i]);
}

/* The members of a group agree, so the cells of the first are those of all. */
static void put_fold(const struct page *page, struct columns *columns, const struct row *first)
{
    put(page, "<tbody class=\"fold%s\"><tr><th scope=row>",
        is_real_and_whole(first->member) ? "" : " unreal");
    put_fold_button(page, format_text("%td", first->fold - page->groups.items),
                    first->fold->members.count);
    put_cells(page, columns, first);
    put(page, "</tbody>\n");
}

static void put_row(const struct page *page, struct columns *columns, const struct row *row)
{
    const struct member *member = row->member;
    bool open = page->cluster->members.count <= MOST_OPEN_NODES;
    put(page, "<tbody id=node%z class=\"node%s%s%s\"", node_number(page, member),
        row->fold ? " folded" : "", is_real_and_whole(member) ? "" : " unreal",
        open ? " open" : "");
    if (row->fold)
        put(page, " data-fold=%z", (size_t)(row->fold - page->groups.items));
    put(page, "><tr><th scope=row><button aria-expanded=%s>%s</button>", open ? "true" : "false",
        member->label);
    put_cells(page, columns, row);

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
    if (a->fold != b->fold)
        return order_by_address(a->fold, b->fold);
    return strverscmp(a->member->label, b->member->label);
}

void put_grid(const struct page *page)
{
    struct columns columns = {0};
    struct row *rows = allocate(page->cluster->members.count * sizeof *rows);
    size_t count = 0, longest = strlen("1000 nodes");
    FOR_EACH(member, page->cluster->members) {
        rows[count++] = (struct row){member, page->differs[node_number(page, member)], NULL};
        longest = strlen(member->label) > longest ? strlen(member->label) : longest;
        for (EACH_RESULT(result, member->results))
            column_of(&columns, result->suite);
    }
    FOR_EACH(group, page->groups)
        if (group->members.count >= FEWEST_FOLDED && !has_problems(representative(group)))
            FOR_EACH(member, group->members)
                rows[node_number(page, *member)].fold = group;
    qsort(rows, count, sizeof *rows, worst_first);

    put(page,
        "<section><h2>Nodes <small>Passed/all results. Nodes that agree share a row; a name "
        "opens the node's GPUs and NICs."
        "</small></h2>\n<div class=scroll>"
        "<table id=grid style=\"--suites:%z;--letters:%z\">\n<thead><tr><th>Node<th>State",
        columns.count, longest);
    for (size_t i = 0; i < columns.count; i++)
        put(page, "<th>%s", columns.suites[i]);
    put(page, "</thead>\n");
    for (size_t i = 0; i < count; i++) {
        if (rows[i].fold && (!i || rows[i].fold != rows[i - 1].fold))
            put_fold(page, &columns, &rows[i]);
        put_row(page, &columns, &rows[i]);
    }
    put(page, "</table></div></section>\n");
    free(rows);
}
