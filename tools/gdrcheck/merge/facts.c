#include "tools/gdrcheck/merge/facts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/gdrcheck/merge/nic_aliases.h"

/* NULL for none, and "present" for a value that is rightly different on each node. */
static const char *comparable_value(struct texts *texts, const struct property *property)
{
    const char *ending = strrchr(property->key, '.');
    /* Devices that a container withholds are never judged, and counters move with any traffic. */
    if (same(ending, ".withheld") || same(ending, ".counters_moved"))
        return NULL;
    /* These hold addresses, indexes and names of devices. */
    if (has_name(ALL(".pci", ".runtime_pci", ".device", ".hsa_index", ".gid_index", ".absent",
                     ".unlisted"),
                 ending))
        return texts_keep(texts, "present");
    return property->value;
}

int fact_order(const struct fact *a, const struct fact *b)
{
    int order = order_by_address(a->name, b->name);
    if (!order)
        order = (int)a->kind - (int)b->kind;
    return order ? order : order_by_address(a->key, b->key);
}

static int by_fact_order(const void *left, const void *right)
{
    return fact_order(left, right);
}

bool same_answer(const struct fact *a, const struct fact *b)
{
    return a->value == b->value && a->cause == b->cause;
}

static void add_fact(struct facts *facts, struct fact fact)
{
    fact.position = (unsigned)facts->count;
    PUSH(*facts, fact);
    /* A sum, so that the order of results does not matter. */
    facts->digest += ((uintptr_t)fact.name + (uintptr_t)fact.key) *
                     ((uintptr_t)fact.value + (uintptr_t)fact.cause);
}

static void add_run_fact(struct facts *facts, struct texts *texts, const char *name,
                         const char *value)
{
    add_fact(facts, (struct fact){FACT_RUN, .name = texts_keep(texts, name), .own_name = name,
                                  .value = texts_keep(texts, value)});
}

static void add_proven_gpu(struct facts *facts, struct texts *texts, const char *name)
{
    add_fact(facts, (struct fact){FACT_PROVEN_GPU, .name = name, .own_name = name,
                                  .value = texts_keep(texts, PROVEN)});
}

struct facts facts_of(const struct member *member)
{
    struct texts *texts = member->results.texts;
    const struct run *run = &member->saved.run;
    struct facts facts = {0};
    add_run_fact(&facts, texts, "complete", run->complete ? "yes" : "no");
    add_run_fact(&facts, texts, "simulated", run->simulation ? "yes" : "no");
    add_run_fact(&facts, texts, "gdrcheck", run->version);
    char proven[64];
    snprintf(proven, sizeof proven, "%zu of %zu", member->proven_gpus,
             member->saved.verdicts.count);
    add_run_fact(&facts, texts, "proven GPUs", proven);

    FOR_EACH(verdict, member->saved.verdicts) {
        if (!same(verdict->verdict, PROVEN))
            continue;
        add_proven_gpu(&facts, texts, verdict->gpu);
        /* Release 0.1.0 took each partition for a GPU. */
        FOR_EACH(partition, member->saved.partitions)
            if (partition->whole == verdict->gpu && partition->name != verdict->gpu)
                add_proven_gpu(&facts, texts, partition->name);
    }
    FOR_EACH(property, member->saved.properties) {
        const char *value = comparable_value(texts, property);
        if (value)
            add_fact(&facts, (struct fact){FACT_PROPERTY, .value = value, .own_name = property->key,
                                           .name = aliased_key(texts, member, property->key)});
    }
    for (EACH_RESULT(result, member->results)) {
        const char *id = aliased_id(texts, member, result);
        add_fact(&facts,
                 (struct fact){FACT_STATUS, .name = id, .own_name = result->id,
                               .status = result->status, .message = result->message,
                               .value = status_name(result->status), .cause = result->cause});
        FOR_EACH(observation, result->observed)
            if (!is_measurement(observation))
                add_fact(&facts,
                         (struct fact){FACT_OBSERVED, .name = id, .own_name = result->id,
                                       .key = observation->key, .value = observation->value});
    }
    qsort(facts.items, facts.count, sizeof *facts.items, by_fact_order);
    return facts;
}

bool facts_agree(const struct facts *a, const struct facts *b)
{
    if (a->digest != b->digest || a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (fact_order(&a->items[i], &b->items[i]) || !same_answer(&a->items[i], &b->items[i]))
            return false;
    return true;
}
