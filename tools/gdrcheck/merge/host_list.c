#include "tools/gdrcheck/merge/host_list.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A few names are spelt out, so that they can be searched for. */
enum { MOST_SPELT_OUT = 10, MOST_DIGITS = 9 };

struct host {
    const char *name;
    int stem, digits; /* the lengths of its two parts */
    unsigned long number;
};

static struct host split(const char *name)
{
    struct host host = {name, (int)strlen(name), 0, 0};
    /* The 2 in n1~2 was added by give_labels(), and is no part of a range. */
    while (host.stem && host.digits < MOST_DIGITS && !strchr(name, '~') &&
           isdigit((unsigned char)name[host.stem - 1])) {
        host.stem--;
        host.digits++;
    }
    host.number = strtoul(name + host.stem, NULL, 10);
    return host;
}

static int by_stem(const struct host *a, const struct host *b)
{
    int order = strncmp(a->name, b->name, (size_t)(a->stem < b->stem ? a->stem : b->stem));
    return order ? order : a->stem - b->stem;
}

static int by_stem_and_number(const void *left, const void *right)
{
    const struct host *a = left, *b = right;
    int order = by_stem(a, b);
    if (!order)
        order = a->digits - b->digits;
    return order ? order : strcmp(a->name, b->name);
}

/* n10 follows n9 and n09, but n010 follows only n009. */
static bool follows(const struct host *host, const struct host *previous)
{
    return host->number == previous->number + 1 &&
           (host->digits == previous->digits || host->name[host->stem] != '0');
}

static void append_ranges(char **list, const struct host *hosts, size_t count)
{
    append_text(list, "%.*s", hosts->stem, hosts->name);
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end < count && follows(&hosts[end], &hosts[end - 1]))
            continue;
        append_text(list, "%c%s", first ? ',' : '[', hosts[first].name + hosts->stem);
        if (end - first > 1)
            append_text(list, "-%s", hosts[end - 1].name + hosts->stem);
        first = end;
    }
    append_text(list, "]");
}

char *host_list(const struct member_list *members)
{
    struct host *hosts = allocate(members->count * sizeof *hosts);
    for (size_t i = 0; i < members->count; i++)
        hosts[i] = split(members->items[i]->label);
    qsort(hosts, members->count, sizeof *hosts, by_stem_and_number);

    char *list = copy_text("");
    for (size_t first = 0, end = 1; end <= members->count; end++) {
        if (end < members->count && members->count > MOST_SPELT_OUT && hosts[first].digits &&
            !by_stem(&hosts[first], &hosts[end]))
            continue;
        append_text(&list, "%s%s", first ? "," : "", end - first == 1 ? hosts[first].name : "");
        if (end - first > 1)
            append_ranges(&list, hosts + first, end - first);
        first = end;
    }
    free(hosts);
    return list;
}

char *hosts_in_state(const struct cluster *cluster, enum state state)
{
    struct member_list members = {0};
    FOR_EACH(member, cluster->members)
        if (member->state == state)
            PUSH(members, member);
    char *list = host_list(&members);
    free(members.items);
    return list;
}
