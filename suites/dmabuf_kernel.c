/* The kernel's options for dma-buf. */
#include "fixtures/gdr/pairs.h"
#include "fixtures/gdr/route.h"
#include "fixtures/node/kconfig.h"
#include "fixtures/settings.h"
#include "framework/fixture.h"

CASE(dmabuf, kernel_config,
     .claim = "The running kernel has PCI peer-to-peer DMA and dma-buf move notification.",
     .surveys = ALL("gpu", "nic"))
{
    const struct kernel *kernel = node_kernel();
    const char *missing = kernel->verdict.missing;
    if (kernel->verdict.capable == MAYBE)
        skip("no-kernel-config", "the kernel's options are unknown; tried %s%s", kernel->tried,
             kernel->disagreement
                 ? scratch_text(HERE, "; %s was read, but %s", kernel->source, kernel->disagreement)
                 : "");

    struct config_file by_symbols = {.state[PCI_P2PDMA] = missing ? OPTION_NOT_SET : OPTION_YES};
    const struct config_file *config = kernel->config ? kernel->config : &by_symbols;
    observe_text("source", kernel->source);
    observe_text("pci_p2pdma", option_state_name(config->state[PCI_P2PDMA]));
    observe_text("dmabuf_move_notify", option_state_name(config->state[DMABUF_MOVE_NOTIFY]));
    if (!missing) {
        count_check();
        return;
    }

    const char *lack = scratch_text(HERE, "%s lacks %s", kernel->source, missing);
    if (!kernel_options_matter(this_node()))
        skip("kernel-config", "%s, which no GPU here needs", lack);
    if (fixture_settings.dmabuf_required)
        fail_because(HERE, CAUSE_REQUIRED, "%s, and dmabuf is required", lack);
    struct verdicts verdicts = judge_by_registering(HERE);
    const struct node_device *stranded = gpu_without_peermem(this_node(), &verdicts);
    if (stranded)
        FAIL("%s, and %s has no peer-memory route either", lack, stranded->name);
    skip("kernel-config", "%s", lack);
}
