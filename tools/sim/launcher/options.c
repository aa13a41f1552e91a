#include "tools/sim/launcher/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/sim/launcher/version.h"
#include "tools/sim/util.h"

#define SEE_HELP "; see gdrcheck-sim --help"

static const char help[] =
    "usage: gdrcheck-sim [--rocm PREFIX] [--gpus N] [--small-bar] [--no-svm]\n"
    "                    [--model mi210|mi300x] [--partitions N] [--integrated]\n"
    "                    [--fault NAME]\n"
    "                    [--guest 6.1|6.12|7 [--nics N] [--no-peermem] [--nodes N]\n"
    "                     [--ram GIB]]\n"
    "                    -- COMMAND...\n"
    "       gdrcheck-sim --on HOST -- COMMAND...\n"
    "       gdrcheck-sim --rewire FAULT|none\n"
    "       gdrcheck-sim --list-faults\n"
    "\n"
    "Runs COMMAND with the real ROCm libraries on a model of the GPU driver.\n"
    "\n"
    "  --rocm PREFIX   the ROCm to use; default: $ROCM_PATH, else the newest in the\n"
    "                  cache, else the system's\n"
    "  --gpus N        0 to 8 GPUs; default: 2\n"
    "  --small-bar     neither the CPU nor a peer can address VRAM\n"
    "  --no-svm        the driver lacks shared virtual memory\n"
    "  --model NAME    mi210 (default), or mi300x, which has no image support\n"
    "  --partitions N  split each mi300x into N, up to 8 in all\n"
    "  --integrated    the first GPU is part of the CPU\n"
    "  --guest SERIES  run in QEMU, on a Debian kernel with Soft-RoCE NICs: those of\n"
    "                  6.12 import dma-bufs, those of 6.1 and 7 do not\n"
    "  --nics N        0 to 8 NICs in the guest; default: 1\n"
    "  --ram GIB       1 to 64 GiB of memory for the guest; default: 4\n"
    "  --no-peermem    the guest cannot register VRAM by address\n"
    "  --nodes N       start 1 to 4 guests, n1 and up, joined rail to rail, and run\n"
    "                  COMMAND outside them with GDRCHECK_HOSTS and GDRCHECK_LAUNCH\n"
    "  --on HOST       under --nodes: run a command in that guest\n"
    "  --rewire FAULT  under --nodes: change the fault of the wire\n"
    "  --fault NAME    inject one defect into the driver, HSA, HIP, libibverbs or\n"
    "                  the wire; with --nodes it strikes the last node\n"
    "  --list-faults   show the names, one a line, and what each does\n"
    "  --version       show the version\n"
    "  --help          show this text\n"
    "\n"
    "Exit status: COMMAND's; 2 for bad usage; 125 if the simulator fails; 126 if\n"
    "COMMAND cannot be run; 127 if it is not found.\n";

enum option_id {
    ROCM = 1,
    GPUS,
    SMALL_BAR,
    NO_SVM,
    MODEL,
    PARTITIONS,
    INTEGRATED,
    GUEST,
    NICS,
    RAM,
    NO_PEERMEM,
    NODES,
    ON,
    REWIRE,
    FAULT,
    LIST_FAULTS,
    SHOW_VERSION,
    HELP = 'h'
};

static const struct option known_options[] = {
    {"rocm", required_argument, NULL, ROCM},
    {"gpus", required_argument, NULL, GPUS},
    {"small-bar", no_argument, NULL, SMALL_BAR},
    {"no-svm", no_argument, NULL, NO_SVM},
    {"model", required_argument, NULL, MODEL},
    {"partitions", required_argument, NULL, PARTITIONS},
    {"integrated", no_argument, NULL, INTEGRATED},
    {"guest", required_argument, NULL, GUEST},
    {"nics", required_argument, NULL, NICS},
    {"ram", required_argument, NULL, RAM},
    {"no-peermem", no_argument, NULL, NO_PEERMEM},
    {"nodes", required_argument, NULL, NODES},
    {"on", required_argument, NULL, ON},
    {"rewire", required_argument, NULL, REWIRE},
    {"fault", required_argument, NULL, FAULT},
    {"list-faults", no_argument, NULL, LIST_FAULTS},
    {"version", no_argument, NULL, SHOW_VERSION},
    {"help", no_argument, NULL, HELP},
    {0},
};

static int count_for(const char *option, const char *text, int least, int most)
{
    int count;
    if (!parse_count(text, most, &count) || count < least)
        die(STATUS_USAGE, "%s takes a number from %d to %d, not '%s'", option, least, most, text);
    return count;
}

static enum guest guest_named(const char *series)
{
    for (enum guest guest = GUEST_NONE + 1; guest < GUEST_COUNT; guest++)
        if (!strcmp(series, guest_kernels[guest].series))
            return guest;
    die(STATUS_USAGE, "--guest takes 6.1, 6.12 or 7, not '%s'", series);
}

static enum model model_named(const char *name)
{
    for (enum model model = 0; model < MODEL_COUNT; model++)
        if (!strcmp(name, gpu_models[model].name))
            return model;
    die(STATUS_USAGE, "--model takes mi210 or mi300x, not '%s'", name);
}

static void choose_fault(struct settings *node, const char *name)
{
    if (node->fault)
        die(STATUS_USAGE, "--fault can be given only once");
    node->fault = fault_named(name);
    if (!node->fault)
        die(STATUS_USAGE, "there is no fault '%s'; see gdrcheck-sim --list-faults", name);
}

static enum fault wire_fault_named(const char *name)
{
    enum fault fault = fault_named(name);
    if (strcmp(name, "none") != 0 && fault_entry(fault).layer != IN_WIRE)
        die(STATUS_USAGE, "the wire has no fault '%s'; see gdrcheck-sim --list-faults", name);
    return fault;
}

/* The wire is no part of a node, so no guest is told of its fault. */
static void move_fault_to_wire(struct options *options)
{
    if (!options->nodes)
        die(STATUS_USAGE, "a fault of the wire needs --nodes" SEE_HELP);
    options->wire_fault = options->node.fault;
    options->node.fault = NO_FAULT;
    need_rails_for(options->wire_fault, options->node.nics);
}

void need_rails_for(enum fault fault, int rails)
{
    int least = fault == RAILS_SWAPPED || fault == RAILS_ISOLATED ? 2 : fault != NO_FAULT;
    if (rails < least)
        die(STATUS_USAGE, "%s needs --nics %d or more", fault_entry(fault).name, least);
}

static void list_faults(void)
{
    static const char *const layers[] = {
        [IN_DRIVER] = "driver", [IN_HSA] = "hsa", [IN_HIP] = "hip",
        [IN_VERBS] = "verbs",   [IN_UCX] = "ucx", [IN_WIRE] = "wire"};
    for (enum fault fault = NO_FAULT + 1; fault < FAULT_COUNT; fault++) {
        struct fault_entry entry = fault_entry(fault);
        printf("%-25s %-6s %s\n", entry.name, layers[entry.layer], entry.defect);
    }
}

static _Noreturn void end_after_printing(void)
{
    if (fflush(stdout) || ferror(stdout))
        die_unable_to("write to standard output");
    exit(EXIT_SUCCESS);
}

static void split_gpus(struct settings *node)
{
    if (node->partitions > 1 && node->model != MODEL_MI300X)
        die(STATUS_USAGE, "--partitions needs --model mi300x");
    node->gpus *= partitions_of(node);
    if (node->gpus > MAX_GPUS)
        die(STATUS_USAGE, "that makes %d partitions, and %d is the most", node->gpus, MAX_GPUS);
}

struct options parse_options(int argc, char **argv)
{
    struct options options = {.node = default_settings};
    const char *needs_guest = NULL;
    int given = 0;
    for (;; given++) {
        const char *word = argv[optind];
        /* '+' stops at the command, whose options are its own; ':' leaves the messages to us. */
        int id = getopt_long(argc, argv, "+:h", known_options, NULL);
        if (id == -1)
            break;
        switch (id) {
        case ROCM:
            options.rocm = optarg;
            break;
        case GPUS:
            options.node.gpus = count_for("--gpus", optarg, 0, MAX_GPUS);
            break;
        case SMALL_BAR:
            options.node.large_bar = false;
            break;
        case NO_SVM:
            options.node.svm = false;
            break;
        case MODEL:
            options.node.model = model_named(optarg);
            break;
        case PARTITIONS:
            options.node.partitions = count_for("--partitions", optarg, 0, MAX_GPUS);
            break;
        case INTEGRATED:
            options.node.integrated = true;
            break;
        case GUEST:
            options.node.guest = guest_named(optarg);
            break;
        case NICS:
            needs_guest = "--nics";
            options.node.nics = count_for("--nics", optarg, 0, MAX_NICS);
            break;
        case RAM:
            needs_guest = "--ram";
            options.node.ram_gib = count_for("--ram", optarg, 1, MOST_RAM_GIB);
            break;
        case NO_PEERMEM:
            needs_guest = "--no-peermem";
            options.node.peer_memory = false;
            break;
        case NODES:
            needs_guest = "--nodes";
            options.nodes = count_for("--nodes", optarg, 1, MAX_NODES);
            break;
        case ON:
            options.host = optarg;
            break;
        case REWIRE:
            options.rewire = true;
            options.wire_fault = wire_fault_named(optarg);
            break;
        case FAULT:
            choose_fault(&options.node, optarg);
            if (fault_entry(options.node.fault).layer == IN_VERBS)
                needs_guest = "a fault in libibverbs";
            break;
        case LIST_FAULTS:
            list_faults();
            end_after_printing();
        case SHOW_VERSION:
            printf("gdrcheck-sim %s\n", version);
            end_after_printing();
        case HELP:
            fputs(help, stdout);
            end_after_printing();
        case ':':
            die(STATUS_USAGE, "%s needs a value" SEE_HELP, word);
        default:
            die(STATUS_USAGE, "unknown option '%s'" SEE_HELP, word);
        }
    }
    if ((options.host || options.rewire) && given > 1)
        die(STATUS_USAGE, "%s takes no other option" SEE_HELP, options.host ? "--on" : "--rewire");
    if (needs_guest && options.node.guest == GUEST_NONE)
        die(STATUS_USAGE, "%s needs --guest" SEE_HELP, needs_guest);
    if (fault_entry(options.node.fault).layer == IN_WIRE)
        move_fault_to_wire(&options);
    if (options.rewire && optind < argc)
        die(STATUS_USAGE, "--rewire takes no command" SEE_HELP);
    if (!options.rewire && optind >= argc)
        die(STATUS_USAGE, "no command given" SEE_HELP);
    split_gpus(&options.node);
    options.command = argv + optind;
    return options;
}
