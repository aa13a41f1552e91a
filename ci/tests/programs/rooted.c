/* gdrcheck on the sysroot in $NODE_ROOT. Without one, it prints the table of severities. */
#include <stdio.h>
#include <stdlib.h>

#include "fixtures/diagnosis/findings.h"
#include "fixtures/node/root.h"
#include "framework/fixture.h"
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

SUITE(logged, .order = 100, .only_when_named = true);

CASE(logged, noisy, .claim = "The kernel logs $KERNEL_SAYS.")
{
    FILE *log = fopen(scratch_text(HERE, "%s/dev/kmsg", node_root()), "ae");
    if (!log)
        broken_at(HERE, "the node has no log");
    fprintf(log, "3,2,2,-;%s\n SUBSYSTEM=pci\n", getenv("KERNEL_SAYS"));
    CHECK_OK(ERRNO_IF(fclose(log)));
}

CASE(logged, quiet, .claim = "The kernel logs nothing.")
{
    CHECK(true);
}
