#include "tools/gdrcheck/doctor/live.h"

#include "fixtures/diagnosis/libraries.h"
#include "fixtures/gdr/pairs.h"
#include "fixtures/node/files.h"
#include "fixtures/node/rdma.h"
#include "fixtures/node/rosters.h"
#include "framework/inventory.h"
#include "framework/plan.h"
#include "framework/supervisor/stop.h"
#include "framework/supervisor/strays.h"

static bool lists_any(const char *folder)
{
    struct listing listing = node_list("%s", folder);
    bool any = listing.names.count;
    listing_free(&listing);
    return any;
}

/* A GPU runtime is started only if there is a NIC, and the predictions are about AMD's GPUs. */
static bool is_wanted(const char *class, void *context)
{
    const struct options *options = context;
    if (same(class, "nic"))
        return !same(options->nics, "none");
    if (same(class, "gpu") && same(options->gpus, "none"))
        return false;
    return (same(class, "gpu") && lists_any(RDMA_DEVICES)) ||
           (is_library_class(class) && lists_any(KFD_NODES)) ||
           requirements_use_class(&options->requirements, class);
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
        mark_counters(node);
        plan_cases(run, &options->selection);
        run_cases(run, &options->settings, &console);
        console_clear_progress(&console);
    }
    stop_unwatch();
    run->complete &= !stop_reason();
    return node;
}
