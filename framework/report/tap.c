/* TAP version 13, within the part of YAML that prove reads. */
#include <ctype.h>

#include "framework/report/by_node.h"
#include "framework/report/escape.h"

static void put_comment(FILE *out, const char *key, const char *value)
{
    fputs("# ", out);
    put_escaped(out, AS_LINE, key);
    fputs(": ", out);
    put_escaped(out, AS_LINE, value);
    fputc('\n', out);
}

static void put_key(FILE *out, const char *indent, const char *key)
{
    fputs(indent, out);
    if (is_word(key) && isalnum((unsigned char)*key))
        fputs(key, out);
    else
        put_quoted(out, AS_YAML_STRING, key);
    fputs(": ", out);
}

static void put_field(FILE *out, const char *indent, const char *key, const char *value)
{
    if (!value)
        return;
    /* A saved run may hold a longer text than prove can read. */
    char bounded[2 * MESSAGE_SIZE];
    copy_bounded(bounded, sizeof bounded, value);
    put_key(out, indent, key);
    put_quoted(out, AS_YAML_STRING, bounded);
    fputc('\n', out);
}

static void put_details(FILE *out, const struct result *result)
{
    /* An empty block is a parse error. */
    if (!result->cause && !result->message && !result->observed.count)
        return;
    fputs("  ---\n", out);
    put_field(out, "  ", "status", status_name(result->status));
    put_field(out, "  ", "cause", result->cause);
    put_field(out, "  ", "message", result->message);
    if (result->observed.count)
        fputs("  observed:\n", out);
    FOR_EACH(observation, result->observed) {
        if (observation->is_number) {
            put_key(out, "    ", observation->key);
            fprintf(out, "%s\n", observation->value);
        } else {
            put_field(out, "    ", observation->key, observation->value);
        }
    }
    fputs("  ...\n", out);
}

static void put_result(FILE *out, size_t number, const char *label, const struct result *result)
{
    static const struct {
        const char *verdict, *directive;
    } forms[STATUS_COUNT] = {
        [STATUS_PASS] = {"ok", NULL},        [STATUS_SKIP] = {"ok", "SKIP"},
        [STATUS_XFAIL] = {"not ok", "TODO"}, [STATUS_FAIL] = {"not ok", NULL},
        [STATUS_ERROR] = {"not ok", NULL},
    };
    fprintf(out, "%s %zu - ", forms[result->status].verdict, number);
    if (label) {
        put_escaped(out, AS_TAP_NAME, label);
        fputc('/', out);
    }
    put_escaped(out, AS_TAP_NAME, result->id);
    if (forms[result->status].directive) {
        fprintf(out, " # %s ", forms[result->status].directive);
        put_escaped(out, AS_TAP_NAME, result->message);
    }
    fputc('\n', out);
    put_details(out, result);
    put_lines(out, "# ", result->output);
}

struct tap tap_begin(FILE *out, size_t total)
{
    fprintf(out, "TAP version 13\n1..%zu\n", total);
    return (struct tap){out, 0};
}

void tap_add(struct tap *tap, const struct node_report *node)
{
    FILE *out = tap->out;
    const struct run *run = node->run;
    fputs("# gdrcheck ", out);
    put_escaped(out, AS_LINE, run->version);
    fprintf(out, ", seed %lu\n", (unsigned long)run->seed);
    put_comment(out, "node", run->node);
    if (run->simulation)
        put_comment(out, "simulated", run->simulation);
    for (size_t i = 0; i < node->property_count; i++)
        put_comment(out, node->properties[i].key, node->properties[i].value);
    FOR_EACH(result, run->results)
        put_result(out, ++tap->results, node->label, result);
}

void write_tap(FILE *out, const struct run *run)
{
    struct node_report node = {NULL, run, inventory.properties.items, inventory.properties.count};
    struct tap tap = tap_begin(out, run->results.count);
    tap_add(&tap, &node);
}
