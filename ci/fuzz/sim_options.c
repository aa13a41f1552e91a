/* gdrcheck-sim's command line, a word on each line of the input. Nothing is run. */
#include <string.h>

#include "ci/fuzz/support/fuzz.h"
#include "tools/sim/launcher/options.h"
#include "tools/sim/util.h"

static void parse(const uint8_t *data, size_t size)
{
    int count;
    char **words = input_words(data, size, &count);
    struct options options = parse_options(count, words);
    HOLDS(options.rewire == !*options.command && options.nodes <= MAX_NODES);
    HOLDS(options.node.gpus <= MAX_GPUS && options.node.nics <= MAX_NICS);

    /* The model must see the node that was asked for. */
    char asked[256], seen[sizeof asked];
    HOLDS(settings_to_environment(&options.node));
    struct settings node = settings_from_environment();
    settings_describe(&options.node, asked, sizeof asked);
    settings_describe(&node, seen, sizeof seen);
    HOLDS(strcmp(asked, seen) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int status = in_child(parse, data, size);
    HOLDS(status == 0 || status == STATUS_USAGE);
    return 0;
}
