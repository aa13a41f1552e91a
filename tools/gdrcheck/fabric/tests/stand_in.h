/* A stand-in for the conductor, whose nodes answer as nodes on a faulty network do. */
#ifndef TOOLS_GDRCHECK_FABRIC_TESTS_STAND_IN_H
#define TOOLS_GDRCHECK_FABRIC_TESTS_STAND_IN_H

#include "tools/gdrcheck/fabric/fabric.h"

enum { MOST_NODES = 64, RAILS = 4, FULL_RATE = 390000 };

enum defect {
    HEALTHY,
    CUT,
    SMALL_MTU,
    LOSSY,
    HALF_RATE,
    GPU_CORRUPTS,
    GPU_SLOW,
    SECOND_ROUTE_FAILS,
    PORT_DOWN,
    CRASHES,
    SLOW_AT_FIRST,
    FAILS_ONCE,
    CORRUPTS_ONCE,
    UNPLACED,
    OWN_RAIL_ONLY,
    FLAKY
};

struct port {
    enum defect defect;
    unsigned cable; /* the rail that it leads to, if not its own; counted from 1 */
    bool is_spare;
    unsigned trials;
    struct order order;
    struct port *peer;
    struct progress progress;
};

struct conductor {
    size_t count;
    char names[MOST_NODES][8];
    struct port ports[MOST_NODES][RAILS];
    bool separate_rails, low_memlock, no_gpu[MOST_NODES];
    size_t apart[2];      /* two nodes with no path between them on rail 0 */
    size_t lost, lost_at; /* a node, and how many times the conductor asks before that */
    size_t asked;
    struct run runs[MOST_NODES];
};
extern struct conductor cluster;

/* Makes `cluster` that many healthy nodes. A test then gives them their defects. */
void build_cluster(size_t count);

#endif
