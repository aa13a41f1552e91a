#include "tools/gdrcheck/merge/page/parts.h"

#define REPEAT "To repeat it on the node, give gdrcheck the result's id and the node's --seed."
#define DRIVER_LOG "Read the node's kernel log for the GPU's or the NIC's driver. "

/* The first that matches is shown. A row without a suite is for any. */
static const struct {
    const char *cause, *suite, *text;
} remedies[] = {
    {"no-answer", NULL, "Check that the node is up and runs jobs, then run gdrcheck there again."},
    {"empty", NULL, "Run gdrcheck on the node again: this file proves nothing."},
    {"incomplete", NULL, "Run gdrcheck on the node again, and let it finish."},
    {CAUSE_CANCELLED, NULL, "Run again with a longer --deadline or job time limit."},
    {CAUSE_REQUIRED, NULL,
     "The node lacks what --require names. Run gdrcheck doctor there to see what is missing."},
    {CAUSE_UNKILLABLE, NULL, "A process is stuck in a driver. Drain the node and reboot it."},
    {CAUSE_TIMEOUT, NULL, DRIVER_LOG "If the node was only busy, raise --timeout."},
    {CAUSE_CRASH, NULL, DRIVER_LOG REPEAT},
    {CAUSE_EXIT, NULL, "A library ended the process; its output may say why. " REPEAT},
    {CAUSE_BROKEN, NULL, "Repair the installation or the device that the message names."},
    {CAUSE_CHECK, "node", "The message ends with the fix. gdrcheck doctor shows all the evidence."},
    {CAUSE_WARNING, "node",
     "The message ends with the fix. --strict makes a warning fail the node."},
    {CAUSE_CHECK, "gdr",
     "Keep GPU-direct jobs off this GPU and NIC. Run gdrcheck doctor on the node: it checks the "
     "routes, ACS, the IOMMU and the BAR, and gives each fix."},
    {CAUSE_CHECK, "verbs",
     "The NIC fails on host memory, so no GPU is at fault. Check its port, firmware and driver."},
    {CAUSE_CHECK, "perf", "Run gdrcheck doctor on the node: it checks PCIe links and ACS."},
    {CAUSE_CHECK, NULL,
     "Compare the node's driver and runtime with those of one that passes. A defect that the site "
     "accepts can go in an --expect file. " REPEAT},
};

const char *remedy_for(const struct result *result)
{
    for (size_t i = 0; i < COUNT(remedies); i++)
        if (same(remedies[i].cause, result->cause) &&
            (!remedies[i].suite || same(remedies[i].suite, result->suite)))
            return remedies[i].text;
    return NULL;
}
