#include "tools/gdrcheck/run/workers.h"

#include <sched.h>
#include <stdlib.h>

#include "fixtures/gdr/pairs.h"
#include "fixtures/node/files.h"
#include "framework/inventory.h"

static cpu_set_t allowed;
/* For each of the node's GPUs, the allowed CPUs of its NUMA node; all of them if it has none. */
static cpu_set_t *near_gpu;

/* A container may have a quota, "MICROSECONDS PERIOD", in place of fewer CPUs. */
static size_t usable_cpus(void)
{
    size_t count = (size_t)CPU_COUNT(&allowed);
    char *rest = kept(node_read("/sys/fs/cgroup/cpu.max"));
    size_t quota = rest ? strtoull(rest, &rest, 10) : 0,
           period = quota ? strtoull(rest, NULL, 10) : 0;
    size_t by_quota = period ? round_up(quota, period) / period : count;
    return by_quota < count ? by_quota : count;
}

/* The list is such as "0-47,96-143". */
static cpu_set_t cpus_near(const struct pci_device *pci)
{
    cpu_set_t near;
    CPU_ZERO(&near);
    for (char *at = pci ? kept(node_read("%s/local_cpulist", pci->folder)) : NULL; at && *at;) {
        unsigned long first = strtoul(at, &at, 10),
                      last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, &near);
        at = *at == ',' ? at + 1 : NULL;
    }
    CPU_AND(&near, &near, &allowed);
    return CPU_COUNT(&near) ? near : allowed;
}

static void move_near_gpu(const struct cell *cell)
{
    const struct node_device *gpu = node_gpu_named(this_node(), cell_value(cell, "gpu"));
    sched_setaffinity(0, sizeof allowed, gpu ? &near_gpu[gpu - this_node()->gpus.items] : &allowed);
}

void give_each_gpu_a_worker(struct run_settings *settings)
{
    const struct node *node = this_node();
    size_t gpus = 0;
    FOR_EACH(gpu, node->gpus) {
        /* A worker that had once used such a GPU would keep the others from it. */
        if (same(inventory_property(gpu->name, "exclusive"), "yes"))
            return;
        gpus += gpu->seen;
    }
    if (gpus < 2 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    size_t cpus = usable_cpus();
    if (cpus < 2)
        return;

    near_gpu = kept(allocate(node->gpus.count * sizeof *near_gpu));
    FOR_EACH(gpu, node->gpus)
        near_gpu[gpu - node->gpus.items] = cpus_near(gpu->pci);
    settings->jobs = (unsigned)(gpus < cpus ? gpus : cpus);
    settings->exclusive = true;
    settings->prepare = move_near_gpu;
}
