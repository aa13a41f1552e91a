/* The page for people: the verdict, each cause once with its fix, and a line for each GPU. */
#include "tools/gdrcheck/doctor/page.h"

#include <stdlib.h>
#include <string.h>

#include "framework/report/escape.h"

/* Without --verbose, so many lines of evidence stand for a cause. */
enum { SHOWN_LINES = 3, SHOWN_SUBJECTS = 8 };

void put_line(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = vformat_text(format, arguments);
    va_end(arguments);
    for (size_t length = strlen(line); length && line[length - 1] == ' ';)
        line[--length] = '\0';
    put_escaped(out, AS_LINE, line);
    fputc('\n', out);
    free(line);
}

const char *routes_in_a_word(struct route_truths routes)
{
    static const char *const words[] = {"none", "dmabuf", "peermem", "both"};
    return words[(routes.dmabuf == YES) + 2 * (routes.peermem == YES)];
}

/* The findings of one condition that are as severe, and are waived for the same reason or not. */
struct cause {
    const struct finding *first;
    ARRAY(const struct finding *) findings;
};

struct causes {
    ARRAY(struct cause) list;
};

static struct causes causes_of(const struct diagnosis *diagnosis)
{
    struct causes causes = {0};
    FOR_EACH(finding, diagnosis->findings) {
        if (finding->severity == SEVERITY_OK && !(ratings[finding->condition].flags & SHOWN))
            continue;
        struct cause *own = NULL;
        FOR_EACH(cause, causes.list)
            if (cause->first->condition == finding->condition &&
                cause->first->severity == finding->severity &&
                cause->first->waived == finding->waived)
                own = cause;
        if (!own) {
            PUSH(causes.list, (struct cause){.first = finding});
            own = &causes.list.items[causes.list.count - 1];
        }
        PUSH(own->findings, finding);
    }
    FOR_EACH(cause, causes.list)
        kept(cause->findings.items);
    kept(causes.list.items);
    return causes;
}

static bool counts_as(const struct cause *cause, enum severity severity)
{
    return cause->first->severity == severity && !cause->first->waived;
}

/* "proven for all 8 GPUs", or "failed for 1 of 8 GPUs and proven for 7" */
static const char *verdicts_in_words(const struct verdicts *verdicts)
{
    static const char *const words[] = {[GDR_PROVEN] = "is proven",
                                        [GDR_POSSIBLE] = "looks possible",
                                        [GDR_UNKNOWN] = "is unproven",
                                        [GDR_IMPOSSIBLE] = "is impossible",
                                        [GDR_FAILED] = "failed"};
    size_t counts[COUNT(words)] = {0}, total = verdicts->gpus.count, left = total;
    FOR_EACH(verdict, verdicts->gpus)
        counts[verdict->verdict]++;
    char *text = NULL;
    for (size_t i = COUNT(words); i--; left -= counts[i])
        if (counts[i] == total)
            append_text(&text, "%s for %s", words[i],
                        total == 1 ? "the GPU" : kept_text("all %zu GPUs", total));
        else if (counts[i] && !text)
            append_text(&text, "%s for %zu of %zu GPUs", words[i], counts[i], total);
        else if (counts[i])
            append_text(&text, "%s %s for %zu", counts[i] == left ? " and" : ",", words[i],
                        counts[i]);
    return kept(text);
}

static void put_verdict(FILE *out, const struct doctor_report *report, const struct causes *causes)
{
    static const char *const nouns[][2] = {[SEVERITY_UNKNOWN] = {"unknown", "unknowns"},
                                           [SEVERITY_WARN] = {"warning", "warnings"},
                                           [SEVERITY_FAIL] = {"failure", "failures"}};
    const struct diagnosis *diagnosis = &report->diagnosis;
    char *problems = NULL;
    for (enum severity severity = SEVERITY_FAIL; severity > SEVERITY_OK; severity--) {
        size_t count = 0;
        FOR_EACH(cause, causes->list)
            count += counts_as(cause, severity);
        if (count)
            append_item(&problems, ", ", kept_text("%zu %s", count, nouns[severity][count > 1]));
    }
    const char *tail = kept(problems) ? kept_text("; %s below", problems) : "";
    if (report->config_only || node_lack(diagnosis->node)) {
        put_line(out, "gdrcheck doctor on %s: %s%s.", report->name, scope_in_words(report), tail);
    } else {
        put_line(out, "gdrcheck doctor on %s: GPU-direct RDMA %s%s.", report->name,
                 verdicts_in_words(&diagnosis->verdicts), tail);
        put_line(out, "It judged %s%s.", scope_in_words(report),
                 is_live(diagnosis) ? "" : "; no transfer was tried");
    }
    if (report->simulation)
        put_line(out, "SIMULATED, so this says nothing about real hardware: %s",
                 report->simulation);
}

/* Subjects with the same evidence share a line. */
static void put_evidence(FILE *out, const struct cause *cause, const char *lead, bool verbose)
{
    const struct finding *const *findings = cause->findings.items;
    bool *done = kept(allocate(cause->findings.count * sizeof *done));
    size_t lines = 0, left_out = 0;
    for (size_t i = 0; i < cause->findings.count; i++) {
        char *subjects = NULL;
        size_t count = 0;
        for (size_t j = i; j < cause->findings.count && (j == i ? !done[i] : count); j++)
            if (same(findings[j]->evidence, findings[i]->evidence)) {
                done[j] = true;
                if (count++ < SHOWN_SUBJECTS || verbose)
                    append_item(&subjects, ", ", findings[j]->subject);
            }
        if (count > SHOWN_SUBJECTS && !verbose)
            append_text(&subjects, " and %zu more", count - SHOWN_SUBJECTS);
        if (count && (lines++ < SHOWN_LINES || verbose))
            put_line(out, "  %s%s: %s", lead, subjects, findings[i]->evidence);
        else
            left_out += count;
        free(subjects);
    }
    if (left_out)
        put_line(out, "  %sand %zu more, which --verbose lists", lead, left_out);
}

/* A remedy may end with ": `TEXT`". Its words come once, and each TEXT on a line of its own. */
static void put_fixes(FILE *out, const struct cause *cause)
{
    const char *said = "";
    FOR_EACH(finding, cause->findings) {
        const char *remedy = (*finding)->remedy, *paste = strstr(remedy, ": `");
        bool is_new = *remedy;
        for (const struct finding **earlier = cause->findings.items; is_new && earlier < finding;)
            is_new = !same((*earlier++)->remedy, remedy);
        if (!is_new)
            continue;
        paste = paste && remedy[strlen(remedy) - 1] == '`' ? paste : NULL;
        const char *words = paste ? kept_text("%.*s:", (int)(paste - remedy), remedy) : remedy;
        if (!same(words, said))
            put_line(out, "  fix: %s", said = words);
        if (paste)
            put_line(out, "      %.*s", (int)strlen(paste) - 4, paste + 3);
    }
}

static void put_problems(FILE *out, const struct causes *causes, enum severity severity,
                         bool verbose)
{
    static const char *const labels[] = {"ok", "unknown", "WARN", "FAIL"};
    FOR_EACH(cause, causes->list)
        if (counts_as(cause, severity)) {
            fputc('\n', out);
            put_line(out, "%s %s: %s", labels[severity], cause->first->id, cause->first->summary);
            put_evidence(out, cause, "", verbose);
            put_fixes(out, cause);
        }
}

static void put_variables(FILE *out, const struct decisions *decisions)
{
    ARRAY(const char *) lines = {0};
    FOR_EACH(decision, decisions->list)
        for (const struct variable *variable = decision->variables; variable->name; variable++) {
            const char *line = kept_text("export %s=%s  # for %s", variable->name, variable->value,
                                         decision->library);
            FOR_EACH(earlier, lines)
                line = same(*earlier, line) ? NULL : line;
            if (!line)
                continue;
            if (!lines.count)
                fputs("\nOn this node, jobs need these variables:\n", out);
            put_line(out, "      %s", line);
            PUSH(lines, line);
        }
    if (lines.count)
        fputs("  That is a prediction. For proof, run gdrcheck library on the node.\n", out);
    free(lines.items);
}

static void put_gpus(FILE *out, const struct verdicts *verdicts)
{
#define GPU_LINE "  %-8s %-13s %-12s %-12s %-8s %s%s%s"
    if (verdicts->gpus.count) {
        fputc('\n', out);
        put_line(out, GPU_LINE, "GPU", "Address", "NIC", "Distance", "Route", "Verdict", "", "");
    }
    FOR_EACH(verdict, verdicts->gpus) {
        const struct node_device *gpu = verdict->gpu, *nic = verdict->nic;
        bool explains = verdict->verdict > GDR_POSSIBLE;
        put_line(out, GPU_LINE, same(gpu->name, gpu->address) ? "-" : gpu->name, gpu->address,
                 nic ? nic->name : "-", nic ? pci_distance(gpu->pci, nic->pci) : "-",
                 routes_in_a_word(verdict->routes), verdict_name(verdict->verdict),
                 explains ? ": " : "", explains ? verdict->reason : "");
    }
}

static void put_asides(FILE *out, const struct doctor_report *report, const struct causes *causes)
{
    size_t count = 0;
    FOR_EACH(cause, causes->list)
        if (counts_as(cause, SEVERITY_OK)) {
            fputs(count++ ? "" : "\nNotes\n", out);
            put_evidence(out, cause, kept_text("%-13s ", cause->first->id), report->verbose);
        }
    FOR_EACH(cause, causes->list)
        if (cause->first->waived) {
            fputc('\n', out);
            put_line(out, "waived %s: %s", cause->first->id, cause->first->waived);
            put_evidence(out, cause, "", report->verbose);
        }
    if (report->idle_waivers) {
        fputc('\n', out);
        put_line(out, "These lines of --expect waive nothing here: %s", report->idle_waivers);
    }
    count = 0;
    FOR_EACH(other, report->diagnosis.node->others)
        if (!device_is_ours(other)) {
            fputs(count++ ? "" : "\nNot judged\n", out);
            put_line(out, "  %s: %s", other->name, other->reason);
        }
}

void write_page(FILE *out, const struct doctor_report *report)
{
    struct causes causes = causes_of(&report->diagnosis);
    put_verdict(out, report, &causes);
    put_problems(out, &causes, SEVERITY_FAIL, report->verbose);
    put_variables(out, report->decisions);
    put_problems(out, &causes, SEVERITY_WARN, report->verbose);
    put_problems(out, &causes, SEVERITY_UNKNOWN, report->verbose);
    put_gpus(out, &report->diagnosis.verdicts);
    put_asides(out, report, &causes);
    /* A kernel config has one finding, and its evidence is what was asked for. */
    if (report->verbose || report->config_only)
        put_details(out, report);

    size_t counts[SEVERITY_COUNT] = {0}, waived = 0;
    FOR_EACH(finding, report->diagnosis.findings)
        ++*(finding->waived ? &waived : &counts[finding->severity]);
    fprintf(out, "\n%zu fail, %zu warn, %zu unknown, %zu ok%s\n", counts[SEVERITY_FAIL],
            counts[SEVERITY_WARN], counts[SEVERITY_UNKNOWN], counts[SEVERITY_OK],
            waived ? kept_text(", %zu waived", waived) : "");
}
