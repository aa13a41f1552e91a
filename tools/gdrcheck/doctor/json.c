/* A diagnosis as JSON, with one finding, pair or library on each line. */
#include "framework/report/escape.h"
#include "framework/report/formats.h"
#include "tools/gdrcheck/doctor/report.h"
#include "tools/gdrcheck/model_json.h"

static void put_pair(FILE *out, const struct diagnosis *diagnosis, const struct pair_verdict *pair)
{
    size_t index = (size_t)(pair - diagnosis->verdicts.pairs.items);
    put_member(out, item_start(!index), "gpu", pair->pair->gpu->address);
    put_pair_members(out, pair, shown_routes(diagnosis, pair));
    put_member(out, ", ", "status", severity_name(diagnosis->of_pairs[index]));
    fputc('}', out);
}

static void put_decision(FILE *out, const char *start, const struct decision *decision)
{
    put_member(out, start, "name", decision->library);
    put_member(out, ", ", "version", decision->version);
    put_member(out, ", ", "decision", decision->words);
    put_member(out, ", ", "route", decision->route);
    put_boolean(out, "accepts_kernel", decision->accepts_kernel);
    put_boolean(out, "differs", decision->differs);
    fputs(", \"variables\": {", out);
    for (const struct variable *variable = decision->variables; variable->name; variable++)
        put_member(out, variable == decision->variables ? "" : ", ", variable->name,
                   variable->value);
    fputs("}}", out);
}

void write_diagnosis_json(FILE *out, const struct doctor_report *report)
{
    const struct diagnosis *diagnosis = &report->diagnosis;
    fprintf(out, "{\n  \"format\": %d", JSON_FORMAT);
    put_member(out, ",\n  ", "node", report->name);
    put_member(out, ",\n  ", "scope", scope_in_words(report));
    fprintf(out, ",\n  \"simulated\": %s,\n  \"live\": %s,\n  \"findings\": [",
            report->simulation ? "true" : "false", is_live(diagnosis) ? "true" : "false");
    FOR_EACH(finding, diagnosis->findings) {
        put_member(out, item_start(finding == diagnosis->findings.items), "id", finding->id);
        put_member(out, ", ", "subject", finding->subject);
        put_member(out, ", ", "status", severity_name(finding->severity));
        put_member(out, ", ", "evidence", finding->evidence);
        put_member(out, ", ", "remedy", finding->remedy);
        put_member(out, ", ", "waived", finding->waived);
        fputc('}', out);
    }
    fputs("\n  ],\n  \"pairs\": [", out);
    FOR_EACH(pair, diagnosis->verdicts.pairs)
        put_pair(out, diagnosis, pair);
    fputs("\n  ],\n  \"libraries\": [", out);
    FOR_EACH(decision, report->decisions->list)
        put_decision(out, item_start(decision == report->decisions->list.items), decision);
    fputs("\n  ],\n  \"withheld\": [", out);
    size_t count = 0;
    FOR_EACH(other, diagnosis->node->others) {
        if (device_is_ours(other))
            continue;
        put_member(out, item_start(!count++), "device", other->name);
        put_member(out, ", ", "reason", other->reason);
        fputc('}', out);
    }
    fputs("\n  ]", out);
    put_member(out, ",\n  ", "idle_waivers", report->idle_waivers);
    put_devices(out, diagnosis->node);
    put_verdicts(out, &diagnosis->verdicts);
    fputs("\n}\n", out);
}
