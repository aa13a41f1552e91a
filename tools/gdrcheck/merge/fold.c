#include "tools/gdrcheck/merge/fold.h"

#include <stdlib.h>

#include "tools/gdrcheck/merge/host_list.h"
#include "tools/gdrcheck/merge/words.h"
#include "tools/gdrcheck/options.h"

enum { MOST_MESSAGES = 10 };

/* The results that become one test case. */
struct fold {
    struct result first;
    size_t count;
    double seconds;
    struct member_list members;
    const char *messages[MOST_MESSAGES + 1]; /* the last shows that there are more */
    char *examples;                          /* a line for each of those */
    bool written;
};

struct folds {
    struct fold *items;
    size_t count;
    struct texts keys; /* their numbers are those of the items */
};

static void add_example(struct fold *fold, const struct member *member, const struct result *result)
{
    size_t at = 0;
    while (at <= MOST_MESSAGES && fold->messages[at] && fold->messages[at] != result->message)
        at++;
    if (at > MOST_MESSAGES || fold->messages[at])
        return;
    fold->messages[at] = result->message;
    if (at < MOST_MESSAGES)
        append_text(&fold->examples, "%s/%s: %s\n", member->label, result->id, result->message);
    else
        append_text(&fold->examples, "Further messages are left out.\n");
}

static void add_result(struct folds *folds, const struct member *member,
                       const struct result *result)
{
    const char *const key[] = {result->suite, result->name, status_name(result->status),
                               result->cause};
    size_t number = text_number(texts_keep_bytes(&folds->keys, key, sizeof key));
    if (number > folds->count)
        PUSH(*folds, (struct fold){.first = *result});
    struct fold *fold = &folds->items[number - 1];
    fold->count++;
    fold->seconds += result->seconds;
    if (!fold->members.count || fold->members.items[fold->members.count - 1] != member)
        PUSH(fold->members, member);
    if (result->status != STATUS_PASS && result->message)
        add_example(fold, member, result);
}

/* Such as gdr.write[pass] or node.pcie_acs[skip,warning]. */
static struct result *add_case(struct run *run, struct fold *fold)
{
    const struct result *first = &fold->first;
    struct cell cell = {first->cause ? 2 : 1,
                        {{"status", status_name(first->status)}, {"cause", first->cause}}};
    struct result *result = run_add(run, first->suite, first->name, &cell);
    char *hosts = host_list(&fold->members);
    result_settle(result, first->status, first->cause, NULL);
    result->message = format_text("%zu result%s on %s", fold->count, plural(fold->count), hosts);
    free(hosts);
    result->spec = first->spec;
    result->seconds = fold->seconds;
    result->output = fold->examples;
    return result;
}

/* A test case that passed can hold no text, so the suite's properties have the counts. */
static void add_suite(struct junit *junit, struct run run, struct folds *folds, const char *suite)
{
    struct texts counts = {0};
    ARRAY(struct property) properties = {0};
    FOR_EACH(fold, *folds) {
        if (fold->first.suite != suite)
            continue;
        struct result *result = add_case(&run, fold);
        PUSH(properties, (struct property){result->id, texts_keep(&counts, result->message)});
        if (fold->messages[0])
            append_text(&result->message, ": %s", fold->messages[0]);
        fold->written = true;
    }
    junit_add(junit, &(struct node_report){run.simulation ? "(simulated)" : NULL, &run,
                                           properties.items, properties.count});
    free(properties.items);
    texts_free(&counts);
    run_free(&run);
}

static void add_runs(struct junit *junit, const struct cluster *cluster, bool simulated)
{
    struct run all = {.version = VERSION, .node = "all", .complete = true};
    struct folds folds = {0};
    FOR_EACH(member, cluster->members) {
        const struct run *run = &member->saved.run;
        if ((run->simulation != NULL) != simulated)
            continue;
        all.simulation = run->simulation;
        all.complete &= run->complete;
        all.started = run->started > all.started ? run->started : all.started;
        for (EACH_RESULT(result, member->results))
            if (!is_failure(result))
                add_result(&folds, member, result);
    }
    FOR_EACH(fold, folds)
        if (!fold->written)
            add_suite(junit, all, &folds, fold->first.suite);
    FOR_EACH(fold, folds)
        free(fold->members.items);
    free(folds.items);
    texts_free(&folds.keys);
}

void add_folded_results(struct junit *junit, const struct cluster *cluster)
{
    add_runs(junit, cluster, false);
    add_runs(junit, cluster, true);
}
