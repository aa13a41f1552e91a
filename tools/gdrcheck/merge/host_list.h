/* Names of nodes as Slurm's commands take them: "n1,n2", or for many "n[001-099,101]". */
#ifndef TOOLS_GDRCHECK_MERGE_HOST_LIST_H
#define TOOLS_GDRCHECK_MERGE_HOST_LIST_H

#include "tools/gdrcheck/merge/cluster.h"

/* The caller frees the list. */
char *host_list(const struct member_list *members);
char *hosts_in_state(const struct cluster *cluster, enum state state);

#endif
