/* The page for people: problems first, then the matrix, the libraries and what is in order. */
#include <stdlib.h>
#include <string.h>

#include "framework/report/escape.h"
#include "tools/gdrcheck/doctor/report.h"

enum { LINE_WIDTH = 100, CELL_WIDTH = 12, SHOWN_UNKNOWNS = 3 };

static void put_line(FILE *out, const char *format, ...) PRINTF_LIKE(2, 3);

static void put_line(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = vformat_text(format, arguments);
    va_end(arguments);
    put_escaped(out, AS_LINE, line);
    fputc('\n', out);
    free(line);
}

static bool alike(const struct finding *a, const struct finding *b)
{
    return a->summary == b->summary && a->severity == b->severity && same(a->id, b->id);
}

/* Those like `first`, under one heading. A remedy is given once for all in a row that share it. */
static void put_problem(FILE *out, const struct diagnosis *diagnosis, const struct finding *first,
                        bool *done)
{
    static const char *const labels[] = {"ok", "unknown", "WARN", "FAIL"};
    const char *remedy = first->remedy;
    size_t count = 0, most = first->severity == SEVERITY_UNKNOWN ? SHOWN_UNKNOWNS : SIZE_MAX;
    fputc('\n', out);
    put_line(out, "%s %s: %s", labels[first->severity], first->id, first->summary);
    FOR_EACH(finding, diagnosis->findings) {
        if (!alike(finding, first))
            continue;
        done[finding - diagnosis->findings.items] = true;
        if (count++ >= most)
            continue;
        if (!same(remedy, finding->remedy) && *remedy)
            put_line(out, "    fix: %s", remedy);
        remedy = finding->remedy;
        put_line(out, "  %s: %s", finding->subject, finding->evidence);
    }
    if (count > most)
        put_line(out, "  and %zu more, which --format json lists", count - most);
    if (*remedy)
        put_line(out, "    fix: %s", remedy);
}

static void put_problems(FILE *out, const struct diagnosis *diagnosis)
{
    bool *done = allocate(diagnosis->findings.count * sizeof *done);
    for (enum severity severity = SEVERITY_FAIL; severity > SEVERITY_OK; severity--)
        FOR_EACH(finding, diagnosis->findings)
            if (finding->severity == severity && !done[finding - diagnosis->findings.items])
                put_problem(out, diagnosis, finding, done);
    free(done);
}

static const char *cell_of(const struct diagnosis *diagnosis, const struct node_pair *pair)
{
    size_t index = (size_t)(pair - diagnosis->node->pairs.items);
    struct route_truths shown = shown_routes(diagnosis, &diagnosis->verdicts.pairs.items[index]);
    static const char *const marks[] = {"", " ?", " !", " FAIL"};
    static const char *const routes[] = {"none", "dmabuf", "peermem", "both"};
    size_t which = (shown.dmabuf == YES) + 2 * (shown.peermem == YES);
    if (nic_is_down(pair->nic))
        return "down";
    bool unseen = !which && (shown.dmabuf == MAYBE || shown.peermem == MAYBE);
    return kept_text("%s%s%s", pair->nearest ? "*" : "", unseen ? "-" : routes[which],
                     marks[diagnosis->of_pairs[index]]);
}

static int column_width(const struct node_device *nic)
{
    return 1 + (int)(strlen(nic->name) > CELL_WIDTH ? strlen(nic->name) : CELL_WIDTH);
}

static void put_row(FILE *out, char *row)
{
    size_t length = strlen(row);
    while (length && row[length - 1] == ' ')
        length--;
    put_line(out, "%.*s", (int)length, row);
    free(row);
}

static void put_columns(FILE *out, const struct diagnosis *diagnosis,
                        const struct node_device *first, const struct node_device *end)
{
    const struct node *node = diagnosis->node;
    char *row = format_text("  %-21s", "");
    for (const struct node_device *nic = first; nic < end; nic++)
        append_text(&row, "%-*s", column_width(nic), nic->name);
    put_row(out, row);
    FOR_EACH(gpu, node->gpus) {
        row =
            format_text("  %-7s %-13s", gpu->names.count ? gpu->names.items[0] : "", gpu->address);
        for (const struct node_device *nic = first; nic < end; nic++)
            append_text(&row, "%-*s", column_width(nic),
                        cell_of(diagnosis, node_pair(node, gpu, nic)));
        put_row(out, row);
    }
}

static void put_matrix(FILE *out, const struct diagnosis *diagnosis)
{
    enum { LABEL_WIDTH = 23 };
    const struct node *node = diagnosis->node;
    fprintf(out, "\nRoutes %s\n",
            is_live(diagnosis) ? "by which a transfer was verified"
                               : "that the files allow; no transfer was tried");
    const struct node_device *last = node->nics.items + node->nics.count;
    for (const struct node_device *first = node->nics.items, *end = first; first < last;
         first = end) {
        for (int width = LABEL_WIDTH + column_width(end++);
             end < last && (width += column_width(end)) <= LINE_WIDTH + 1;)
            end++;
        put_columns(out, diagnosis, first, end);
    }
    fputs("  * a nearest NIC of the GPU   ! warning   ? something is unknown   - no route is "
          "known\n",
          out);
}

static void put_libraries(FILE *out, const struct decisions *decisions)
{
    if (decisions->list.count)
        fputs("\nWhat each library will decide; ! where that differs from the above\n", out);
    FOR_EACH(decision, decisions->list) {
        put_line(out, "  %c %s (%s) %s", decision->differs ? '!' : ' ', decision->library,
                 decision->version, decision->words);
        for (const struct variable *variable = decision->variables; variable->name; variable++)
            put_line(out, "        export %s=%s", variable->name, variable->value);
    }
}

static void put_in_order(FILE *out, const struct diagnosis *diagnosis)
{
    bool *done = allocate(diagnosis->findings.count * sizeof *done), any = false;
    FOR_EACH(first, diagnosis->findings) {
        if (first->severity != SEVERITY_OK || done[first - diagnosis->findings.items])
            continue;
        size_t count = 0;
        bool uniform = true;
        FOR_EACH(finding, diagnosis->findings)
            if (alike(finding, first)) {
                done[finding - diagnosis->findings.items] = true;
                uniform &= same(finding->evidence, first->evidence);
                count++;
            }
        fputs(any ? "" : "\nIn order\n", out);
        any = true;
        put_line(out, "  %-15s %s%s", first->id, uniform ? first->evidence : first->summary,
                 count > 1 ? kept_text(" (%zu)", count) : "");
    }
    free(done);
}

void write_page(FILE *out, const struct doctor_report *report)
{
    const struct diagnosis *diagnosis = &report->diagnosis;
    size_t counts[SEVERITY_COUNT] = {0};
    FOR_EACH(finding, diagnosis->findings)
        counts[finding->severity]++;

    put_line(out, "gdrcheck doctor on %s: %s", report->name, scope_in_words(report));
    if (report->simulation)
        put_line(out, "SIMULATED, so this says nothing about real hardware: %s",
                 report->simulation);
    put_problems(out, diagnosis);
    if (diagnosis->node->pairs.count)
        put_matrix(out, diagnosis);
    size_t unjudged = 0;
    FOR_EACH(other, diagnosis->node->others)
        if (!device_is_ours(other)) {
            fputs(unjudged++ ? "" : "\nNot judged\n", out);
            put_line(out, "  %s: %s", other->name, other->reason);
        }
    put_libraries(out, report->decisions);
    put_in_order(out, diagnosis);
    fprintf(out, "\n%zu fail, %zu warn, %zu unknown, %zu ok\n", counts[SEVERITY_FAIL],
            counts[SEVERITY_WARN], counts[SEVERITY_UNKNOWN], counts[SEVERITY_OK]);
}
