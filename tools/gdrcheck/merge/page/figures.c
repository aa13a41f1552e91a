/* Each measured figure once: its median over the cluster, and where it is lowest and highest. */
#include <stdlib.h>
#include <string.h>

#include "tools/gdrcheck/merge/page/parts.h"

enum { MOST_ROWS = 200 };

static const struct unit {
    const char *suffix, *name;
    bool in_thousands;
} units[] = {
    {"_mbit", "Gbit/s", true}, {"_ns", "µs", true}, {"_us", "µs", false}, {"_mib", "MiB", false}};

static const struct unit *unit_of(const struct observation *observation)
{
    for (size_t i = 0; i < COUNT(units); i++)
        if (same(units[i].suffix, strrchr(observation->key, '_')))
            return &units[i];
    return NULL;
}

bool is_figure(const struct observation *observation)
{
    /* These two are the cluster's yardsticks, repeated in each result. */
    return unit_of(observation) && !has_name(ALL("median_mbit", "least_mbit"), observation->key);
}

long long figure_of(const struct observation *observation)
{
    const long long most = 1000000000000000;
    long long figure = strtoll(observation->value, NULL, 10);
    return figure < 0 ? 0 : figure > most ? most : figure;
}

char *in_thousands(long long figure)
{
    int decimals = figure >= 100000 ? 0 : figure >= 10000 ? 1 : figure >= 100 ? 2 : 3;
    return format_text("%.*f", decimals, (double)figure / 1000);
}

struct sample {
    const struct member *member;
    const struct packed_result *result;
    const struct observation *observation;
    const char *route; /* empty if the case has none */
    long long figure;
};

static int by_row(const struct sample *a, const struct sample *b)
{
    const char *const texts[][2] = {{a->result->common->suite, b->result->common->suite},
                                    {a->result->common->name, b->result->common->name},
                                    {a->route, b->route},
                                    {a->observation->key, b->observation->key}};
    for (size_t i = 0; i < COUNT(texts); i++)
        if (texts[i][0] != texts[i][1])
            return strcmp(texts[i][0], texts[i][1]);
    return 0;
}

static int by_row_and_figure(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    int order = by_row(a, b);
    if (!order)
        order = (a->figure > b->figure) - (a->figure < b->figure);
    if (!order)
        order = order_by_address(a->member, b->member);
    return order ? order : order_by_address(a->result, b->result);
}

static void put_figure(const struct page *page, const struct sample *sample)
{
    const struct unit *unit = unit_of(sample->observation);
    put(page, "<td class=number>%S %s",
        unit->in_thousands ? in_thousands(sample->figure) : format_text("%lld", sample->figure),
        unit->name);
}

static void put_extreme(const struct page *page, const struct sample *sample)
{
    const struct member *member = sample->member;
    struct result result = unpack_result(&member->results, sample->result);
    put_figure(page, sample);
    put(page, "<td class=faint>");
    put_node_names(page, &(struct member_list){&member, 1});
    put(page, " %s %s", cell_value(&result.cell, "gpu"), cell_value(&result.cell, "nic"));
}

static void put_row(const struct page *page, const struct sample *first, size_t count)
{
    const char *key = first->observation->key;
    put(page, "<tr><td><code>%s.%s</code> %s<td>%S<td class=number>%z",
        first->result->common->suite, first->result->common->name, first->route,
        format_text("%.*s", (int)(strrchr(key, '_') - key), key), count);
    put_figure(page, &first[count / 2]);
    put_extreme(page, first);
    put_extreme(page, &first[count - 1]);
    put(page, "\n");
}

void put_figures(const struct page *page)
{
    ARRAY(struct sample) samples = {0};
    FOR_EACH(member, page->cluster->members)
        FOR_EACH(result, member->results)
            FOR_EACH(observation, result->common->observed)
                if (is_figure(observation)) {
                    const char *route = cell_value(&result->common->cell, "route");
                    PUSH(samples, (struct sample){member, result, observation, route ? route : "",
                                                  figure_of(observation)});
                }
    if (!samples.count)
        return;
    qsort(samples.items, samples.count, sizeof *samples.items, by_row_and_figure);
    put(page, "<section id=figures><h2>Figures <small>over all nodes and devices</small></h2>\n"
              "<div class=\"entry scroll\"><table class=list><thead><tr><th>Case<th>Figure"
              "<th class=number>Results<th class=number>Median<th class=number>Lowest<th>"
              "<th class=number>Highest<th></thead>\n");
    size_t rows = 0;
    for (size_t first = 0, end = 1; end <= samples.count; end++)
        if (end == samples.count || by_row(&samples.items[first], &samples.items[end])) {
            if (rows++ < MOST_ROWS)
                put_row(page, &samples.items[first], end - first);
            first = end;
        }
    if (rows > MOST_ROWS)
        put(page, "<tr><td colspan=8 class=faint>and %z more", rows - MOST_ROWS);
    put(page, "</table></div></section>\n");
    free(samples.items);
}
