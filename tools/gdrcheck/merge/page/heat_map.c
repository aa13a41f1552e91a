/* Bandwidth as a table of nodes by rails, the worst node first. */
#include <stdlib.h>
#include <string.h>

#include "tools/gdrcheck/merge/devices.h"
#include "tools/gdrcheck/merge/page/parts.h"
#include "tools/gdrcheck/merge/words.h"

/* A figure below SLOW percent of the median is marked. Only the run decides what fails. */
enum { MOST_COLUMNS = 64, SLOW = 90 };

struct source {
    const char *suite, *heading, *meaning;
    const char *const *cases, *const *keys; /* a cell has the lowest of these observations */
};

struct column {
    const char *rail; /* NULL in a suite that numbers no rails */
    const char *alias;
    bool names_differ;
    size_t nodes; /* that have a result in it */
};

struct square {
    const struct result *worst, *slowest; /* NULL without a result, or without a figure */
    long long mbit;
};

struct row {
    const struct member *member;
    struct square *squares;
    const struct result *rails; /* fabric.rails */
    bool has_results;
    long long percent; /* of the median, for its lowest figure; or one of the ranks below */
};

enum { ROW_FAILED = -2, ROW_UNUSUAL = -1 };

struct map {
    const struct source *source;
    struct column columns[MOST_COLUMNS];
    size_t width;
    ARRAY(struct row) rows;
    long long median;
    size_t nodes; /* that have a result in any column */
    bool has_rails, too_wide;
};

static const struct saved_device *nic_of(const struct map *map, const struct member *member,
                                         const struct result *result)
{
    return same(result->suite, map->source->suite) && has_name(map->source->cases, result->name)
               ? find_device(&member->saved.nics, cell_value(&result->cell, "nic"))
               : NULL;
}

/* Adds it if it is new. A result without a rail, as after a crash, goes by its NIC's alias. */
static struct column *column_for(struct map *map, const struct result *result,
                                 const struct saved_device *nic)
{
    const char *rail = observed_value(result, "rail");
    for (struct column *column = map->columns; column < map->columns + map->width; column++)
        if (rail ? column->rail == rail : column->alias == nic->alias) {
            column->names_differ |= column->alias != nic->name;
            return column;
        }
    map->too_wide |= map->width == MOST_COLUMNS;
    if (map->too_wide)
        return NULL;
    map->columns[map->width] = (struct column){rail, nic->alias, nic->alias != nic->name, 0};
    return &map->columns[map->width++];
}

static int by_rail(const void *left, const void *right)
{
    const struct column *a = left, *b = right;
    if (!a->rail != !b->rail)
        return a->rail ? -1 : 1;
    return a->rail ? strverscmp(a->rail, b->rail) : strverscmp(a->alias, b->alias);
}

static void add_columns(struct map *map, const struct cluster *cluster, bool with_rail)
{
    FOR_EACH(member, cluster->members)
        for (EACH_RESULT(result, member->results)) {
            const struct saved_device *nic = nic_of(map, member, result);
            if (nic && (observed_value(result, "rail") != NULL) == with_rail)
                column_for(map, result, nic);
        }
}

/* A route that is skipped does not hide the figure of one that passed. */
static int badness(const struct result *result)
{
    return !result ? -2 : result->status == STATUS_SKIP ? -1 : (int)result->status;
}

static void add_to_square(struct map *map, struct square *square, const struct result *result)
{
    if (badness(result) > badness(square->worst))
        square->worst = result;
    FOR_EACH(observation, result->observed) {
        long long mbit = figure_of(observation);
        if (same(observation->key, "median_mbit"))
            map->median = mbit;
        if (has_name(map->source->keys, observation->key) &&
            (!square->slowest || mbit < square->mbit))
            *square = (struct square){square->worst, result, mbit};
    }
}

static void add_row(struct map *map, const struct member *member)
{
    struct row row = {.member = member, .squares = allocate(map->width * sizeof *row.squares)};
    for (EACH_RESULT(result, member->results)) {
        const struct saved_device *nic = nic_of(map, member, result);
        const struct column *column = nic ? column_for(map, result, nic) : NULL;
        if (column)
            add_to_square(map, &row.squares[column - map->columns],
                          keep_result(&member->results, result));
        if (same(result->suite, map->source->suite) && same(result->name, "rails"))
            row.rails = keep_result(&member->results, result);
    }
    for (size_t i = 0; i < map->width; i++) {
        map->columns[i].nodes += row.squares[i].worst != NULL;
        row.has_results |= row.squares[i].worst != NULL;
    }
    map->nodes += row.has_results;
    map->has_rails |= row.rails != NULL;
    PUSH(map->rows, row);
}

static int ascending(const void *left, const void *right)
{
    long long a = *(const long long *)left, b = *(const long long *)right;
    return (a > b) - (a < b);
}

static long long median_of_squares(const struct map *map)
{
    long long *figures = allocate((map->rows.count * map->width + 1) * sizeof *figures);
    size_t count = 0;
    FOR_EACH(row, map->rows)
        for (size_t i = 0; i < map->width; i++)
            if (row->squares[i].slowest)
                figures[count++] = row->squares[i].mbit;
    qsort(figures, count, sizeof *figures, ascending);
    long long median = figures[count / 2];
    free(figures);
    return median;
}

static long long percent_of(const struct map *map, const struct square *square)
{
    if (badness(square->worst) > STATUS_PASS)
        return ROW_FAILED;
    if (badness(square->worst) < STATUS_PASS)
        return ROW_UNUSUAL;
    return square->slowest && map->median ? 100 * square->mbit / map->median : 100;
}

static int worst_first(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    int order = ascending(&a->percent, &b->percent);
    return order ? order : strverscmp(a->member->label, b->member->label);
}

/* A column that few nodes have makes those nodes unusual, and not all the others. */
static long long rank_in_column(const struct map *map, const struct row *row, size_t column)
{
    const struct square *square = &row->squares[column];
    if (2 * map->columns[column].nodes > map->nodes || badness(square->worst) > STATUS_PASS)
        return percent_of(map, square);
    return square->worst || !row->has_results ? ROW_UNUSUAL : SLOW;
}

static void sort_rows(struct map *map)
{
    FOR_EACH(row, map->rows) {
        row->percent = badness(row->rails) > STATUS_PASS ? ROW_FAILED : SLOW;
        for (size_t i = 0; i < map->width; i++)
            if (rank_in_column(map, row, i) < row->percent)
                row->percent = rank_in_column(map, row, i);
    }
    qsort(map->rows.items, map->rows.count, sizeof *map->rows.items, worst_first);
}

/* Opens the cell of a result that did not pass. */
static void put_cause(const struct page *page, const struct result *result)
{
    bool failed = result->status >= STATUS_FAIL;
    put(page, "<td class=%s title=\"%s\">%s%s", failed ? "fail" : status_name(result->status),
        result->id, failed ? "✕ " : "", result->cause ? result->cause : "no cause");
}

static char *figures_in_words(const struct result *result)
{
    char *words = copy_text(result->id);
    FOR_EACH(observation, result->observed)
        if (is_figure(observation))
            append_text(&words, "\n%s %s", observation->key, observation->value);
    return words;
}

static void put_square(const struct page *page, const struct map *map, const struct square *square)
{
    const struct result *worst = square->worst;
    long long percent = percent_of(map, square);
    if (!worst) {
        put(page, "<td class=skip>no result");
    } else if (worst->status != STATUS_PASS) {
        put_cause(page, worst);
        if (square->slowest)
            put(page, ": %S", in_thousands(square->mbit));
        put(page, "<small>%s</small>", cell_value(&worst->cell, "nic"));
    } else if (!square->slowest) {
        put(page, "<td class=pass title=\"%s\">verified", worst->id);
    } else {
        const char *shade = percent < 60     ? "h0"
                            : percent < SLOW ? "h1"
                            : percent < 97   ? "h2"
                                             : "h3";
        put(page, "<td class=%s title=\"%S\">%S", shade, figures_in_words(square->slowest),
            in_thousands(square->mbit));
        if (percent < SLOW)
            put(page, " <b>▼&nbsp;%z%s</b>", (size_t)percent, "%");
    }
}

static void put_reach(const struct page *page, const struct result *rails)
{
    if (!rails)
        put(page, "<td class=skip>no result");
    else if (rails->status != STATUS_PASS)
        put_cause(page, rails);
    else
        put(page, "<td>%s", observed_value(rails, "reach"));
}

static void put_row(const struct page *page, const struct map *map, const struct row *row,
                    bool folded)
{
    const struct member *member = row->member;
    struct member_list alone = {&member, 1};
    put(page, "<tr class=\"%s%s\"", is_real_and_whole(member) ? "" : "unreal",
        folded ? " folded" : "");
    if (folded)
        put(page, " data-fold=%s", map->source->suite);
    put_node_numbers(page, &alone);
    put(page, "><th scope=row>");
    put_node_names(page, &alone);
    for (size_t i = 0; i < map->width; i++)
        put_square(page, map, &row->squares[i]);
    if (map->has_rails)
        put_reach(page, row->rails);
    put(page, "\n");
}

/* One row for the rows from `first` on, with the range of each column. */
static void put_fold(const struct page *page, const struct map *map, const struct row *first)
{
    const struct row *end = map->rows.items + map->rows.count;
    const char *reach = first->rails ? observed_value(first->rails, "reach") : NULL;
    bool real = true;
    for (const struct row *row = first; row < end; row++) {
        real &= is_real_and_whole(row->member);
        if (reach != (row->rails ? observed_value(row->rails, "reach") : NULL))
            reach = "varies";
    }
    put(page, "<tr class=\"fold%s\"><th scope=row>", real ? "" : " unreal");
    put_fold_button(page, copy_text(map->source->suite), (size_t)(end - first));
    for (size_t i = 0; i < map->width; i++) {
        const struct square *lowest = NULL, *highest = NULL;
        for (const struct row *row = first; row < end; row++) {
            const struct square *square = &row->squares[i];
            if (square->slowest && (!lowest || square->mbit < lowest->mbit))
                lowest = square;
            if (square->slowest && (!highest || square->mbit > highest->mbit))
                highest = square;
        }
        if (lowest && highest)
            put(page, "<td class=h3>%S–%S", in_thousands(lowest->mbit),
                in_thousands(highest->mbit));
        else
            put(page,
                first->squares[i].worst ? "<td class=pass>verified" : "<td class=skip>no result");
    }
    if (map->has_rails)
        put(page, "<td>%s", reach);
    put(page, "\n");
}

static void put_table(const struct page *page, const struct map *map)
{
    put(page, "<div class=\"entry scroll\"><table class=heat><thead><tr><th>Node");
    for (const struct column *column = map->columns; column < map->columns + map->width; column++)
        if (column->rail)
            put(page, "<th>Rail %s<small>%s%s</small>", column->rail,
                column->names_differ ? "such as " : "", column->alias);
        else
            put(page, "<th>%s<small>%s</small>", column->alias,
                column->names_differ ? "names differ" : "");
    put(page, map->has_rails ? "<th>Reach<small>across rails</small></thead>\n" : "</thead>\n");

    size_t marked = 0;
    FOR_EACH(row, map->rows)
        marked += row->percent < SLOW;
    bool fold = map->rows.count - marked >= FEWEST_FOLDED;
    for (size_t i = 0; i < map->rows.count; i++) {
        if (fold && i == marked)
            put_fold(page, map, &map->rows.items[i]);
        put_row(page, map, &map->rows.items[i], fold && i >= marked);
    }
    put(page, "</table></div>\n");
}

/* Takes over the notice, which may be NULL. */
static void put_map(const struct page *page, const struct source *source, char *notice)
{
    struct map map = {.source = source};
    add_columns(&map, page->cluster, true);
    add_columns(&map, page->cluster, false);
    qsort(map.columns, map.width, sizeof *map.columns, by_rail);
    if (map.width) {
        FOR_EACH(member, page->cluster->members)
            add_row(&map, member);
        if (!map.median)
            map.median = median_of_squares(&map);
        sort_rows(&map);
        put(page, "<section id=%s><h2>%s <small>%s", source->suite, source->heading,
            source->meaning);
        if (map.median)
            put(page, " The median is %S; ▼ marks a figure below %z%s of that.",
                in_thousands(map.median), (size_t)SLOW, "%");
        put(page, "</small></h2>\n");
        put_table(page, &map);
        if (map.too_wide)
            put(page, "<p class=faint>Only %z columns are shown.</p>", (size_t)MOST_COLUMNS);
        if (notice)
            put(page, "<p>%s</p>", notice);
        put(page, "</section>\n");
    }
    FOR_EACH(row, map.rows)
        free(row->squares);
    free(map.rows.items);
    free(notice);
}

void put_fabric_map(const struct page *page)
{
    put_map(page,
            &(struct source){"fabric", "Fabric",
                             "Gbit/s between GPUs of different nodes, in the slower direction.",
                             ALL("transfer", "bandwidth"), ALL("send_mbit", "receive_mbit")},
            rails_notice(page->cluster));
}

void put_perf_map(const struct page *page)
{
    put_map(page,
            &(struct source){"perf", "Loopback bandwidth",
                             "Gbit/s between GPU and NIC, the lowest of writes, reads and routes.",
                             ALL("write_bandwidth", "read_bandwidth"), ALL("gpu_mbit")},
            NULL);
}
