/* The static findings of doctor, one case for each id. */
#include "fixtures/diagnosis/rules.h"
#include "fixtures/gdr/pairs.h"
#include "fixtures/gdr/route.h"
#include "fixtures/settings.h"
#include "framework/fixture.h"
#include "framework/inventory.h"

SUITE(node, .order = 8);

static _Noreturn void skip_for_lack(const struct node *node)
{
    skip(node->gpus.count ? "no-nic" : "no-gpu", "this node has %s", node_lack(node));
}

static struct diagnosis diagnosis_for(const char *id)
{
    /* Elsewhere too a missing permission is a skip, and --require makes it a failure. */
    FOR_EACH_NAME(class, ALL("gpu", "nic")) {
        const struct reason *absence = inventory_absence(*class);
        if (absence && same(absence->cause, "no-permission"))
            skip(absence->cause, "%s", absence->message);
    }
    struct diagnosis diagnosis = {.node = this_node(),
                                  .dmabuf_required = fixture_settings.dmabuf_required};
    if (!node_is_for_gdr(diagnosis.node))
        skip_for_lack(diagnosis.node);
    /* Files can say that peer memory is impossible where it works, so a registration decides. */
    bool needs_peermem = same(id, "kernel.dmabuf") && node_kernel()->verdict.capable == NO;
    diagnosis.verdicts =
        needs_peermem ? judge_by_registering(HERE) : judge_node(diagnosis.node, NULL, NULL);
    diagnose(&diagnosis);
    free_later(HERE, diagnosis.findings.items);
    return diagnosis;
}

/* Only ok passes. A warning or an unknown is a skip that says so, unless --strict is given. */
static void check_findings(const char *id)
{
    struct diagnosis diagnosis = diagnosis_for(id);
    const struct node *node = diagnosis.node;
    const struct finding *worst = NULL;
    size_t others = 0;
    FOR_EACH(finding, diagnosis.findings) {
        if (!same(finding->id, id) || (worst && finding->severity < worst->severity))
            continue;
        others = worst && finding->severity == worst->severity ? others + 1 : 0;
        worst = others ? worst : finding;
    }
    if (!worst && node_lack(node))
        skip_for_lack(node);
    if (!worst && !node->gpus.items[0].vendor->module)
        skip("unsupported", "doctor has no rule for the files of %s", node->gpus.items[0].name);
    if (!worst)
        broken_at(HERE, "no rule gave a finding %s", id);

    enum severity severity = worst->severity;
    const char *words = scratch_text(HERE, "%s%s: %s%s%s", worst->subject,
                                     others ? scratch_text(HERE, " and %zu more", others) : "",
                                     worst->evidence, *worst->remedy ? "; " : "", worst->remedy);
    observe_text("finding", severity_name(severity));
    if (!fixture_settings.strict && (severity == SEVERITY_WARN || severity == SEVERITY_UNKNOWN))
        skip(severity == SEVERITY_WARN ? "warning" : "unknown", "%s", words);
    CHECK_THAT(severity == SEVERITY_OK, "%s", words);
}

#define FINDING(name, id, claim_)                                                                  \
    CASE(node, name, .claim = (claim_), .surveys = ALL("gpu", "nic"))                              \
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
