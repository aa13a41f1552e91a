#include <net/ethernet.h>
#include <stdbool.h>
#include <string.h>

#include "framework/tests/unit.h"
#include "tools/sim/launcher/network.h"

/* Three nodes with two rails. N3_R1 is the port that faults strike. */
enum port { N1_R0, N1_R1, N2_R0, N2_R1, N3_R0, N3_R1 };
enum { ROUTER = 0xfe, SMALL = 100, FULL = 4200, TTL_AT = ETH_HLEN + 8, TARGET_AT = ETH_HLEN + 16 };

static uint8_t frame[FULL];
static struct network network;

static void wire_with(enum fault fault)
{
    network = (struct network){.nodes = 3, .rails = 2, .fault = fault};
}

/* An IPv4 packet, addressed as a guest would. */
static uint32_t send_packet(enum port from, enum port to, size_t size, uint8_t ttl)
{
    uint8_t rail = to % 2, node = to / 2 + 1, hop = from % 2 == rail ? node : ROUTER;
    memcpy(frame, (uint8_t[ETH_HLEN]){2, 0, 0, 0, from % 2, hop, [2 * ETH_ALEN] = 8}, ETH_HLEN);
    memcpy(frame + TARGET_AT, (uint8_t[]){198, 18, rail, node}, 4);
    frame[TTL_AT] = ttl;
    return network_forward(&network, from, frame, size);
}

static bool reaches(enum port from, enum port to, size_t size)
{
    uint32_t ports = send_packet(from, to, size, 64);
    ck_assert_uint_eq(ports & ~(1U << to), 0);
    return ports;
}

static uint32_t broadcast(enum port from)
{
    memset(frame, 0xff, ETH_ALEN);
    return network_forward(&network, from, frame, SMALL);
}

UNIT(network_faults_part_exactly_their_ports)
{
    const enum fault faults[] = {NO_FAULT, RAIL_CUT, RAILS_SWAPPED, SWITCH_MTU, RAILS_ISOLATED};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        wire_with(faults[i]);
        for (enum port high = N2_R0; high <= N3_R1; high++)
            for (enum port low = N1_R0; low / 2 < high / 2; low++) {
                bool parted = (faults[i] == RAIL_CUT && high == N3_R1) ||
                              (faults[i] == RAILS_SWAPPED && high >= N3_R0) ||
                              (faults[i] == RAILS_ISOLATED && low % 2 != high % 2);
                bool narrow = faults[i] == SWITCH_MTU && high == N3_R1;
                ck_assert(reaches(low, high, ETH_FRAME_LEN) == !parted);
                ck_assert(reaches(high, low, ETH_FRAME_LEN) == !parted);
                ck_assert(reaches(low, high, ETH_FRAME_LEN + 1) == !(parted || narrow));
                ck_assert(reaches(high, low, ETH_FRAME_LEN + 1) == !(parted || narrow));
            }
    }
}

UNIT(network_broadcast_stays_on_the_switch_that_the_cable_leads_to)
{
    wire_with(NO_FAULT);
    ck_assert_uint_eq(broadcast(N3_R1), 1U << N1_R1 | 1U << N2_R1);
    wire_with(RAILS_SWAPPED);
    ck_assert_uint_eq(broadcast(N3_R1), 1U << N1_R0 | 1U << N2_R0);
    ck_assert_uint_eq(broadcast(N1_R1), 1U << N2_R1 | 1U << N3_R0);
}

UNIT(network_router_drops_a_packet_on_its_last_hop)
{
    wire_with(NO_FAULT);
    ck_assert_uint_eq(send_packet(N1_R0, N2_R0, SMALL, 1), 1U << N2_R0);
    ck_assert_uint_eq(send_packet(N1_R0, N2_R1, SMALL, 1), 0);
}

UNIT(network_loses_two_percent_of_full_frames_on_the_lossy_rail_alone)
{
    wire_with(RAIL_LOSSY);
    int lost = 0, lost_elsewhere = 0;
    for (int i = 0; i < 10000; i++) {
        lost += !reaches(N1_R1, N3_R1, FULL);
        lost_elsewhere += !reaches(N1_R0, N3_R0, FULL);
    }
    ck_assert(lost > 150 && lost < 250 && !lost_elsewhere);
}
