/* What the kernel says of a port, beyond verbs. */
#include <ifaddrs.h>
#include <netinet/in.h>
#include <string.h>

#include "fixtures/node/counters.h"
#include "tools/gdrcheck/fabric/node.h"

uint64_t count_losses(const struct nic *nic)
{
    return port_counters_sum(nic_folder(nic), COUNTS_LOSSES);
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
