#include "tools/gdrcheck/fabric/causes.h"

#include <stdlib.h>
#include <string.h>

#include "fixtures/node/addresses.h"

static const struct {
    const char *cause, *remedy;
} remedies[] = {
    {"no-link", "check the NIC's cable and transceivers, and that its switch port is up and in the "
                "rail's VLAN"},
    {"no-nic", "run gdrcheck doctor on this node, which says why the NIC is missing"},
    {"no-route", "give the NIC an address and routes to the other nodes, as on a node "
                 "that passes, or choose the GID with --gid-index; on InfiniBand check the "
                 "partition and the subnet manager"},
    {"switch-mtu", "raise the MTU of the NIC's switch port, to 4200 or more on Ethernet for a "
                   "verbs MTU of 4096, or lower the MTU of every node"},
    {"loss", "clean or replace the NIC's cable and transceivers; if its switch port counts no "
             "errors, check that PFC and ECN cover the traffic class, which --traffic-class sets"},
    {"swapped-rails", "plug each of the node's cables into the switch of its own rail"},
    {"gpu-path", "run gdrcheck doctor on this node, and look at ACS, the IOMMU, the PCIe links and "
                 "the GPU's driver"},
    {"wrong-bytes",
     "take the node out of service, and test its NIC and memory with gdrcheck verbs gdr memory"},
    {"slow", "compare the port's rate and the NIC's PCIe link with those of other nodes, with "
             "gdrcheck doctor, and look for a rate limit or congestion at its switch port"},
    {"switch-path", "check the links, routes and MTUs of the switches between these nodes, and the "
                    "error counters of their ports"},
};

const char *fabric_remedy(const char *cause)
{
    for (size_t i = 0; i < COUNT(remedies); i++)
        if (same(remedies[i].cause, cause))
            return remedies[i].remedy;
    return "run gdrcheck verbs gdr on this node, and read its kernel's log";
}

/* Reading a trial */

static const struct side *side_with(const struct trial *trial, enum trouble trouble)
{
    for (int side = 0; side < 2; side++)
        if (trial->sides[side].progress.trouble == trouble)
            return &trial->sides[side];
    return NULL;
}

static bool only_timed_out(const struct trial *trial)
{
    return !trial_worked(trial) && trial->sides[0].progress.trouble <= RETRIES &&
           trial->sides[1].progress.trouble <= RETRIES;
}

/* The size of the smallest write that failed, or 0. */
static uint32_t stuck_at(const struct trial *trial)
{
    uint32_t own = trial->sides[0].progress.stuck, other = trial->sides[1].progress.stuck;
    return own && (!other || own < other) ? own : other;
}

bool nothing_passed(const struct trial *trial)
{
    return trial->step == CONNECT ? !side_with(trial, ENDED)
                                  : only_timed_out(trial) && (!trial->sides[0].progress.largest ||
                                                              !trial->sides[1].progress.largest);
}

static unsigned path_mtu(const struct trial *trial)
{
    unsigned own = mtu_bytes(trial->sides[0].card.address.mtu);
    unsigned other = mtu_bytes(trial->sides[1].card.address.mtu);
    return own < other ? own : other;
}

static uintmax_t losses(const struct trial *trial)
{
    return (uintmax_t)trial->sides[0].progress.losses + trial->sides[1].progress.losses;
}

/* A healthy network drops a packet now and then. Each direction streams for about a second. */
static bool loses_packets(const struct trial *trial)
{
    enum { FEW = 5, ONE_IN = 10000 };
    double bytes =
        ((double)trial->sides[0].progress.mbit + trial->sides[1].progress.mbit) * 1e6 / 8;
    return losses(trial) >= FEW && (double)losses(trial) * ONE_IN * path_mtu(trial) > bytes;
}

/* A failure from host memory says more about the network than one that involves a GPU. */
static const struct trial *network_trial(const struct evidence *evidence)
{
    return evidence->host && !trial_worked(evidence->host) ? evidence->host : evidence->gpu;
}

static char *in_words(const struct evidence *evidence, const struct trial *trial)
{
    /* An end that stops leaves its partner waiting, so a timeout says least. */
    const struct side *own = &trial->sides[0], *other = &trial->sides[1];
    if (own->progress.trouble >= other->progress.trouble)
        return copy_text(own->problem.message);
    return format_text("at %s, %s", trial == evidence->gpu ? evidence->partner : "its partner",
                       other->problem.message);
}

/* Takes over `detail`. */
static char *with_detail(const char *finding, char *detail)
{
    char *text = format_text("%s: %s", finding, detail);
    free(detail);
    return text;
}

/* Addresses */

static struct in6_addr address_of(const struct card *card)
{
    struct in6_addr address;
    memcpy(&address, card->address.gid.raw, sizeof address);
    return address;
}

static bool is_ipv4(const struct card *card)
{
    struct in6_addr address = address_of(card);
    return IN6_IS_ADDR_V4MAPPED(&address);
}

static bool is_routable(const struct card *card)
{
    const uint8_t *gid = card->address.gid.raw;
    bool link_local =
        is_ipv4(card) ? gid[12] == 169 && gid[13] == 254 : gid[0] == 0xfe && gid[1] >> 6 == 2;
    return card->address.roce_version == 2 && !link_local;
}

static bool goes_through_router(const struct card *own, const struct card *other)
{
    unsigned common = common_bits(address_of(own), address_of(other));
    return common < ADDRESS_BITS && common < own->prefix_length;
}

static void append_address(char **text, const struct card *card)
{
    if (card->address.roce_version)
        append_text(text, "%s, RoCE v%d", address_in_words(address_of(card)),
                    card->address.roce_version);
    else
        append_text(text, "LID %d, partition %#x", card->address.lid, card->address.partition);
}

static char *with_addresses(const struct trial *trial, const char *finding)
{
    char *text = format_text("%s (from ", finding);
    append_address(&text, &trial->sides[0].card);
    append_text(&text, " to ");
    append_address(&text, &trial->sides[1].card);
    append_text(&text, ")");
    return text;
}

/* The rules. Each gives its finding, or NULL if it does not apply. */

static char *slow_by_loss(const struct evidence *evidence)
{
    if (!loses_packets(evidence->gpu))
        return NULL;
    return format_text("packets are lost: the two ports counted %ju sequence errors",
                       losses(evidence->gpu));
}

static char *slow_on_gpu(const struct evidence *evidence)
{
    const struct trial *host = evidence->host;
    if (!host || !trial_worked(host) || trial_mbit(host) < evidence->usual_mbit ||
        trial_mbit(host) <= 1.5 * trial_mbit(evidence->gpu))
        return NULL;
    return format_text(
        "host memory gives %d Mbit/s, so the path between the GPU and the NIC is slow",
        trial_mbit(host));
}

static char *slow_otherwise(const struct evidence *evidence)
{
    const struct card *own = &evidence->gpu->sides[0].card, *other = &evidence->gpu->sides[1].card;
    char *text =
        format_text("its port has %u Gbit/s and an MTU of %u, its partner's %u and %u", own->gbit,
                    mtu_bytes(own->address.mtu), other->gbit, mtu_bytes(other->address.mtu));
    if (evidence->host && trial_worked(evidence->host))
        append_text(&text, ", and host memory gives %d Mbit/s", trial_mbit(evidence->host));
    return text;
}

static char *corrupts(const struct evidence *evidence)
{
    const struct trial *trial = evidence->host ? evidence->host : evidence->gpu;
    if (!side_with(trial, BAD_BYTES))
        return NULL;
    return with_detail(evidence->host ? "wrong bytes arrive, from host memory too"
                                      : "wrong bytes arrive",
                       in_words(evidence, trial));
}

static char *fails_on_gpu(const struct evidence *evidence)
{
    const struct trial *gpu = evidence->gpu, *host = evidence->host;
    /* On a lossy link the repeat can pass by luck, and connecting does not involve the GPU. */
    if (!host || !trial_worked(host) || gpu->step == CONNECT ||
        (only_timed_out(gpu) && loses_packets(host)))
        return NULL;
    return with_detail("host memory works and GPU memory does not", in_words(evidence, gpu));
}

static char *is_swapped(const struct evidence *evidence)
{
    if (!evidence->reaches_other_rail || evidence->reaches_own_rail)
        return NULL;
    return format_text("its cable leads to rail %u, not to rail %u", evidence->other_rail,
                       evidence->gpu->sides[0].end->rail);
}

static char *exceeds_mtu(const struct evidence *evidence)
{
    const struct trial *trial = network_trial(evidence);
    uint32_t stuck = stuck_at(trial);
    /* Heavy loss stops single packets too, but not twice at the same size. */
    if (!only_timed_out(trial) || nothing_passed(trial) || !stuck || stuck > path_mtu(trial) ||
        stuck != stuck_at(evidence->gpu) || (evidence->host && trial_worked(evidence->host)))
        return NULL;
    return format_text("packets of %u bytes pass and those of %u do not, though the two ports have "
                       "MTUs of %u and %u",
                       stuck / 2, stuck, mtu_bytes(trial->sides[0].card.address.mtu),
                       mtu_bytes(trial->sides[1].card.address.mtu));
}

static char *is_lossy(const struct evidence *evidence)
{
    const struct trial *gpu = evidence->gpu, *trial = network_trial(evidence);
    if (!only_timed_out(trial) ||
        (nothing_passed(gpu) && (!evidence->host || nothing_passed(evidence->host))))
        return NULL;
    return format_text(
        "some messages pass and others time out; the ports counted %ju sequence errors",
        losses(gpu) + (evidence->host ? losses(evidence->host) : 0));
}

static const char *why_unroutable(const struct evidence *evidence, const struct trial *trial)
{
    const struct card *own = &trial->sides[0].card, *other = &trial->sides[1].card;
    if (own->address.roce_version != other->address.roce_version || is_ipv4(own) != is_ipv4(other))
        return "the two ends have different kinds of address";
    if (!own->address.roce_version)
        return own->address.partition != other->address.partition
                   ? "the two ends are in different partitions"
                   : "both ports are active, but nothing passes between them";
    if (!is_routable(own) || !is_routable(other))
        return "nothing passes, and a link-local or RoCE v1 address does not cross a router";
    if (side_with(trial, UNREACHABLE))
        return "the kernel has no route between the two addresses";
    if (evidence->reaches_own_rail)
        return "its cable leads to the right rail, but nothing passes between the IP addresses";
    if (goes_through_router(own, other) && trial->sides[0].progress.trouble != UNANSWERED)
        return "its router answers, but nothing passes through it";
    return NULL;
}

static char *has_no_route(const struct evidence *evidence)
{
    const struct trial *trial = network_trial(evidence);
    const char *why = nothing_passed(trial) ? why_unroutable(evidence, trial) : NULL;
    return why ? with_addresses(trial, why) : NULL;
}

static char *has_no_link(const struct evidence *evidence)
{
    const struct trial *trial = network_trial(evidence);
    if (!only_timed_out(trial))
        return NULL;
    char *text = with_addresses(trial, "its port is active, but nothing answers");
    if (evidence->silent_neighbour)
        append_text(&text, "; nor does anything answer %s, so the two cables may be swapped",
                    evidence->silent_neighbour);
    return text;
}

struct rule {
    const char *cause;
    char *(*finding)(const struct evidence *evidence);
};

/* The first that applies names the cause. */
static const struct rule when_slow[] = {
    {"loss", slow_by_loss},
    {"gpu-path", slow_on_gpu},
    {"slow", slow_otherwise},
    {0},
};
static const struct rule when_failing[] = {
    {"wrong-bytes", corrupts},
    {"gpu-path", fails_on_gpu},
    {"swapped-rails", is_swapped},
    {"switch-mtu", exceeds_mtu},
    {"loss", is_lossy},
    {"no-route", has_no_route},
    {"no-link", has_no_link},
    {0},
};

struct named_cause name_cause(const struct evidence *evidence)
{
    for (const struct rule *rule = trial_worked(evidence->gpu) ? when_slow : when_failing;
         rule->cause; rule++) {
        char *finding = rule->finding(evidence);
        if (finding)
            return (struct named_cause){rule->cause, finding};
    }
    const struct trial *trial = network_trial(evidence);
    const char *cause = trial->sides[0].problem.cause ? trial->sides[0].problem.cause : CAUSE_CHECK;
    return (struct named_cause){cause, in_words(evidence, trial)};
}
