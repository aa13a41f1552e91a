/* gdrcheck's command line, a word on each line of the input. Nothing is run. */
#include <string.h>

#include "ci/fuzz/support/fuzz.h"
#include "tools/gdrcheck/options.h"

CASE(gdr, write, .claim = "It is here for patterns to match.")
{
}

static void parse(const uint8_t *data, size_t size)
{
    static const enum command commands[] = {RUN, LIST, DOCTOR, CAPTURE};
    static struct options options;
    int count;
    parse_options(&options, commands[size % COUNT(commands)], input_words(data, size, &count), 1);
    HOLDS(options.settings.jobs && options.settings.repeat && *options.node);
    HOLDS(options.format < FORMAT_COUNT && options.skip_status <= UINT8_MAX);
    HOLDS(!strchr(options.repeated, '\n'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* It would open whatever file the input names. */
    if (memmem(data, size, "--expect", strlen("--expect")) ||
        memmem(data, size, "--suites", strlen("--suites")))
        return 0;
    int status = in_child(parse, data, size);
    HOLDS(status == 0 || status == EXIT_TROUBLE);
    return 0;
}
