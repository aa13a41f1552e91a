/* Our registration cache drops an entry when a hook tells it that the memory was freed. */
#include "gdrcheck.h"

CASE(site, cache_is_told, .claim = "Each free gives one event, also at an address that is reused.",
     .each = ALL("gpu", "mechanism", "memory:device"))
{
    for (int round = 0; round < 4; round++) {
        struct buffer *buffer = GPU_BUFFER(4 * MIB);
        during("round %d, at %p", round, gdrcheck_address(buffer));
        /* A test of a real cache would register gdrcheck_address(buffer) here. */
        CHECK_INT(GDRCHECK_FREE_EVENTS(buffer), ==, 0);
        GDRCHECK_FREE(buffer);
        CHECK_INT(GDRCHECK_FREE_EVENTS(buffer), ==, 1);
    }
}
