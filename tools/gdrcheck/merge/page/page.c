#include "tools/gdrcheck/merge/page/page.h"

#include <stdlib.h>
#include <string.h>

#include "tools/gdrcheck/merge/page/parts.h"
#include "tools/gdrcheck/merge/words.h"
#include "tools/gdrcheck/options.h"

static void put_head(const struct page *page)
{
    put(page,
        "<!DOCTYPE html>\n<html lang=en>\n<head>\n<meta charset=utf-8>\n"
        "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
        "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
        "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
        "<title>gdrcheck: %S</title>\n",
        cluster_verdict(page->cluster));
    fprintf(page->out, "<style>\n%s</style>\n", page_style);
    put(page,
        "<noscript><style>#grid>.node>.more{display:block}#tools{display:none}</style></noscript>\n"
        "</head>\n<body>\n");
}

/* Takes over the list, and leaves the line out if that is empty. */
static void put_verdict_line(const struct page *page, const char *class, const char *name,
                             const char *meaning, struct member_list members)
{
    if (members.count) {
        put(page, "<tr><td><span class=\"tag %s\">%s</span><td class=count>%z<td>", class, name,
            members.count);
        put_node_names(page, &members);
        put(page, "<td class=faint>%s\n", meaning);
    }
    free(members.items);
}

static void put_verdict(const struct page *page)
{
    const struct cluster *cluster = page->cluster;
    enum state worst = 0;
    while (!cluster->in_state[worst])
        worst++;
    struct member_list odd = {0};
    FOR_EACH(member, cluster->members)
        if (page->differs[node_number(page, member)])
            PUSH(odd, member);

    put(page,
        "<header id=verdict class=%s>\n<p class=faint>gdrcheck " VERSION
        ": GPU-direct RDMA</p>\n<h1>%S%s</h1>\n<table>\n",
        worst == STATE_PASSED && odd.count ? "odd" : state_name(worst), cluster_verdict(cluster),
        worst == STATE_PASSED && odd.count ? ", but they are not alike" : "");
    for (enum state state = 0; state < STATE_COUNT; state++) {
        struct member_list members = {0};
        FOR_EACH(member, cluster->members)
            if (member->state == state)
                PUSH(members, member);
        put_verdict_line(page, state_name(state), state_name(state), state_meaning(state), members);
    }
    put_verdict_line(page, "odd", "differs",
                     "Versions or results are not those of the largest group.", odd);
    put(page, "</table>\n");
    char *notice = simulation_notice(cluster);
    if (notice)
        put(page, "<p class=notice>%S</p>\n", notice);
    put(page, "</header>\n");
}

static void put_tools(const struct page *page)
{
    const struct cluster *cluster = page->cluster;
    put(page, "<div id=tools><input id=filter type=search aria-label=Filter autocomplete=off "
              "placeholder=\"Filter by node, case, cause or message\">\n"
              "<label><input id=trouble type=checkbox autocomplete=off> Hide nodes that passed "
              "and agree</label>\n<output id=shown class=faint></output>\n");
    if (cluster->in_state[STATE_FAILED] || cluster->in_state[STATE_INCOMPLETE])
        put(page, "<a href=\"#failures\">Failures</a>\n");
    if (memchr(page->differs, true, cluster->members.count))
        put(page, "<a href=\"#differences\">Odd ones out</a>\n");
    put(page, "</div>\n<main>\n");
}

void write_html_page(FILE *out, struct cluster *cluster)
{
    struct page page = {out, cluster, groups_of(cluster), allocate(cluster->members.count)};
    FOR_EACH(group, page.groups)
        FOR_EACH(member, group->members)
            page.differs[node_number(&page, *member)] =
                group != page.groups.items && (*member)->saved.run.complete;
    put_head(&page);
    put_verdict(&page);
    put_tools(&page);
    put_grid(&page);
    put_failures(&page);
    put_differences(&page);
    put_skips(&page);
    fprintf(out, "</main>\n<script>\n%s</script>\n</body>\n</html>\n", page_script);
    groups_free(&page.groups);
    free(page.differs);
}
