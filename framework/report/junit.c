/* JUnit XML that is valid under both Jenkins's junit-10.xsd and Ant's JUnit.xsd. */
#include "framework/report/by_node.h"

#include <stdlib.h>
#include <string.h>

#include "framework/report/escape.h"

static void put_attribute(FILE *out, const char *name, const char *value)
{
    fprintf(out, " %s=", name);
    put_quoted(out, AS_XML_ATTRIBUTE, value);
}

/* Ends an attribute with the name, after the node's label if there is one. */
static void put_labelled(FILE *out, const char *label, char separator, const char *name)
{
    if (label) {
        put_escaped(out, AS_XML_ATTRIBUTE, label);
        fputc(separator, out);
    }
    put_escaped(out, AS_XML_ATTRIBUTE, name);
    fputc('"', out);
}

static void put_time(FILE *out, double seconds)
{
    fputs(" time=\"", out);
    put_seconds(out, seconds);
    fputc('"', out);
}

static void put_property(FILE *out, const char *name, const char *value)
{
    fputs("<property", out);
    put_attribute(out, "name", name);
    put_attribute(out, "value", value);
    fputs("/>\n", out);
}

/* Ant's schema allows nothing inside a case that passed, so its suite carries the figures. */
static void put_measurements(FILE *out, const struct result *first, size_t count,
                             void (*put)(FILE *, const char *name, const char *value))
{
    for (const struct result *result = first; result < first + count; result++)
        FOR_EACH(observation, result->observed)
            if (is_measurement(observation)) {
                char *name = format_text("%s.%s", result->id, observation->key);
                put(out, name, observation->value);
                free(name);
            }
}

static void put_log_line(FILE *out, const char *name, const char *value)
{
    put_escaped(out, AS_XML_TEXT, name);
    fputs(": ", out);
    put_escaped(out, AS_XML_TEXT, value);
    fputc('\n', out);
}

static void put_properties(FILE *out, const struct node_report *node)
{
    const struct run *run = node->run;
    char seed[16];
    snprintf(seed, sizeof seed, "%lu", (unsigned long)run->seed);
    put_property(out, "version", run->version);
    put_property(out, "seed", seed);
    put_property(out, "complete", run->complete ? "true" : "false");
    put_property(out, "simulated", run->simulation ? "true" : "false");
    for (size_t i = 0; i < node->property_count; i++)
        put_property(out, node->properties[i].key, node->properties[i].value);
}

/* Azure reads the reason from the attribute and GitLab from the text, so it goes in both. */
static void put_reason(FILE *out, const struct result *result)
{
    static const struct {
        const char *element, *lead;
        bool has_type;
    } forms[STATUS_COUNT] = {
        [STATUS_SKIP] = {"skipped", "", false},
        [STATUS_XFAIL] = {"skipped", "expected failure: ", false},
        [STATUS_FAIL] = {"failure", "", true},
        [STATUS_ERROR] = {"error", "", true},
    };
    const char *element = forms[result->status].element, *lead = forms[result->status].lead;
    fprintf(out, "<%s", element);
    if (forms[result->status].has_type)
        put_attribute(out, "type", result->cause);
    fprintf(out, " message=\"%s", lead);
    put_escaped(out, AS_XML_ATTRIBUTE, result->message);
    fprintf(out, "\">%s", lead);
    put_escaped(out, AS_XML_TEXT, result->message);

    if (result->status == STATUS_SKIP) {
        fputs("\ncause: ", out);
        put_escaped(out, AS_XML_TEXT, result->cause);
    } else if (result->spec) {
        fputs("\nclaim: ", out);
        put_escaped(out, AS_XML_TEXT, result->spec->claim);
    }
    if (result->output) {
        fputs("\noutput:\n", out);
        put_escaped(out, AS_XML_TEXT, result->output);
    }
    fprintf(out, "</%s>", element);
}

/* The label is in the class for Jenkins to group by, and in the name since Azure shows no more. */
static void put_case(FILE *out, const char *label, const struct result *result)
{
    fputs("<testcase classname=\"gdrcheck.", out);
    put_labelled(out, label, '.', result->suite);
    fputs(" name=\"", out);
    put_labelled(out, label, '/', result->id + strlen(result->suite) + 1);
    put_time(out, result->seconds);
    if (result->status == STATUS_PASS) {
        fputs("/>\n", out);
        return;
    }
    fputc('>', out);
    put_reason(out, result);
    fputs("</testcase>\n", out);
}

static void put_suite(FILE *out, const struct node_report *node, size_t number,
                      const struct result *first, size_t count)
{
    const struct run *run = node->run;
    struct tally sum = tally(first, count);
    char timestamp[32];
    struct tm utc;
    strftime(timestamp, sizeof timestamp, "%Y-%m-%dT%H:%M:%S", gmtime_r(&run->started, &utc));

    fputs("<testsuite name=\"", out);
    put_labelled(out, node->label, '/', first->suite);
    fprintf(out, " package=\"gdrcheck\" id=\"%zu\" timestamp=\"%s\"", number, timestamp);
    put_attribute(out, "hostname", run->node);
    fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\"", sum.total,
            sum.of[STATUS_FAIL], sum.of[STATUS_ERROR], sum.of[STATUS_SKIP] + sum.of[STATUS_XFAIL]);
    put_time(out, sum.seconds);
    fputs(">\n", out);
    fputs("<properties>\n", out);
    put_properties(out, node);
    put_measurements(out, first, count, put_property);
    fputs("</properties>\n", out);
    for (size_t i = 0; i < count; i++)
        put_case(out, node->label, first + i);
    /* Most readers drop properties, and show this log. */
    fputs("<system-out>", out);
    put_measurements(out, first, count, put_log_line);
    fputs("</system-out><system-err/>\n</testsuite>\n", out);
}

struct junit junit_begin(FILE *out)
{
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n", out);
    return (struct junit){out, 0};
}

void junit_add(struct junit *junit, const struct node_report *node)
{
    for (size_t at = 0, length; at < node->run->results.count; at += length) {
        const struct result *first = &node->run->results.items[at];
        length = suite_length(node->run, first);
        put_suite(junit->out, node, junit->suites++, first, length);
    }
}

void junit_end(const struct junit *junit)
{
    fputs("</testsuites>\n", junit->out);
}

void write_junit(FILE *out, const struct run *run)
{
    struct node_report node = {NULL, run, inventory.properties.items, inventory.properties.count};
    struct junit junit = junit_begin(out);
    junit_add(&junit, &node);
    junit_end(&junit);
}
