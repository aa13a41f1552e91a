#include "tools/gdrcheck/merge/page/page.h"

#include <stdlib.h>
#include <string.h>

#include "tools/gdrcheck/merge/page/parts.h"
#include "tools/gdrcheck/merge/problems.h"
#include "tools/gdrcheck/merge/words.h"
#include "tools/gdrcheck/options.h"

static void put_head(const struct page *page)
{
    put(page,
        "<!DOCTYPE html>\n<html lang=en class=scriptless>\n<head>\n<meta charset=utf-8>\n"
        "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
        "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
        "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
        "<title>gdrcheck: %S</title>\n",
        cluster_verdict(page->cluster));
    fprintf(page->out, "<style>\n%s</style>\n<script>\n%s</script>\n</head>\n<body>\n", page_style,
            page_script);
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

static void put_tools(const struct page *page, const struct problems *problems)
{
    const struct cluster *cluster = page->cluster;
    put(page, "<div id=tools><input id=filter type=search aria-label=Filter autocomplete=off "
              "placeholder=\"Filter by node, case, cause or message\">\n"
              "<output id=shown class=faint></output>\n");
    if (problems->count && problems->items[0].state <= STATE_INCOMPLETE)
        put(page, "<a href=\"#failures\">Failures</a>\n");
    if (problems->count && problems->items[problems->count - 1].state == STATE_WARNING)
        put(page, "<a href=\"#warnings\">Warnings</a>\n");
    if (memchr(page->differs, true, cluster->members.count))
        put(page, "<a href=\"#differences\">Odd ones out</a>\n");
    put(page, "</div>\n<main>\n");
}

static void put_problems(const struct page *page, const struct problems *problems)
{
    enum { MOST_ROWS = 200 };
    if (!problems->count)
        return;
    put(page,
        "<section id=problems><h2>Problems <small>%z, by node, device and cause</small></h2>\n"
        "<div class=\"entry scroll\"><table class=list>\n",
        problems->count);
    for (size_t i = 0; i < problems->count && i < MOST_ROWS; i++) {
        const struct problem *problem = &problems->items[i];
        const char *state = state_name(problem->state);
        char message[MESSAGE_SIZE];
        copy_bounded(message, sizeof message, problem->message ? problem->message : "");
        put(page, "<tr");
        put_node_numbers(page, &problem->members);
        put(page, "><td>");
        put_node_names(page, &problem->members);
        put(page, " <td><code>%s</code> <td><span class=\"tag %s\">%s%s</span> <td><code>%s</code>",
            problem->device, state, problem->state <= STATE_INCOMPLETE ? "✕ " : "",
            problem->state <= STATE_INCOMPLETE ? problem->cause : state, problem->subject);
        if (problem->more)
            put(page, " and %z more", problem->more);
        put(page, ": ");
        put_message_text(page, message);
        put(page, "\n");
    }
    if (problems->count > MOST_ROWS)
        put(page, "<tr><td colspan=4 class=faint>and %z more, which gdrcheck report prints",
            problems->count - MOST_ROWS);
    put(page, "</table></div></section>\n");
}

void write_html_page(FILE *out, struct cluster *cluster)
{
    struct page page = {out, cluster, groups_of(cluster, false), allocate(cluster->members.count)};
    FOR_EACH(group, page.groups)
        FOR_EACH(member, group->members)
            page.differs[node_number(&page, *member)] =
                group != page.groups.items && (*member)->saved.run.complete;
    put_head(&page);
    put_verdict(&page);
    struct problems problems = problems_of(cluster);
    put_tools(&page, &problems);
    put_problems(&page, &problems);
    problems_free(&problems);
    put_fabric_map(&page);
    put_grid(&page);
    put_failures_and_warnings(&page);
    put_perf_map(&page);
    put_figures(&page);
    put_differences(&page);
    put_skips(&page);
    put(&page, "</main>\n</body>\n</html>\n");
    groups_free(&page.groups);
    free(page.differs);
}
