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
    if (!node_is_for_gdr(diagnosis.node) && !same(id, "container"))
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
static void check_findings(const char *id, const char *applies_to)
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
    if (!worst && applies_to)
        skip("unsupported", "%s applies only to %s", id, applies_to);
    if (!worst)
        broken_at(HERE, "no rule gave a finding %s", id);

    enum severity severity = worst->severity;
    const char *words = scratch_text(HERE, "%s%s: %s%s%s", worst->subject,
                                     others ? scratch_text(HERE, " and %zu more", others) : "",
                                     worst->evidence, *worst->remedy ? "; " : "", worst->remedy);
    observe_text("finding", severity_name(severity));
    if (!fixture_settings.strict && (severity == SEVERITY_WARN || severity == SEVERITY_UNKNOWN))
        skip(severity == SEVERITY_WARN ? CAUSE_WARNING : "unknown", "%s", words);
    CHECK_THAT(severity == SEVERITY_OK, "%s", words);
}

/* For an id of which some nodes have no finding. */
#define FINDING_FOR(applies_to, name, id, claim_)                                                  \
    CASE(node, name, .claim = (claim_), .surveys = ALL("gpu", "nic"))                              \
    {                                                                                              \
        check_findings(id, applies_to);                                                            \
    }                                                                                              \
    _Static_assert(true, "")
#define FINDING(name, id, claim_) FINDING_FOR(NULL, name, id, claim_)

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

#define ROCE "an active RoCE port that a GPU depends on"
#define PORT_WITH(what) "an active port that a GPU depends on, and that shows " what

FINDING_FOR(PORT_WITH("its rate"), nic_rate, "nic.rate",
            "No GPU's port is slower than others of its model.");
FINDING_FOR(PORT_WITH("its MTU"), nic_mtu, "nic.mtu",
            "Each GPU's port has an MTU of 4096, or on InfiniBand that of the others.");
FINDING_FOR(ROCE, nic_gid, "nic.gid",
            "Libraries get a routable GID, at the same index on each RoCE port.");
FINDING_FOR(ROCE ", with a routable GID", nic_route, "nic.route",
            "Each RoCE port has a route beyond its link, and answers ARP only for itself.");
FINDING_FOR(ROCE, nic_qos, "nic.qos",
            "Where a traffic class is forced, every port has one and no variable differs.");
FINDING_FOR(PORT_WITH("counters"), nic_errors, "nic.errors",
            "No GPU's port is recovering from errors, or has flapped during the run.");
FINDING_FOR(PORT_WITH("its firmware"), nic_features, "nic.features",
            "Cards of the same board have the same firmware.");
FINDING_FOR("a GPU whose nearest NIC is active and has a place in the PCI tree", pcie_distance,
            "pcie.distance", "Each GPU's NIC is near enough for the kernel, RCCL and NCCL.");
FINDING_FOR("devices with AER counters", pcie_errors, "pcie.errors",
            "No GPU, NIC or bridge above them has logged a fatal PCIe error.");
FINDING_FOR("a fabric that uses verbs", container, "container",
            "No container or cgroup withholds a GPU's nearest NIC.");
FINDING_FOR("a known environment", environment, "environment",
            "No variable turns RDMA off, or names a NIC or GID that is not here.");
