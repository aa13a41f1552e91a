#include "tools/gdrcheck/require.h"

#include <stdlib.h>
#include <string.h>

#include "fixtures/gdr/pairs.h"
#include "fixtures/node/rdma.h"
#include "framework/fixture.h"
#include "framework/inventory.h"
#include "framework/registry.h"
#include "framework/runner.h"
#include "tools/gdrcheck/values.h"

enum { MOST_DEVICES = 4096, MOST_GBIT = 100000 };

static const char *const names[REQUIREMENT_COUNT + 1] = {
    [REQUIRE_GPU] = "gpu", [REQUIRE_NIC] = "nic",       [REQUIRE_MANAGED] = "managed",
    [REQUIRE_GDR] = "gdr", [REQUIRE_DMABUF] = "dmabuf", [REQUIRE_PEERMEM] = "peermem",
    [REQUIRE_UCM] = "ucm", [REQUIRE_RATE] = "rate",     [REQUIRE_MTU] = "mtu",
};

const char *requirement_name(enum requirement which)
{
    return names[which];
}

static bool is_of_ports(enum requirement which)
{
    return which == REQUIRE_RATE || which == REQUIRE_MTU;
}

static char *parse_wanted(enum requirement which, const char *text, unsigned *amount)
{
    if (!text)
        return is_of_ports(which) ? copy_text("rate and mtu need a value, as in rate=400,mtu=4096")
                                  : NULL;
    if (which == REQUIRE_GPU || which == REQUIRE_NIC)
        return parse_number(text, 1, MOST_DEVICES, amount);
    if (!is_of_ports(which))
        return format_text("%s takes no count", names[which]);
    char *problem = parse_number(text, 1, which == REQUIRE_MTU ? LARGEST_MTU : MOST_GBIT, amount);
    if (problem && which == REQUIRE_MTU)
        append_text(&problem, "; mtu is that of RDMA, and an interface with 9000 gives 4096");
    return problem;
}

char *requirements_parse(struct requirements *requirements, const char *list)
{
    char *terms = copy_text(list), *rest = terms, *problem = NULL;
    for (char *term; !problem && (term = strsep(&rest, ","));) {
        const char *name = strsep(&term, "=");
        size_t which = 0;
        unsigned count = 1;
        problem = parse_choice(name, names, &which);
        if (!problem)
            problem = parse_wanted(which, term, &count);
        if (!problem && count > requirements->count_of[which])
            requirements->count_of[which] = count;
    }
    free(terms);
    return problem;
}

static const char *class_of(enum requirement which)
{
    return which == REQUIRE_NIC || is_of_ports(which) ? "nic"
           : which == REQUIRE_UCM                     ? "ucx"
                                                      : "gpu";
}

bool requirements_use_class(const struct requirements *requirements, const char *class)
{
    for (enum requirement which = 0; which < REQUIREMENT_COUNT; which++)
        if (requirements->count_of[which] && same(class, class_of(which)))
            return true;
    return false;
}

static bool is_route(enum requirement which)
{
    return which == REQUIRE_GDR || which == REQUIRE_DMABUF || which == REQUIRE_PEERMEM;
}

static bool depends_on(enum requirement which, const char *class)
{
    return is_route(which) || same(class, class_of(which));
}

bool requirements_depend_on(const struct requirements *requirements, const char *class)
{
    for (enum requirement which = 0; which < REQUIREMENT_COUNT; which++)
        if (requirements->count_of[which] && depends_on(which, class))
            return true;
    return false;
}

static const char *too_few(const char *class, const char *noun, unsigned wanted, unsigned count,
                           char *reasons)
{
    if (!count && !reasons && inventory_absence(class))
        append_text(&reasons, "; %s", inventory_absence(class)->message);
    kept(reasons);
    return count < wanted ? kept_text("required %u %s%s, found %u%s", wanted, noun,
                                      wanted == 1 ? "" : "s", count, reasons ? reasons : "")
                          : NULL;
}

static const char *too_few_gpus(const struct node *node, bool probed, unsigned wanted)
{
    unsigned count = 0;
    char *reasons = NULL;
    FOR_EACH(gpu, node->gpus) {
        bool counts = (probed ? gpu->seen : gpu->listed) && gpu->state != DEVICE_LOST;
        count += counts;
        if (!counts && !device_may_work(gpu))
            append_text(&reasons, "; %s: %s", gpu->address, gpu->reason);
    }
    return too_few("gpu", "GPU", wanted, count, reasons);
}

static bool nic_is_counted(const struct node_device *nic, bool probed, bool with_spares)
{
    return nic->state == DEVICE_USABLE && (nic->counts || with_spares) && (nic->seen || !probed);
}

/* The ports of a device are one NIC, and so are a physical function and its virtual ones. */
static bool is_same_nic(const struct node_device *a, const struct node_device *b)
{
    return a->pci && b->pci ? pci_physical(a->pci) == pci_physical(b->pci)
                            : same(a->device, b->device);
}

/* A spare is an active NIC that no GPU depends on, such as a management NIC. */
static unsigned count_nics(const struct node *node, bool probed, bool with_spares)
{
    unsigned count = 0;
    FOR_EACH(nic, node->nics) {
        bool is_new = nic_is_counted(nic, probed, with_spares);
        for (const struct node_device *earlier = node->nics.items; earlier < nic; earlier++)
            is_new &= !nic_is_counted(earlier, probed, with_spares) || !is_same_nic(earlier, nic);
        count += is_new;
    }
    return count;
}

/* Spares count only if this holds. A removed NIC shows only in the number of NICs for each GPU. */
static bool fabric_is_whole(const struct node *node, bool probed)
{
    size_t gpus = node->gpus.count, nics = count_nics(node, probed, false);
    bool whole = true;
    FOR_EACH(gpu, node->gpus)
        whole &= !gpu->missed;
    FOR_EACH(other, node->others) {
        gpus += is_unjudged_gpu(other);
        whole &= !other->missed;
    }
    FOR_EACH(nic, node->nics)
        whole &= !nic->nearest || nic_is_counted(nic, probed, true);
    return whole && gpus && nics && nics % gpus == 0;
}

static const char *too_few_nics(const struct node *node, bool probed, unsigned wanted)
{
    bool with_spares = fabric_is_whole(node, probed);
    unsigned count = count_nics(node, probed, with_spares);
    char *reasons = NULL;
    FOR_EACH(nic, node->nics) {
        if (nic->state == DEVICE_LOST)
            append_text(&reasons, "; %s: %s", nic->name, nic->reason);
        else if (nic->reason)
            append_text(&reasons, "; %s", nic->reason);
        else if (!nic->counts && !with_spares)
            append_text(&reasons, "; %s is not counted, since no GPU depends on it", nic->name);
    }
    FOR_EACH(other, node->others)
        if (is_driverless_nic(other))
            append_text(&reasons, "; %s: %s", other->name, other->reason);
    if (withheld_nics(node))
        append_text(&reasons, "; a container or cgroup withholds %s", withheld_nics(node));
    return too_few("nic", "active NIC", wanted, count, reasons);
}

/* Of every port that a GPU depends on, or of every active one where there is no GPU. */
static struct requirement_answer judge_ports(const struct node *node, bool probed,
                                             enum requirement which, unsigned wanted)
{
    const char *unit = which == REQUIRE_RATE ? "Gbit/s" : "bytes", *unseen = NULL;
    char *reasons = NULL;
    size_t count = 0;
    FOR_EACH(nic, node->nics) {
        if (!nic->named && (node->gpus.count ? !nic->nearest : nic_is_down(nic)))
            continue;
        double has = which == REQUIRE_RATE ? nic->rate / 1e3 : nic->mtu;
        count++;
        if (nic_is_down(nic))
            append_text(&reasons, "; the port of %s is %s", nic->name, nic->port_state);
        else if (!has)
            unseen = kept_text("the %s of %s cannot be seen", names[which], nic->name);
        else if (has < wanted)
            append_text(&reasons, "; %s has %g", nic->name, has);
    }
    const char *problem = !count ? "; there is no active NIC" : kept(reasons);
    if (!problem && unseen && probed)
        problem = kept_text("; %s", unseen);
    if (problem)
        return (struct requirement_answer){
            NO, kept_text("required %s=%u, in %s%s", names[which], wanted, unit, problem)};
    return (struct requirement_answer){unseen ? MAYBE : YES, unseen};
}

static const char *no_transfer(const struct node *node, const struct run *run, const char *route)
{
    struct verdicts verdicts = judge_node(node, run, route);
    for (size_t i = 0; i < node->gpus.count; i++) {
        const struct gpu_verdict *verdict = &verdicts.gpus.items[i];
        if (!run && (verdict->verdict >= GDR_IMPOSSIBLE || node_lack(node)))
            return verdict->reason;
        if (run && verdict->verdict != GDR_PROVEN && !verdict->gpu->hidden)
            return kept_text("required a verified transfer%s%s for %s; %s", route ? " by " : "",
                             route ? route : "", verdict->gpu->name, verdict->reason);
    }
    return NULL;
}

/* HIP gives host memory in its place on any GPU, so the need alone says too little. */
static const char *no_managed_memory(void)
{
    FOR_EACH(gpu, inventory.devices)
        if (is_selected(gpu, "gpu") && !same(inventory_property(gpu->name, "hmm"), "yes"))
            return kept_text("required managed memory, but the runtime says that %s has none",
                             gpu->name);
    return NULL;
}

static const char *no_ucm(void)
{
    const struct need_answer *answer = inventory_answer(WHOLE_NODE, "mechanism.ucm");
    if (!answer || answer->unmet.cause)
        return kept_text("required libucm with its GPU module; %s",
                         answer ? answer->unmet.message : "its discovery failed");
    FOR_EACH(device, inventory.devices)
        if (is_selected(device, "gpu") &&
            !same(inventory_property("ucx", vendor_of(device->name)->runtime), "yes"))
            return kept_text("required libucm, which has no module for %s", device->name);
    return NULL;
}

static const char *if_vanished(const struct node_device *device, bool probed)
{
    bool is_there = probed ? device->seen : device->listed || device->device;
    if (!device->named || (is_there && device->state != DEVICE_LOST))
        return NULL;
    return kept_text("--%s names %s, but %s", device->class, device->name,
                     device->reason ? device->reason : "no probe found it");
}

/* One that --gpu or --nic names, and that is gone or that nothing offers any more. */
static const char *vanished_device(const struct node *node, const char *class, bool probed)
{
    bool is_gpu = same(class, "gpu");
    const char *problem = is_gpu ? node->missing_gpu : node->missing_nic;
    FOR_EACH(gpu, node->gpus)
        problem = problem || !is_gpu ? problem : if_vanished(gpu, probed);
    FOR_EACH(nic, node->nics)
        problem = problem || is_gpu ? problem : if_vanished(nic, probed);
    FOR_EACH(other, node->others)
        if (!problem && same(other->class, class) && device_is_ours(other))
            problem = if_vanished(other, probed);
    return problem;
}

static const char *unmet(const struct node *node, const struct run *run, enum requirement which,
                         unsigned count)
{
    FOR_EACH_NAME(class, ALL("gpu", "nic")) {
        const char *vanished = vanished_device(node, *class, run);
        if (vanished && depends_on(which, *class))
            return vanished;
    }
    if (is_of_ports(which))
        return NULL;
    if (which == REQUIRE_UCM)
        return run ? no_ucm() : NULL;
    if (which == REQUIRE_NIC)
        return too_few_nics(node, run, count);
    if (which != REQUIRE_GPU && !run && !node->gpus.count)
        return kept_text("this node has %s", node_lack(node));
    const char *problem = which == REQUIRE_GPU || run ? too_few_gpus(node, run, count) : NULL;
    if (problem || which == REQUIRE_GPU)
        return problem;
    if (which == REQUIRE_MANAGED)
        return no_managed_memory();
    return no_transfer(node, run, which == REQUIRE_GDR ? NULL : names[which]);
}

struct requirement_answer judge_requirement(const struct node *node, const struct run *run,
                                            enum requirement which, unsigned count)
{
    const char *problem = unmet(node, run, which, count);
    struct requirement_answer answer = {problem ? NO : YES, problem};
    if (!problem && is_of_ports(which))
        answer = judge_ports(node, run, which, count);
    else if (!problem && !run && which != REQUIRE_GPU && which != REQUIRE_NIC)
        answer = (struct requirement_answer){MAYBE, "the files do not rule it out"};
    /* An incomplete run may not have reached the evidence. */
    if (answer.met == NO && run && !run->complete)
        answer.met = MAYBE;
    return answer;
}

void requirements_judge(const struct requirements *requirements, struct run *run)
{
    for (enum requirement which = 0; which < REQUIREMENT_COUNT; which++) {
        if (!requirements->count_of[which])
            continue;
        struct requirement_answer answer =
            judge_requirement(this_node(), run, which, requirements->count_of[which]);
        struct result *result = run_add(run, SUITE_REQUIRE, names[which], NULL);
        if (answer.met == YES)
            result_settle(result, STATUS_PASS, NULL, NULL);
        else if (answer.met == NO)
            result_settle(result, STATUS_FAIL, CAUSE_REQUIRED, answer.problem);
        else
            cancel_result(run, result);
    }
}
