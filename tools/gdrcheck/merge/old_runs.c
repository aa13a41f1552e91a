#include "tools/gdrcheck/merge/old_runs.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "fixtures/gdr/verdict.h"
#include "framework/registry.h"
#include "tools/gdrcheck/merge/devices.h"

static void add_named(struct reader *reader, const struct saved_run *saved,
                      struct device_list *list, const char *name)
{
    if (name && !find_device(list, name))
        add_device(reader, list,
                   (struct saved_device){.name = name, .pci = saved_property(saved, name, "pci")});
}

/* Such as rocm0. Other things than GPUs may have a name or an architecture. */
static bool is_gpu_name(const char *name)
{
    return strpbrk(name, "0123456789") &&
           (starts_with(name, "rocm") || starts_with(name, "cuda") || starts_with(name, "mlu"));
}

static void infer_devices(struct reader *reader, struct saved_run *saved)
{
    FOR_EACH(result, saved->run.results) {
        add_named(reader, saved, &saved->gpus, cell_value(&result->cell, "gpu"));
        add_named(reader, saved, &saved->nics, cell_value(&result->cell, "nic"));
    }
    /* A device that no case used still has properties under its name. */
    FOR_EACH(property, saved->properties) {
        const char *dot = strrchr(property->key, '.');
        bool of_gpu = has_name(ALL(".name", ".architecture"), dot);
        if (!of_gpu && !same(dot, ".firmware"))
            continue;
        const char *name = texts_take(
            reader->texts, format_text("%.*s", (int)(dot - property->key), property->key));
        if (of_gpu && is_gpu_name(name))
            add_named(reader, saved, &saved->gpus, name);
        else if (!of_gpu && !find_device(&saved->gpus, name))
            add_named(reader, saved, &saved->nics, name);
    }
    sort_devices(saved);
}

/* What the gdr suite says about one GPU and one NIC. */
struct evidence {
    const struct result *route;   /* gdr.route */
    const struct result *failure; /* a transfer that went wrong, even if that was expected */
    const char *obstacle;         /* the cause that kept the pair from a verified transfer */
    bool tried, proven;
    bool paired; /* it got the cases of each route, as only the nearest do without --pairs all */
};

/* What the run says as a whole. */
struct hints {
    bool met_requirement;  /* --require judged the nearest NICs, and passed */
    bool nearest_ports_up; /* node.nic_port passed */
    bool all_paired;       /* as under --pairs all, so being paired does not mean being near */
};

static void add_evidence(struct evidence *pair, const struct result *result)
{
    bool is_transfer = has_name(ALL("write", "read", "send"), result->name);
    pair->tried = true;
    pair->proven |= proves_transfer(result, NULL);
    pair->paired |= is_transfer;
    if (same(result->name, "route"))
        pair->route = result;
    /* Wrong bytes count with any NIC. Only the message of gdr.route tells them from no route. */
    bool wrong_bytes =
        pair->route == result && result->message && strstr(result->message, "wrong bytes from");
    if ((is_transfer || wrong_bytes) && went_wrong(result))
        pair->failure = result;
    if ((pair->route == result && went_wrong(result)) ||
        has_name(ALL("port-down", "no-rc", "no-gid", "control-failed", "placement-unknown"),
                 result->cause))
        pair->obstacle = result->cause ? result->cause : "failed";
}

static struct hints gather(const struct saved_run *saved, struct evidence *pairs)
{
    struct hints hints = {.all_paired = true};
    FOR_EACH(result, saved->run.results) {
        bool passed = result->status == STATUS_PASS;
        hints.met_requirement |= passed && same(result->suite, SUITE_REQUIRE) &&
                                 has_name(ALL("gdr", "dmabuf", "peermem"), result->name);
        hints.nearest_ports_up |= passed && same(result->id, "node.nic_port");
        size_t place;
        if (same(result->suite, "gdr") && find_pair(saved, cell_value(&result->cell, "gpu"),
                                                    cell_value(&result->cell, "nic"), &place))
            add_evidence(&pairs[place], result);
    }
    for (size_t i = 0; i < saved->gpus.count * saved->nics.count; i++)
        hints.all_paired &= pairs[i].paired || !pairs[i].tried;
    return hints;
}

/* Buses are numbered along the tree, so devices under one switch have close numbers. */
static long bus_distance(const struct saved_device *a, const struct saved_device *b)
{
    const char *colon = strchr(a->pci, ':');
    size_t domain = colon ? (size_t)(colon + 1 - a->pci) : 0;
    if (!domain || strncmp(a->pci, b->pci, domain) != 0)
        return LONG_MAX;
    return labs((long)(uint8_t)strtoul(a->pci + domain, NULL, 16) -
                (long)(uint8_t)strtoul(b->pci + domain, NULL, 16));
}

/* Whether the GPU can do without a NIC that has an obstacle. */
static bool is_spare(const struct hints *hints, const char *obstacle,
                     const struct saved_device *gpu, const struct saved_device *nic,
                     long nearest_proven)
{
    if (hints->met_requirement || !hints->all_paired)
        return hints->met_requirement;
    if (!*nic->pci || (hints->nearest_ports_up && same(obstacle, "port-down")))
        return true;
    return nearest_proven < LONG_MAX && nearest_proven <= bus_distance(gpu, nic);
}

/* As with --require, a management NIC cannot stand in for a fabric that is broken or down. */
static struct saved_verdict infer_verdict(struct texts *texts, const struct saved_run *saved,
                                          const struct hints *hints, const struct saved_device *gpu,
                                          const struct evidence *pairs)
{
    const struct saved_device *nics = saved->nics.items;
    bool any_paired = false;
    long nearest_proven = LONG_MAX;
    for (size_t i = 0; i < saved->nics.count; i++) {
        any_paired |= pairs[i].paired;
        if (pairs[i].proven && bus_distance(gpu, &nics[i]) < nearest_proven)
            nearest_proven = bus_distance(gpu, &nics[i]);
        if (pairs[i].failure)
            return (struct saved_verdict){
                gpu->name, "failed", nics[i].name,
                texts_take(texts, format_text("%s failed", pairs[i].failure->id))};
    }
    struct saved_verdict verdict = {gpu->name, "unknown", NULL, "the run verified no transfer"};
    for (size_t i = 0; i < saved->nics.count; i++) {
        if (any_paired && !pairs[i].paired && !hints->met_requirement)
            continue;
        if (pairs[i].proven)
            verdict = (struct saved_verdict){gpu->name, PROVEN, nics[i].name, NULL};
        else if (pairs[i].obstacle &&
                 !is_spare(hints, pairs[i].obstacle, gpu, &nics[i], nearest_proven))
            return (struct saved_verdict){
                gpu->name, "unknown", nics[i].name,
                texts_take(texts, format_text("the run verified no transfer with %s (%s)",
                                              nics[i].name, pairs[i].obstacle))};
    }
    return verdict;
}

static const char *working_routes(struct texts *texts, const struct result *route)
{
    char *routes = NULL;
    if (route)
        FOR_EACH(observation, route->observed)
            if (same(observation->value, "works"))
                append_item(&routes, ", ", observation->key);
    return texts_take(texts, routes);
}

void infer_verdicts(struct reader *reader, struct saved_run *saved)
{
    saved->inferred = true;
    infer_devices(reader, saved);
    struct evidence *pairs = allocate(saved->gpus.count * saved->nics.count * sizeof *pairs);
    struct hints hints = gather(saved, pairs);
    const struct evidence *pair = pairs;
    FOR_EACH(gpu, saved->gpus) {
        PUSH(saved->verdicts, infer_verdict(reader->texts, saved, &hints, gpu, pair));
        for (size_t i = 0; i < saved->nics.count; i++, pair++)
            if (pair->proven && !pair->failure)
                PUSH(saved->pairs,
                     (struct saved_pair){gpu->name, saved->nics.items[i].name, PROVEN,
                                         working_routes(reader->texts, pair->route), false});
    }
    free(pairs);
}
