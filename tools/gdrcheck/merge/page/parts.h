/* What the parts of the page share. */
#ifndef TOOLS_GDRCHECK_MERGE_PAGE_PARTS_H
#define TOOLS_GDRCHECK_MERGE_PAGE_PARTS_H

#include <stdio.h>

#include "tools/gdrcheck/merge/groups.h"

/* Fewer nodes than this that are fine keep their own rows. */
enum { FEWEST_FOLDED = 4 };

struct page {
    FILE *out;
    const struct cluster *cluster;
    struct groups groups;
    bool *differs; /* for each node: it is complete, and not in the largest group */
};

extern const char page_style[], page_script[];

/*
 * Writes the markup, in which %s stands for a text, %S for a text that is then freed, and %z for
 * a size_t. Texts are escaped for elements and quoted attributes alike, and may be NULL.
 */
void put(const struct page *page, const char *markup, ...);
/* The attribute by which the filter ties an entry to nodes. They are in the cluster's order. */
void put_node_numbers(const struct page *page, const struct member_list *members);
/* Links to a few nodes, or a host list of many. */
void put_node_names(const struct page *page, const struct member_list *members);
/* The button that shows the rows whose data-fold is `name`. Frees the name. */
void put_fold_button(const struct page *page, char *name, size_t nodes);
/* A result's message, with its fix on a line of its own. */
void put_message_text(const struct page *page, const char *message);
/* The passes of any other run are hatched, never green. */
bool is_real_and_whole(const struct member *member);
size_t node_number(const struct page *page, const struct member *member);
/* Divides a limit evenly, so that the page stays small however much failed. */
size_t share_of(size_t limit, size_t parts);

/* Whether the page shows the observation as a figure. */
bool is_figure(const struct observation *observation);
/* From 0 to 10^15, whatever the file says. */
long long figure_of(const struct observation *observation);
/* "392" for 391,700, with three digits. The caller frees it. */
char *in_thousands(long long figure);

void put_fabric_map(const struct page *page);
void put_perf_map(const struct page *page);
void put_figures(const struct page *page);
void put_grid(const struct page *page);
void put_node_details(const struct page *page, const struct member *member);
void put_failures_and_warnings(const struct page *page);
void put_skips(const struct page *page);
void put_differences(const struct page *page);

/* What to do about a cause, beyond what the result's message says. NULL if there is nothing. */
const char *remedy_for(const struct result *result);

#endif
