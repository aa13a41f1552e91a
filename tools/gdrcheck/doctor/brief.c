/* One line, fit for the reason of a drained node. */
#include <stdlib.h>
#include <string.h>

#include "framework/record.h"
#include "tools/gdrcheck/doctor/report.h"

enum { LONGEST_LINE = 200 };

const char *scope_in_words(const struct doctor_report *report)
{
    const struct node *node = report->diagnosis.node;
    if (report->config_only)
        return "a kernel config alone";
    if (node_lack(node))
        return kept_text("%s, so no GPU-direct to judge", node_lack(node));
    return kept_text("%zu GPU%s and %zu NIC%s, by %s", node->gpus.count,
                     node->gpus.count == 1 ? "" : "s", node->nics.count,
                     node->nics.count == 1 ? "" : "s",
                     is_live(&report->diagnosis) ? "a live test" : "static evidence");
}

void write_brief(FILE *out, const struct doctor_report *report)
{
    const struct node *node = report->diagnosis.node;
    enum severity worst = worst_finding(&report->diagnosis);
    const struct finding *first = NULL;
    size_t count = 0;
    FOR_EACH(finding, report->diagnosis.findings)
        if (finding->severity == worst && !finding->waived && !count++)
            first = finding;

    char *line = format_text("gdrcheck%s: %s: ", report->simulation ? " (SIMULATED)" : "",
                             severity_name(worst));
    if (worst == SEVERITY_OK || (node_lack(node) && !report->config_only))
        append_text(&line, "%s%s", scope_in_words(report), worst == SEVERITY_OK ? "" : "; ");
    if (first && worst != SEVERITY_OK)
        append_text(&line, "%s %s%s: %s", first->id, first->subject,
                    count > 1 ? kept_text(" (+%zu more)", count - 1) : "", first->evidence);

    /* Health-check scripts put it between quotes of either kind, and sinfo divides fields by |. */
    char *end = line;
    for (const char *c = line; *c; c++)
        if (*c != '\'' || c[1] != 's') /* our own "the driver's" reads well without it */
            *end++ = (char)(*c < ' ' || *c > '~' || strchr("\"'`$\\|", *c) ? '?' : *c);
    *end = '\0';
    char bounded[LONGEST_LINE + 1];
    copy_bounded(bounded, sizeof bounded, line);
    fprintf(out, "%s\n", bounded);
    free(line);
}
