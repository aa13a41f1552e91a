#include <stdlib.h>
#include <string.h>

#include "framework/report/escape.h"
#include "tools/gdrcheck/merge/host_list.h"
#include "tools/gdrcheck/merge/page/parts.h"

enum { MOST_LINKS = 10, SMALLEST_SHARE = 3 };

void put(const struct page *page, const char *markup, ...)
{
    va_list arguments;
    va_start(arguments, markup);
    for (const char *mark; (mark = strchr(markup, '%')); markup = mark + 2) {
        fwrite(markup, 1, (size_t)(mark - markup), page->out);
        if (mark[1] == 'z') {
            fprintf(page->out, "%zu", va_arg(arguments, size_t));
            continue;
        }
        char *text = va_arg(arguments, char *);
        put_escaped(page->out, AS_XML_ATTRIBUTE, text);
        if (mark[1] == 'S')
            free(text);
    }
    fputs(markup, page->out);
    va_end(arguments);
}

size_t node_number(const struct page *page, const struct member *member)
{
    return (size_t)(member - page->cluster->members.items);
}

void put_node_numbers(const struct page *page, const struct member_list *members)
{
    const struct member **items = members->items;
    put(page, " data-nodes=\"");
    for (size_t first = 0, end = 1; end <= members->count; end++)
        if (end == members->count || items[end] != items[end - 1] + 1) {
            put(page, "%s%z-%z", first ? " " : "", node_number(page, items[first]),
                node_number(page, items[end - 1]));
            first = end;
        }
    put(page, "\"");
}

/* Lets the line break after each comma, so that it does not break inside a number. */
static void put_host_list(const struct page *page, const struct member_list *members)
{
    char *list = host_list(members), *rest = list;
    while (rest) {
        put(page, "%s", strsep(&rest, ","));
        fputs(rest ? ",<wbr>" : "", page->out);
    }
    free(list);
}

void put_node_names(const struct page *page, const struct member_list *members)
{
    put(page, "<span class=hosts>");
    if (members->count > MOST_LINKS)
        put_host_list(page, members);
    for (size_t i = 0; members->count <= MOST_LINKS && i < members->count; i++)
        put(page, "%s<a href=\"#node%z\">%s</a>", i ? "," : "",
            node_number(page, members->items[i]), members->items[i]->label);
    put(page, "</span>");
}

void put_fold_button(const struct page *page, char *name, size_t nodes)
{
    put(page, "<button aria-expanded=false data-unfolds=%S>%z nodes</button>", name, nodes);
}

void put_message_text(const struct page *page, const char *message)
{
    static const char mark[] = ". Fix: ";
    const char *fix = message ? strstr(message, mark) : NULL;
    if (fix)
        put(page, "%S<br><b>Fix:</b> %s", format_text("%.*s. ", (int)(fix - message), message),
            fix + strlen(mark));
    else
        put(page, "%s", message);
}

bool is_real_and_whole(const struct member *member)
{
    return member->saved.run.complete && !member->saved.run.simulation;
}

size_t share_of(size_t limit, size_t parts)
{
    size_t share = parts ? limit / parts : limit;
    return share < SMALLEST_SHARE ? SMALLEST_SHARE : share;
}
