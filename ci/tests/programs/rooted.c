/* gdrcheck on the sysroot in $NODE_ROOT. Without one, it prints the table of severities. */
#include <stdio.h>
#include <stdlib.h>

#include "fixtures/diagnosis/findings.h"
#include "fixtures/node/root.h"
#include "tools/gdrcheck/options.h"

__attribute__((constructor)) static void take_root(void)
{
    const char *root = getenv("NODE_ROOT");
    if (root) {
        exit_on(node_use_root(root));
        return;
    }
    for (const struct rating *rating = ratings; rating < ratings + CONDITION_COUNT; rating++)
        printf("| `%s` | %s | %s |\n", rating->id, severity_name(rating->severity),
               rating->summary);
    exit(EXIT_SUCCESS);
}
