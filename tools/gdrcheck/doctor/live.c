#include "tools/gdrcheck/doctor/live.h"

#include "fixtures/diagnosis/findings.h"
#include "framework/inventory.h"
#include "framework/plan.h"
#include "framework/registry.h"
#include "framework/supervisor/stop.h"
#include "framework/supervisor/strays.h"

struct wishes {
    const struct node *node;
    const struct options *options;
};

/* A GPU runtime is started only if there is something to ask it. */
static bool is_wanted(const char *class, void *context)
{
    const struct wishes *wishes = context;
    const struct options *options = wishes->options;
    if (same(class, "nic"))
        return !same(options->nics, "none");
    if (same(class, "gpu") && same(options->gpus, "none"))
        return false;
    return (same(class, "gpu") && !node_lack(wishes->node)) ||
           requirements_use_class(&options->requirements, class);
}

static void take_result(struct node *node, const struct result *result)
{
    struct node_gpu *gpu = node_gpu_named(node, cell_value(&result->cell, "gpu"));
    struct node_nic *nic = node_nic_named(node, cell_value(&result->cell, "nic"));
    if (gpu && nic) {
        pair_take_trial(node_pair(node, gpu, nic), result);
    } else if (result->status >= STATUS_FAIL && !same(result->cause, CAUSE_CANCELLED)) {
        /* A probe, or the transfer from host to host that comes first. */
        const char *id = kept_text("%s", result->id);
        add_finding(node, ROUTE_FAILED, (struct subject){.name = id, .nic = nic},
                    "see the details with `gdrcheck gdr`", "%s%s%s", nic ? id : "", nic ? ": " : "",
                    result->message);
    } else if (result->spec && result->status == STATUS_SKIP && same(result->name, "route")) {
        /* A class of devices is missing, which says why the pairs were not tried. */
        FOR_EACH(pair, node->pairs)
            if (pair->trial == NOT_TRIED)
                pair->trial_message = kept_text("%s", result->message);
    }
}

void examine_live(struct node *node, struct run *run, struct options *options)
{
    struct console console = console_open(false);
    exit_on(stop_watch(0));
    strays_adopt();
    discover(run, &options->settings, &console, is_wanted, &(struct wishes){node, options});
    console_clear_progress(&console);
    node_take_inventory(node);
    exit_on(node_select(node, options->gpus, options->nics));

    if (!node_lack(node) && !stop_reason()) {
        PUSH(options->selection.wanted, (struct wanted){.pattern = "gdr.route"});
        plan_cases(run, &options->selection);
        run_cases(run, &options->settings, &console);
        console_clear_progress(&console);
    }
    stop_unwatch();
    run->complete &= !stop_reason();
    node->live = !node_lack(node);
    FOR_EACH(result, run->results)
        take_result(node, result);
}

static enum truth route_of(const struct node_pair *pair, enum requirement which)
{
    struct route_truths routes = pair->routes;
    if (which != REQUIRE_GDR)
        return which == REQUIRE_DMABUF ? routes.dmabuf : routes.peermem;
    return routes.dmabuf == NO && routes.peermem == NO ? NO : MAYBE;
}

/* A distant management NIC must not answer for the NICs that the GPU is meant to use. */
static const char *why_no_route(const struct node *node, const struct node_gpu *gpu,
                                enum requirement which)
{
    const struct node_nic *missed = nic_missed_by(node, gpu);
    if (missed)
        return kept_text("%s depends on %s, whose port is %s", gpu->address, missed->name,
                         missed->state);
    const struct dormant *adapter = adapter_missed_by(node, gpu);
    if (adapter)
        return kept_text("%s depends on %s, but %s", gpu->address, adapter->address,
                         adapter->words);
    FOR_EACH(nic, node->nics) {
        const struct node_pair *pair = node_pair(node, gpu, nic);
        if (!pair->essential || nic_is_down(nic))
            continue;
        if (nic->has_verbs == NO)
            return kept_text("%s depends on %s, which has no uverbs node", gpu->address, nic->name);
        if (route_of(pair, which) == NO)
            return kept_text("%s has no such route to %s", gpu->address, nic->name);
    }
    return NULL;
}

/* Files can rule a transfer out, but never verify one. */
static void judge_by_files(struct node *node, enum requirement which)
{
    struct subject subject = {.name = requirement_name(which)};
    bool is_route = which == REQUIRE_GDR || which == REQUIRE_DMABUF || which == REQUIRE_PEERMEM;
    const char *problem = NULL;
    if (is_route ? node_lack(node) != NULL : which == REQUIRE_MANAGED && !node->gpus.count)
        problem = kept_text("this node has %s", node_lack(node));
    FOR_EACH(gpu, node->gpus)
        if (is_route && !problem)
            problem = why_no_route(node, gpu, which);
    if (problem)
        add_finding(node, REQUIREMENT_UNMET, subject, NULL, "%s", problem);
    else
        add_finding(node, REQUIREMENT_UNPROVEN, subject, "run doctor on the node, without --brief",
                    "the files do not rule it out");
}

void judge_requirements(struct node *node, struct run *run, const struct requirements *required)
{
    struct run from_files = {.complete = true};
    struct requirements counted = *required;
    if (!run) {
        run = &from_files;
        node_fill_inventory(node);
        /* A GPU that its driver does not offer has no name but its address, and does not count. */
        FOR_EACH(device, inventory.devices)
            device->selected = !same(device->name, device->pci);
        for (enum requirement which = 0; which < REQUIREMENT_COUNT; which++)
            if (which != REQUIRE_GPU && which != REQUIRE_NIC && counted.count_of[which]) {
                counted.count_of[which] = 0;
                judge_by_files(node, which);
            }
    }

    requirements_judge(&counted, run);
    FOR_EACH(result, run->results) {
        if (!same(result->suite, SUITE_REQUIRE))
            continue;
        enum condition condition = result->status == STATUS_PASS   ? REQUIREMENT_MET
                                   : result->status == STATUS_FAIL ? REQUIREMENT_UNMET
                                                                   : REQUIREMENT_UNPROVEN;
        add_finding(node, condition, (struct subject){.name = result->name}, NULL, "%s",
                    result->message ? result->message : "it is met");
    }
    run_free(&from_files);
}
