#include "tools/gdrcheck/doctor/live.h"

#include "fixtures/gdr/pairs.h"
#include "fixtures/node/files.h"
#include "fixtures/node/rdma.h"
#include "framework/inventory.h"
#include "framework/plan.h"
#include "framework/supervisor/stop.h"
#include "framework/supervisor/strays.h"

/* A GPU runtime is started only if there is something to ask it. */
static bool is_wanted(const char *class, void *context)
{
    const struct options *options = context;
    if (same(class, "nic"))
        return !same(options->nics, "none");
    if (same(class, "gpu") && same(options->gpus, "none"))
        return false;
    struct listing nics = node_list(RDMA_DEVICES);
    bool any_nic = nics.names.count;
    listing_free(&nics);
    return (same(class, "gpu") && any_nic) || requirements_use_class(&options->requirements, class);
}

const struct node *examine_live(struct run *run, struct options *options)
{
    struct console console = console_open(false);
    exit_on(stop_watch(0));
    strays_adopt();
    discover(run, &options->settings, &console, is_wanted, options);
    console_clear_progress(&console);
    /* The model says which names match nothing, since it knows the broken devices too. */
    if (options->gpus)
        kept(inventory_select("gpu", options->gpus));
    if (options->nics)
        kept(inventory_select("nic", options->nics));
    const struct node *node = examine_node(options->gpus, options->nics);
    refuse_missing_devices(options, node->missing_gpu, node->missing_nic);

    if (!node_lack(node) && !stop_reason()) {
        PUSH(options->selection.wanted, (struct wanted){.pattern = "gdr.route"});
        plan_cases(run, &options->selection);
        run_cases(run, &options->settings, &console);
        console_clear_progress(&console);
    }
    stop_unwatch();
    run->complete &= !stop_reason();
    return node;
}
