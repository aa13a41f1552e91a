/* The static findings of doctor, one case for each id. */
#include <stdlib.h>

#include "fixtures/diagnosis/rules.h"
#include "fixtures/gdr/stranded.h"
#include "fixtures/settings.h"
#include "framework/fixture.h"
#include "framework/inventory.h"

SUITE(node, .order = 8);

static _Noreturn void skip_for_lack(const struct node *node)
{
    skip(node->gpus.count ? "no-nic" : "no-gpu", "this node has %s", node_lack(node));
}

static struct node *diagnosed_node(void)
{
    /* Elsewhere too a missing permission is a skip, and --require makes it a failure. */
    FOR_EACH_NAME(class, ALL("gpu", "nic")) {
        const struct reason *absence = inventory_absence(*class);
        if (absence && same(absence->cause, "no-permission"))
            skip(absence->cause, "%s", absence->message);
    }
    struct node *node = node_discover();
    node->dmabuf_required = fixture_settings.dmabuf_required;
    node_take_inventory(node);
    /* The run has already refused a list that matches nothing. */
    free(node_select(node, fixture_settings.gpus, fixture_settings.nics));
    if (!node_is_for_gdr(node))
        skip_for_lack(node);
    node_diagnose(node);
    return node;
}

/* Files can say that peer memory is impossible where it works, so a registration decides. */
static bool is_overruled(const struct node *node, const struct finding *finding)
{
    return finding->summary == ratings[KERNEL_LEAVES_NO_ROUTE].summary && !node->dmabuf_required &&
           !gpu_without_other_route();
}

/* Only ok passes. A warning or an unknown is a skip that says so, unless --strict is given. */
static void check_findings(const char *id)
{
    const struct node *node = diagnosed_node();
    const struct finding *worst = NULL;
    size_t others = 0;
    FOR_EACH(finding, node->findings) {
        if (!same(finding->id, id) || (worst && finding->severity < worst->severity))
            continue;
        others = worst && finding->severity == worst->severity ? others + 1 : 0;
        worst = others ? worst : finding;
    }
    if (!worst && node_lack(node))
        skip_for_lack(node);
    if (!worst)
        broken_at(HERE, "no rule gave a finding %s", id);

    enum severity severity = is_overruled(node, worst) ? SEVERITY_WARN : worst->severity;
    const char *words = scratch_text(HERE, "%s%s: %s%s%s", worst->subject,
                                     others ? scratch_text(HERE, " and %zu more", others) : "",
                                     worst->evidence, *worst->remedy ? "; " : "", worst->remedy);
    observe_text("finding", severity_name(severity));
    if (!fixture_settings.strict && (severity == SEVERITY_WARN || severity == SEVERITY_UNKNOWN))
        skip(severity == SEVERITY_WARN ? "warning" : "unknown", "%s", words);
    CHECK_THAT(severity == SEVERITY_OK, "%s", words);
}

/* Each in a new process, since trying a device node forks, which a warm GPU runtime may not bear.
 */
#define FINDING(name, id, claim_)                                                                  \
    CASE(node, name, .claim = (claim_), .surveys = ALL("gpu", "nic"), .fresh_process = true)       \
    {                                                                                              \
        check_findings(id);                                                                        \
    }                                                                                              \
    _Static_assert(true, "")

FINDING(kernel_dmabuf, "kernel.dmabuf", "The kernel has the dmabuf options, by every source.");
FINDING(peermem, "peermem", "Peer memory has its client, or dmabuf takes its place.");
FINDING(gpu_driver, "gpu.driver", "Every GPU has its driver.");
FINDING(gpu_access, "gpu.access", "The device nodes of every GPU open.");
FINDING(gpu_bar, "gpu.bar",
        "The BAR covers an AMD GPU's memory, and NVIDIA's window is over 256 MiB.");
FINDING(nic_provider, "nic.provider", "libibverbs lists every NIC whose device node opens.");
FINDING(nic_port, "nic.port", "The ports nearest to the GPUs are active.");
FINDING(pcie_acs, "pcie.acs", "No bridge redirects traffic between a GPU and its NICs.");
FINDING(pcie_link, "pcie.link", "Every link above a GPU or NIC is trained to its capability.");
FINDING(iommu, "iommu", "No IOMMU translates the DMA of a GPU or NIC.");
FINDING(limits_memlock, "limits.memlock", "This process may lock enough memory.");
FINDING(limits_nofile, "limits.nofile", "This process may open enough files.");
FINDING(numa_balancing, "numa_balancing", "Automatic NUMA balancing is off.");
