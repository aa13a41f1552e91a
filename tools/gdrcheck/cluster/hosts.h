/* The names of the nodes, from a list in Slurm's syntax or from a file. */
#ifndef TOOLS_GDRCHECK_CLUSTER_HOSTS_H
#define TOOLS_GDRCHECK_CLUSTER_HOSTS_H

#include "tools/gdrcheck/merge/texts.h"

#include "framework/util.h"

enum { MOST_HOSTS = 65536, LONGEST_HOST = 240 };

/* Zeroed to begin with. A name that is given twice keeps its first place. */
struct hosts {
    ARRAY(const char *) names;
    struct texts texts;
    size_t given;  /* names, with the repeats */
    bool for_srun; /* accepts whatever Slurm may call a node, which no shell must ever see */
};

/* Each adds to the hosts, and returns the problem in words, or NULL. */

/* Such as "n[01-16,20],login1". */
char *hosts_parse_list(struct hosts *hosts, const char *list);
char *hosts_parse_file(struct hosts *hosts, const char *name, const char *text, size_t size);
/* A list, or @FILE. */
char *hosts_read(struct hosts *hosts, const char *value);

void hosts_free(struct hosts *hosts);

#endif
