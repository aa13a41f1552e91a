/* What the parts of the page share. */
#ifndef TOOLS_GDRCHECK_MERGE_PAGE_PARTS_H
#define TOOLS_GDRCHECK_MERGE_PAGE_PARTS_H

#include <stdio.h>

#include "tools/gdrcheck/merge/groups.h"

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
size_t node_number(const struct page *page, const struct member *member);
/* An equal part of an allowance, so that the page stays small whatever failed. */
size_t share_of(size_t allowance, size_t takers);

void put_grid(const struct page *page);
void put_node_details(const struct page *page, const struct member *member);
void put_failures(const struct page *page);
void put_skips(const struct page *page);
void put_differences(const struct page *page);

/* What to do about a cause, beyond what the result's message says. NULL if there is nothing. */
const char *remedy_for(const struct result *result);

#endif
