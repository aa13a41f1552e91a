/* The phrases that the terminal and the page share. The caller frees each `char *`. */
#ifndef TOOLS_GDRCHECK_MERGE_WORDS_H
#define TOOLS_GDRCHECK_MERGE_WORDS_H

#include "tools/gdrcheck/merge/cluster.h"

const char *state_name(enum state state);
const char *state_meaning(enum state state);
/* The ending of a regular noun. */
const char *plural(size_t count);

/* "480 passed, 2 failed, 18 skipped" */
char *tally_in_words(const struct tally *sum);
/* The same, with what else a reader must know: that it is simulated, incomplete or unproven. */
char *member_in_words(const struct member *member);
/* "2 of 100 nodes failed, 1 did not finish; 8 have warnings (node.pcie_acs)" */
char *cluster_verdict(const struct cluster *cluster);
/* NULL if no run is simulated. */
char *simulation_notice(const struct cluster *cluster);
/* What fabric.rails says if some rails do not reach each other; otherwise NULL. */
char *rails_notice(const struct cluster *cluster);

#endif
