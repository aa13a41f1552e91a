/* A run as JSON, with one result on each line. */
#include "framework/inventory.h"
#include "framework/report/escape.h"
#include "framework/report/formats.h"

static void put_key(FILE *out, const char *separator, const char *key)
{
    for (; *separator; separator++)
        putc_unlocked(*separator, out);
    put_quoted(out, AS_JSON_STRING, key);
    putc_unlocked(':', out);
    putc_unlocked(' ', out);
}

void put_member(FILE *out, const char *separator, const char *key, const char *value)
{
    put_key(out, separator, key);
    put_quoted(out, AS_JSON_STRING, value);
}

void write_json_result(FILE *out, const struct result *result)
{
    put_member(out, "{", "id", result->id);
    put_member(out, ", ", "suite", result->suite);
    put_member(out, ", ", "case", result->name);
    fputs(", \"axes\": {", out);
    for (size_t i = 0; i < result->cell.count; i++)
        put_member(out, i ? ", " : "", result->cell.at[i].axis, result->cell.at[i].value);
    put_member(out, "}, ", "status", status_name(result->status));
    put_member(out, ", ", "cause", result->cause);
    put_member(out, ", ", "message", result->message);
    put_key(out, ", ", "seconds");
    put_seconds(out, result->seconds);
    fputs(", \"observed\": {", out);
    FOR_EACH(observation, result->observed) {
        put_key(out, observation == result->observed.items ? "" : ", ", observation->key);
        if (observation->is_number)
            fputs(observation->value, out);
        else
            put_quoted(out, AS_JSON_STRING, observation->value);
    }
    fputc('}', out);
    if (result->output)
        put_member(out, ", ", "output", result->output);
    fputc('}', out);
}

void write_json(FILE *out, const struct run *run)
{
    fprintf(out, "{\n  \"format\": %d", JSON_FORMAT);
    put_member(out, ",\n  ", "version", run->version);
    put_member(out, ",\n  ", "node", run->node);
    fprintf(out, ",\n  \"simulated\": %s,\n  \"complete\": %s,\n  \"seed\": %lu",
            run->simulation ? "true" : "false", run->complete ? "true" : "false",
            (unsigned long)run->seed);
    char started[32];
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ",
             gmtime_r(&run->started, &(struct tm){0}));
    put_member(out, ",\n  ", "started", started);
    if (run->write_members)
        run->write_members(out, run);

    fputs(",\n  \"properties\": {", out);
    FOR_EACH(property, inventory.properties)
        put_member(out, property == inventory.properties.items ? "\n    " : ",\n    ",
                   property->key, property->value);
    fputs("\n  },\n  \"results\": [", out);
    FOR_EACH(result, run->results) {
        fputs(result == run->results.items ? "\n    " : ",\n    ", out);
        write_json_result(out, result);
    }
    fputs("\n  ]\n}\n", out);
}
