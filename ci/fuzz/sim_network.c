/* An Ethernet frame from a guest, after three bytes that choose the cluster, port and fault. */
#include <stdlib.h>
#include <string.h>

#include "ci/fuzz/support/fuzz.h"
#include "tools/sim/launcher/network.h"
#include "tools/sim/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { SHAPE, PORT, FAULT, FRAME };
    if (size <= FRAME)
        return 0;
    struct network network = {.nodes = 1 + data[SHAPE] % MAX_NODES,
                              .rails = 1 + data[SHAPE] / MAX_NODES % MAX_NICS,
                              .fault = data[FAULT] % FAULT_COUNT};
    int from = data[PORT] % port_count(&network), last = port_count(&network) - 1;
    uint8_t *frame = malloc(size - FRAME);
    HOLDS(frame);
    memcpy(frame, data + FRAME, size - FRAME);
    uint64_t ports = network_forward(&network, from, frame, size - FRAME);
    HOLDS(!(ports >> from & 1) && !(ports >> last >> 1));
    HOLDS(network.fault != RAIL_CUT || !(from == last ? ports : ports >> last));
    free(frame);
    return 0;
}
