/*
 * A run on the sysroot in $NODE_ROOT whose probes and cases are replaced by the lines of $SCRIPT,
 * for hardware and outcomes that the simulator does not have. It prints the run's JSON.
 *
 *     device CLASS NAME PCI
 *     unmet DEVICE NEED CAUSE
 *     result CASE GPU NIC ROUTE STATUS CAUSE [KEY=VALUE...]      with - for no route or cause
 */
#include <stdlib.h>
#include <string.h>

#include "fixtures/gdr/pairs.h"
#include "fixtures/node/root.h"
#include "framework/report/formats.h"
#include "tools/gdrcheck/run/description.h"

static char *next_word(char **line)
{
    char *word = strsep(line, " ");
    return same(word, "-") ? NULL : word;
}

static void add_result(struct run *run, char *line)
{
    struct cell cell = {0};
    const char *name = next_word(&line);
    FOR_EACH_NAME(axis, ALL("gpu", "nic", "route")) {
        const char *value = next_word(&line);
        if (value)
            cell.at[cell.count++] = (struct coordinate){*axis, value};
    }
    enum status status = STATUS_PASS;
    for (const char *word = next_word(&line); !same(status_name(status), word);)
        status++;
    const char *cause = next_word(&line);
    struct result *result = run_add(run, "gdr", name, &cell);
    result_settle(result, status, cause, cause);
    for (char *value; (value = next_word(&line));) {
        char *key = strsep(&value, "=");
        PUSH(result->observed, (struct observation){key, value, false});
    }
}

static void take_line(struct run *run, char *line)
{
    const char *kind = next_word(&line);
    if (same(kind, "result")) {
        add_result(run, line);
        return;
    }
    char *first = next_word(&line), *second = next_word(&line), *third = next_word(&line);
    if (same(kind, "device"))
        PUSH(inventory.devices,
             (struct found_device){.class = first, .name = second, .pci = third, .selected = true});
    else if (same(kind, "unmet"))
        PUSH(inventory.answers, (struct need_answer){first, second, {third, third}});
}

/* It runs before main(), which it replaces. */
__attribute__((constructor)) static void run_script(int argc, char **argv)
{
    static struct options options;
    static struct run run = {.version = VERSION, .node = "scripted", .complete = true};
    (void)argc;
    exit_on(node_use_root(getenv("NODE_ROOT")));
    parse_options(&options, RUN, argv, 1);
    char *rest = kept(copy_text(getenv("SCRIPT")));
    for (char *line; (line = strsep(&rest, "\n"));)
        take_line(&run, line);
    examine_node(options.gpus, options.nics);
    describe_run(&run, &options);
    requirements_judge(&options.requirements, &run);
    write_json(stdout, &run);
    exit(EXIT_SUCCESS);
}
