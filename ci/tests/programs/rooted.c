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

static void log_as_kernel(const char *message)
{
    FILE *log = fopen(scratch_text(HERE, "%s/dev/kmsg", node_root()), "ae");
    if (!log)
        broken_at(HERE, "the node has no log");
    fprintf(log, "3,2,2,-;%s\n SUBSYSTEM=pci\n", message);
    CHECK_OK(ERRNO_IF(fclose(log)));
}

PROBE(logged, "logged")
{
    const char *message = getenv("KERNEL_SAYS_IN_DISCOVERY");
    if (message)
        log_as_kernel(message);
}

CASE(logged, noisy, .claim = "The kernel logs $KERNEL_SAYS.")
{
    log_as_kernel(getenv("KERNEL_SAYS"));
}

CASE(logged, quiet, .claim = "The kernel logs nothing.", .surveys = ALL("logged"))
{
    CHECK(true);
}
