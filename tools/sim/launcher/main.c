/* gdrcheck-sim: runs a command on a simulated node. See docs/simulator.md. */
#include "tools/sim/command.h"
#include "tools/sim/launcher/cluster.h"
#include "tools/sim/launcher/environment.h"
#include "tools/sim/launcher/guest.h"
#include "tools/sim/launcher/remote.h"

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    if (options.host)
        return remote_run(options.host, options.command);
    if (options.rewire)
        return remote_rewire(options.wire_fault);

    struct rocm rocm;
    rocm_choose(options.rocm, &rocm);
    rocm_keep_compiled_kernels();
    const struct words own_words = {argv, options.command - argv};
    if (options.nodes)
        return cluster_run(&options, &rocm, &own_words);

    /* Before the environment changes, which is meant for the command and not for QEMU. */
    struct machine machine;
    bool in_guest = options.node.guest != GUEST_NONE;
    if (in_guest)
        machine_start(&machine, &options.node, ALONE);
    simulate_in_environment(&options.node, &rocm, &own_words);
    return in_guest ? guest_run(&machine, options.command) : become_command(options.command);
}
