/* A message of the kernel, and RCCL's log. */
#include <stdlib.h>
#include <string.h>

#include "ci/fuzz/support/fuzz.h"
#include "fixtures/libraries/rccl_log.h"
#include "fixtures/node/kernel_log.h"
#include "fixtures/node/root.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct node node;
    if (!*node_root())
        HOLDS(!node_use_root(tree_root()));
    char *text = input_text(data, size);
    struct logged_fault fault = judge_kernel_message(&node, text);
    HOLDS(starts_with(text, fault.line) && (fault.kind || !fault.is_grave));

    struct rccl_decision decision = rccl_read_log(text);
    HOLDS(decision.direct <= decision.connections);
    HOLDS(!decision.direct || strstr(text, "/GDRDMA"));
    rccl_decision_free(&decision);
    free(text);
    return 0;
}
