/* The Slurm allocation that gdrcheck runs in. */
#ifndef TOOLS_GDRCHECK_CLUSTER_SLURM_H
#define TOOLS_GDRCHECK_CLUSTER_SLURM_H

#include "tools/gdrcheck/cluster/launch.h"

/* Its list of nodes, or NULL outside one. Unlike the job's record, it keeps a node that failed. */
const char *slurm_nodes(void);
/* Makes srun the launcher, with the devices that the job holds. Returns the problem, or NULL. */
char *slurm_prepare(struct launcher *launcher);
/* From the text of `scontrol --details show job`: srun's --gres option for each node. */
json_t *slurm_devices(const char *job);

#endif
