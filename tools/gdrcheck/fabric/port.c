/* What the kernel says of a port, beyond verbs. */
#include <ifaddrs.h>
#include <netinet/in.h>
#include <string.h>

#include "fixtures/node/files.h"
#include "tools/gdrcheck/fabric/node.h"

uint64_t count_losses(const struct nic *nic)
{
    /* As the requester and as the responder. Timeouts are left out, since a cut causes them too. */
    static const char *const counters[] = {
        "packet_seq_err",     "out_of_sequence",    /* mlx5, and newer bnxt_re */
        "seq_err_naks_rcvd",  "oos_drop_count",     /* bnxt_re */
        "req_rx_pkt_seq_err", "resp_rx_outouf_seq", /* ionic */
        "rcvd_seq_err",       "out_of_seq_request", /* rxe */
    };
    uint64_t sum = 0;
    for (size_t i = 0; i < COUNT(counters); i++) {
        unsigned long long value;
        if (node_read_number(&value, "%s/ports/%d/hw_counters/%s", nic->context->device->ibdev_path,
                             nic->port, counters[i]))
            sum += value;
    }
    return sum;
}

/* An IPv4 address goes where a GID has it. Its mask is all ones before that. */
static bool as_gid(const struct sockaddr *address, union ibv_gid *gid, bool is_mask)
{
    if (address && address->sa_family == AF_INET6) {
        memcpy(gid->raw, &((const struct sockaddr_in6 *)address)->sin6_addr, sizeof gid->raw);
        return true;
    }
    if (!address || address->sa_family != AF_INET)
        return false;
    memset(gid->raw, is_mask ? 0xff : 0, 10);
    memset(gid->raw + 10, 0xff, 2);
    memcpy(gid->raw + 12, &((const struct sockaddr_in *)address)->sin_addr, 4);
    return true;
}

uint8_t prefix_length_of(const union ibv_gid *gid)
{
    struct ifaddrs *all;
    int length = 0;
    if (getifaddrs(&all))
        return 0;
    for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
        union ibv_gid address, mask;
        if (as_gid(entry->ifa_addr, &address, false) &&
            !memcmp(address.raw, gid->raw, sizeof gid->raw) &&
            as_gid(entry->ifa_netmask, &mask, true))
            length = __builtin_popcountll(mask.global.subnet_prefix) +
                     __builtin_popcountll(mask.global.interface_id);
    }
    freeifaddrs(all);
    return (uint8_t)length;
}
