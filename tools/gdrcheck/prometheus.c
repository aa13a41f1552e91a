#include "tools/gdrcheck/prometheus.h"

#include <stdlib.h>

#include "framework/report/escape.h"
#include "tools/gdrcheck/options.h"

enum { MOST_LABELS = 4, BYTES_PER_MBIT = 125000 };

enum metric {
    EXIT_STATUS,
    TIMESTAMP,
    COMPLETE,
    SIMULATED,
    VERDICT,
    FINDINGS,
    RESULTS,
    BANDWIDTH,
    METRIC_COUNT
};

/* node_exporter rejects a metric whose help differs between two files, so never reword one. */
static const struct family {
    const char *name, *help;
    const char *labels[MOST_LABELS];
    bool is_count;
} families[METRIC_COUNT] = {
    [EXIT_STATUS] = {.name = "exit_status", .help = "The exit status of the command."},
    [TIMESTAMP] = {.name = "report_timestamp_seconds",
                   .help = "When the report was made, in Unix time."},
    [COMPLETE] = {.name = "complete", .help = "0 if the command was cancelled, else 1."},
    [SIMULATED] = {.name = "simulated", .help = "1 if the node is simulated, else 0."},
    [VERDICT] = {.name = "gpu_verdict",
                 .help = "1 for the GPU's verdict on GPU-direct RDMA, and 0 for the others.",
                 .labels = {"gpu", "pci", "verdict"}},
    [FINDINGS] = {.name = "findings",
                  .help = "The number of doctor's findings.",
                  .labels = {"id", "subject", "status"},
                  .is_count = true},
    [RESULTS] = {.name = "results",
                 .help = "The number of a run's results.",
                 .labels = {"suite", "case", "status", "cause"},
                 .is_count = true},
    [BANDWIDTH] = {.name = "bandwidth_bytes_per_second",
                   .help = "The RDMA bandwidth that the perf suite measured.",
                   .labels = {"gpu", "nic", "route", "operation"}},
};

struct series {
    char *labels; /* as they are written */
    long long value;
};

struct metrics {
    const struct prometheus_report *report;
    ARRAY(struct series) of[METRIC_COUNT];
};

static void put_label(FILE *out, const char *separator, const char *name, const char *value)
{
    fprintf(out, "%s%s=", separator, name);
    put_quoted(out, AS_PROMETHEUS_LABEL, value);
}

/* The caller frees it. */
static char *labels_of(const struct prometheus_report *report, const struct family *family,
                       const char *const *values)
{
    char *labels = NULL;
    size_t size;
    FILE *out = open_memstream(&labels, &size);
    if (out) {
        put_label(out, "", "command", report->command);
        put_label(out, ",", "node", report->node);
        for (size_t i = 0; values && i < MOST_LABELS && family->labels[i]; i++)
            put_label(out, ",", family->labels[i], values[i]);
    }
    if (!out || ferror(out) || fclose(out) != 0 || !labels)
        exit_on(copy_text("out of memory"));
    return labels;
}

/*
 * `values` has one text, or NULL, for each label of the metric. A series may appear only once, so
 * counts with equal labels are added up, and of other values the lowest stays.
 */
static void add(struct metrics *metrics, enum metric metric, const char *const *values,
                long long value)
{
    const struct family *family = &families[metric];
    char *labels = labels_of(metrics->report, family, values);
    FOR_EACH(series, metrics->of[metric]) {
        if (!same(series->labels, labels))
            continue;
        if (family->is_count)
            series->value += value;
        else if (value < series->value)
            series->value = value;
        free(labels);
        return;
    }
    PUSH(metrics->of[metric], (struct series){labels, value});
}

static void add_verdicts(struct metrics *metrics, const struct verdicts *verdicts)
{
    FOR_EACH(verdict, verdicts->gpus)
        for (enum gdr_verdict each = GDR_PROVEN; each <= GDR_FAILED; each++)
            add(metrics, VERDICT,
                ALL(verdict->gpu->name, verdict->gpu->address, verdict_name(each)),
                verdict->verdict == each);
}

/* Only a problem names its subject, so a healthy node has one series for each id. */
static void add_findings(struct metrics *metrics, const struct diagnosis *diagnosis)
{
    FOR_EACH(finding, diagnosis->findings)
        add(metrics, FINDINGS,
            ALL(finding->id, finding->severity == SEVERITY_OK ? "" : finding->subject,
                finding->waived ? "waived" : severity_name(finding->severity)),
            1);
}

static void add_bandwidths(struct metrics *metrics, const struct result *result)
{
    static const struct source {
        const char *name, *key, *operation;
    } sources[] = {{"write_bandwidth", "gpu_mbit", "write"},
                   {"read_bandwidth", "gpu_mbit", "read"},
                   {"host_bandwidth", "write_mbit", "write"},
                   {"host_bandwidth", "read_mbit", "read"}};
    const struct cell *cell = &result->cell;
    for (const struct source *source = sources; source < sources + COUNT(sources); source++) {
        const char *mbit = observed_value(result, source->key);
        if (mbit && same(result->suite, "perf") && same(result->name, source->name))
            add(metrics, BANDWIDTH,
                ALL(cell_value(cell, "gpu"), cell_value(cell, "nic"), cell_value(cell, "route"),
                    source->operation),
                strtoll(mbit, NULL, 10) * BYTES_PER_MBIT);
    }
}

static void add_results(struct metrics *metrics, const struct run *run)
{
    FOR_EACH(result, run->results) {
        add(metrics, RESULTS,
            ALL(result->suite, result->name, status_name(result->status), result->cause), 1);
        add_bandwidths(metrics, result);
    }
}

void write_prometheus(FILE *out, const struct prometheus_report *report)
{
    struct metrics metrics = {.report = report};
    add(&metrics, EXIT_STATUS, NULL, report->exit_status);
    add(&metrics, TIMESTAMP, NULL, time(NULL));
    add(&metrics, COMPLETE, NULL, report->complete);
    add(&metrics, SIMULATED, NULL, report->simulated);
    add_verdicts(&metrics, report->verdicts);
    if (report->diagnosis)
        add_findings(&metrics, report->diagnosis);
    if (report->run)
        add_results(&metrics, report->run);

    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const char *name = families[metric].name;
        if (metrics.of[metric].count)
            fprintf(out, "# HELP gdrcheck_%s %s\n# TYPE gdrcheck_%s gauge\n", name,
                    families[metric].help, name);
        FOR_EACH(series, metrics.of[metric]) {
            fprintf(out, "gdrcheck_%s{%s} %lld\n", name, series->labels, series->value);
            free(series->labels);
        }
        free(metrics.of[metric].items);
    }
}
