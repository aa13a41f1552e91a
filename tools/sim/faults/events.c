/* Faults in the memory events of UCX's libucm. */
#include "fixtures/hooks/ucm_abi.h"
#include "tools/sim/faults/injector.h"

EXPORT ucx_status ucm_set_event_handler(int events, int priority, ucx_handler *handler,
                                        void *context);

/* Either event is enough for a cache, since the runtime unmaps a block that it frees. */
ucx_status ucm_set_event_handler(int events, int priority, ucx_handler *handler, void *context)
{
    if (fault(FREE_UNSEEN))
        events &= ~(UCX_UNMAPPED | UCX_GPU_FREED);
    return REAL(ucm_set_event_handler)(events, priority, handler, context);
}
