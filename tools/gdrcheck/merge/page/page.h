/* A cluster as one HTML page that needs no other file, and reads well without its script. */
#ifndef TOOLS_GDRCHECK_MERGE_PAGE_PAGE_H
#define TOOLS_GDRCHECK_MERGE_PAGE_PAGE_H

#include <stdio.h>

#include "tools/gdrcheck/merge/cluster.h"

void write_html_page(FILE *out, struct cluster *cluster);

#endif
