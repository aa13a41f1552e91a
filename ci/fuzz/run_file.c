/* The saved runs that compare and report read. */
#include <stdlib.h>
#include <string.h>

#include "ci/fuzz/support/fuzz.h"
#include "framework/report/by_node.h"
#include "tools/gdrcheck/merge/saved_run.h"

static void as_junit(FILE *out, const struct node_report *node)
{
    struct junit junit = junit_begin(out);
    junit_add(&junit, node);
    junit_end(&junit);
}

static void as_tap(FILE *out, const struct node_report *node)
{
    struct tap tap = tap_begin(out, node->run->results.count);
    tap_add(&tap, node);
}

/* How often `mark` is in the report. No text of the run may add to that. */
static size_t count_in_report(void (*write)(FILE *, const struct node_report *),
                              const struct saved_run *saved, const char *mark)
{
    struct node_report node = {saved->run.node, &saved->run, saved->properties.items,
                               saved->properties.count};
    char *text = NULL;
    size_t size, count = 0;
    FILE *out = open_memstream(&text, &size);
    write(out, &node);
    fclose(out);
    HOLDS(strlen(text) == size && !strpbrk(text, "\033\r"));
    for (const char *at = text; (at = strstr(at, mark)); at++)
        count++;
    free(text);
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct texts texts = {0};
    struct saved_run saved;
    char *problem = saved_run_parse(&saved, &texts, (const char *)data, size);
    if (!problem) {
        struct tally sum = tally(saved.run.results.items, saved.run.results.count);
        HOLDS(sum.total && (saved.run.complete || sum.of[STATUS_ERROR]));
        HOLDS(count_in_report(as_junit, &saved, "<testcase ") == sum.total);
        HOLDS(count_in_report(as_tap, &saved, "\nok ") ==
              sum.of[STATUS_PASS] + sum.of[STATUS_SKIP]);
    }
    free(problem);
    saved_run_free(&saved);
    texts_free(&texts);
    return 0;
}
