/*
 * Where an Ethernet frame goes. Each rail is a switch with a subnet of its own, and a router joins
 * them. guest/init gives rail R of node N the addresses 198.18.R.N and 2001:db8:R::N.
 */
#ifndef SIM_LAUNCHER_NETWORK_H
#define SIM_LAUNCHER_NETWORK_H

#include <stddef.h>
#include <stdint.h>

#include "tools/sim/faults/catalogue.h"

#define MAC_FORMAT "02:00:00:00:%02x:%02x" /* the rail, and the node from 1 */

/* Ports are numbered by node and then by rail. A fault strikes the last port. */
struct network {
    int nodes, rails;
    enum fault fault;
    unsigned short random[3];
};

static inline int port_count(const struct network *network)
{
    return network->nodes * network->rails;
}

/* Gives a bit for each port that gets the frame. The router changes its MAC addresses. */
uint32_t network_forward(struct network *network, int from, uint8_t *frame, size_t size);

#endif
