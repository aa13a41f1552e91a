#include "tools/sim/launcher/network.h"

#include <net/ethernet.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "tools/sim/settings.h"

enum { MAC_RAIL = 4, MAC_NODE = 5, ROUTER = 0xfe, FULL_FRAME = 4200 };
static const double LOSS_OF_FULL_FRAMES = 0.02;

/* Positions within the IP header. */
static const struct protocol {
    uint16_t type;
    size_t header_size, hops_left, destination, rail, node;
    const char *prefix;
    size_t prefix_size;
} protocols[] = {
    {ETHERTYPE_IP, 20, 8, 16, 18, 19, "\xc6\x12", 2},
    {ETHERTYPE_IPV6, 40, 7, 24, 29, 39, "\x20\x01\x0d\xb8\x00", 5},
};

static void write_mac(uint8_t *mac, int rail, int node)
{
    memcpy(mac, (uint8_t[ETH_ALEN]){2, [MAC_RAIL] = rail, [MAC_NODE] = node}, ETH_ALEN);
}

static bool is_mac(const uint8_t *mac, int rail, int node)
{
    uint8_t wanted[ETH_ALEN];
    write_mac(wanted, rail, node);
    return !memcmp(mac, wanted, ETH_ALEN);
}

/* The rail whose switch a port's cable leads to. */
static int switch_of(const struct network *network, int port)
{
    int last = port_count(network) - 1;
    if (network->fault == RAILS_SWAPPED && port >= last - 1)
        port = port == last ? last - 1 : last;
    return port % network->rails;
}

static bool crosses_cable(struct network *network, int port, size_t size)
{
    if (port != port_count(network) - 1)
        return true;
    switch (network->fault) {
    case RAIL_CUT:
        return false;
    case RAIL_LOSSY: /* as bit errors do */
        return erand48(network->random) >= LOSS_OF_FULL_FRAMES * (double)size / FULL_FRAME;
    case SWITCH_MTU:
        return size <= ETH_FRAME_LEN;
    default:
        return true;
    }
}

/* Addresses the frame to its next hop, and gives that rail; or -1 if there is no route. */
static int route(const struct network *network, uint8_t *frame, size_t size)
{
    const uint8_t *type = frame + offsetof(struct ether_header, ether_type), *ip = frame + ETH_HLEN;
    for (size_t i = 0; network->fault != RAILS_ISOLATED && i < COUNT_OF(protocols); i++) {
        const struct protocol *protocol = &protocols[i];
        if ((type[0] << 8 | type[1]) != protocol->type || size < ETH_HLEN + protocol->header_size ||
            ip[protocol->hops_left] <= 1 ||
            memcmp(ip + protocol->destination, protocol->prefix, protocol->prefix_size) != 0)
            continue;
        write_mac(frame, ip[protocol->rail], ip[protocol->node]);
        write_mac(frame + ETH_ALEN, ip[protocol->rail], ROUTER);
        return ip[protocol->rail];
    }
    return -1;
}

uint32_t network_forward(struct network *network, int from, uint8_t *frame, size_t size)
{
    if (size < ETH_HLEN || !crosses_cable(network, from, size))
        return 0;
    int rail = switch_of(network, from);
    if (is_mac(frame, rail, ROUTER))
        rail = route(network, frame, size);

    bool to_all = frame[0] & 1;
    uint32_t ports = 0;
    for (int to = 0; to < port_count(network); to++)
        if (to != from && switch_of(network, to) == rail &&
            (to_all || is_mac(frame, to % network->rails, to / network->rails + 1)) &&
            crosses_cable(network, to, size))
            ports |= 1U << to;
    return ports;
}
