/* The part of doctor's page that only --verbose shows. */
#include <stdlib.h>
#include <string.h>

#include "tools/gdrcheck/doctor/page.h"

enum { LINE_WIDTH = 100, CELL_WIDTH = 12 };

static const char *cell_of(const struct diagnosis *diagnosis, const struct node_pair *pair)
{
    size_t index = (size_t)(pair - diagnosis->node->pairs.items);
    struct route_truths shown = shown_routes(diagnosis, &diagnosis->verdicts.pairs.items[index]);
    static const char *const marks[] = {"", " ?", " !", " FAIL"};
    const char *routes = routes_in_a_word(shown);
    if (nic_is_down(pair->nic))
        return "down";
    bool unseen = same(routes, "none") && (shown.dmabuf == MAYBE || shown.peermem == MAYBE);
    return kept_text("%s%s%s", pair->nearest ? "*" : "", unseen ? "-" : routes,
                     marks[diagnosis->of_pairs[index]]);
}

static int column_width(const struct node_device *nic)
{
    return 1 + (int)(strlen(nic->name) > CELL_WIDTH ? strlen(nic->name) : CELL_WIDTH);
}

static void put_columns(FILE *out, const struct diagnosis *diagnosis,
                        const struct node_device *first, const struct node_device *end)
{
    const struct node *node = diagnosis->node;
    char *row = format_text("  %-21s", "");
    for (const struct node_device *nic = first; nic < end; nic++)
        append_text(&row, "%-*s", column_width(nic), nic->name);
    put_line(out, "%s", (char *)kept(row));
    FOR_EACH(gpu, node->gpus) {
        row =
            format_text("  %-7s %-13s", gpu->names.count ? gpu->names.items[0] : "", gpu->address);
        for (const struct node_device *nic = first; nic < end; nic++)
            append_text(&row, "%-*s", column_width(nic),
                        cell_of(diagnosis, node_pair(node, gpu, nic)));
        put_line(out, "%s", (char *)kept(row));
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
    if (decisions->list.count)
        fputs("  These are predictions. For proof, run gdrcheck library on the node.\n", out);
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
            if (finding->condition == first->condition && finding->severity == SEVERITY_OK) {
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

void put_details(FILE *out, const struct doctor_report *report)
{
    if (report->diagnosis.node->pairs.count)
        put_matrix(out, &report->diagnosis);
    put_libraries(out, report->decisions);
    put_in_order(out, &report->diagnosis);
}
