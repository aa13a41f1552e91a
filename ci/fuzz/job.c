/*
 * doctor on a RoCE node of which the input is the environment, a line for each variable, and also
 * nccl.conf and each routing table. In a whole sysroot, few mutations would reach these.
 */
#include <stdlib.h>
#include <string.h>

#include "ci/fuzz/support/fuzz.h"
#include "tools/gdrcheck/options.h"

#define NEXT "\n--\n"
#define BUS "sys/devices/pci0000:00/0000:00:01.0/"
#define DEVICE(address, vendor, class, driver)                                                     \
    "sys/bus/pci/devices/" address " -> /" BUS address NEXT BUS address                            \
    "/vendor\n" vendor NEXT BUS address "/class\n" class NEXT BUS address                          \
        "/driver -> /" driver NEXT
#define PORT(file, value) "sys/class/infiniband/mlx5_0/ports/1/" file "\n" value NEXT
#define GID(index, address)                                                                        \
    PORT("gids/" index, address)                                                                   \
    PORT("gid_attrs/types/" index, "RoCE v2") PORT("gid_attrs/ndevs/" index, "rail0")

static const char *const node[] = {
    DEVICE("0000:01:00.0", "0x1002", "0x120000", "amdgpu"),
    DEVICE("0000:02:00.0", "0x15b3", "0x020000", "mlx5_core"),
    "sys/devices/virtual/kfd/kfd/topology/nodes/1/properties\nsimd_count 4\nlocation_id 256",
    "sys/class/infiniband/mlx5_0/device -> /" BUS "0000:02:00.0",
    "sys/class/infiniband/mlx5_0/tc/1/traffic_class\nGlobal tclass=106",
    "sys/class/infiniband_verbs/uverbs0/ibdev\nmlx5_0",
    "sys/class/net/rail0/mtu\n4200",
    PORT("state", "4: ACTIVE") PORT("link_layer", "Ethernet"),
    GID("0", "fe80:0000:0000:0000:0000:0000:0000:0001"),
    GID("1", ""),
};

static void diagnose(const uint8_t *data, size_t size)
{
    static struct options options;
    (void)data, (void)size;
    parse_options(&options, DOCTOR, (char *[]){"--sysroot", (char *)tree_root(), NULL}, 0);
    exit(doctor_command(&options));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool is_built;
    for (size_t i = 0; !is_built && i < COUNT(node); i++)
        tree_fill((const uint8_t *)node[i], strlen(node[i]));
    is_built = true;
    /* The family of the GID decides which routing table is read. */
    const char *gid = memchr(data, '\t', size) ? "0000:0000:0000:0000:0000:ffff:0a01:0002"
                                               : "fd00:1234:0000:0000:0000:0000:0000:0002";
    tree_write("sys/class/infiniband/mlx5_0/ports/1/gids/1", gid, strlen(gid));
    FOR_EACH_NAME(path, ALL("proc/net/route", "proc/net/route_by_rule", "proc/net/ipv6_route",
                            "etc/nccl.conf"))
        tree_write(*path, data, size);
    char *variables = input_text(data, size);
    for (char *end = variables; (end = strchr(end, '\n'));)
        *end++ = '\0';
    tree_write("proc/self/environ", variables, size);
    free(variables);
    HOLDS(in_child(diagnose, data, size) <= EXIT_FAILED);
    return 0;
}
