#include "tools/gdrcheck/cluster/hosts.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define ALPHANUMERIC DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

#define SLURM_HINT "; from Slurm, sinfo -hN -o %N gives the names alone"

enum { LARGEST_FILE_MIB = 4, MOST_DIGITS = 9 };

/* A launcher may hand the name to a shell, as ssh does for ProxyCommand. It also names a file. */
static bool is_host_name(const struct hosts *hosts, const char *name)
{
    if (strpbrk(name, "/=") || *name == '.')
        return false;
    const char *colon = strchr(name, ':');
    return hosts->for_srun || (*name != '-' && !name[strspn(name, ALPHANUMERIC "._-@:")] &&
                               (!colon || strchr(colon + 1, ':')));
}

static char *add_host(struct hosts *hosts, const char *name)
{
    if (!is_host_name(hosts, name))
        return format_text("\"%s\" is not a host name%s", name,
                           strchr(name, '/')   ? "; a file is given as @FILE"
                           : strchr(name, '=') ? SLURM_HINT
                                               : "");
    if (++hosts->given > MOST_HOSTS)
        return format_text("more than %d hosts", MOST_HOSTS);
    size_t before = hosts->texts.count;
    const char *kept = texts_keep(&hosts->texts, name);
    if (hosts->texts.count > before)
        PUSH(hosts->names, kept);
    return NULL;
}

/* Returns its number of digits, or 0. */
static int take_number(const char **at, unsigned long *number)
{
    size_t digits = strspn(*at, DIGITS);
    *number = strtoul(*at, NULL, 10);
    *at += digits;
    return digits <= MOST_DIGITS ? (int)digits : 0;
}

/* Adds each name that `start` and the pattern give. Each pair of brackets lengthens `start`. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static char *expand(struct hosts *hosts, const char *start, const char *pattern)
{
    char name[LONGEST_HOST + MOST_DIGITS + 1];
    size_t plain = strcspn(pattern, "[]"), length = strlen(start) + plain;
    if (length > LONGEST_HOST)
        return format_text("a name is longer than %d bytes", LONGEST_HOST);
    snprintf(name, sizeof name, "%s%.*s", start, (int)plain, pattern);
    const char *at = pattern + plain, *closing = strchr(at, ']');
    if (!*at)
        return add_host(hosts, name);
    if (!closing || closing == at)
        return format_text("the brackets of \"%.80s\" do not match", pattern);

    char *problem = NULL;
    while (!problem && at++ < closing) {
        unsigned long first, last;
        int width = take_number(&at, &first);
        last = first;
        if (*at == '-' && (at++, !take_number(&at, &last)))
            width = 0;
        if (!width || last < first || (*at != ',' && at != closing))
            return format_text("\"%.80s\": expected rising numbers, as in n[01-16,20]", pattern);
        for (unsigned long number = first; !problem && number <= last; number++) {
            snprintf(name + length, sizeof name - length, "%0*lu", width, number);
            problem = expand(hosts, name, closing + 1);
        }
    }
    return problem;
}

/* Cuts the next term off a list, leaving out the spaces between brackets. NULL at the end. */
static char *next_term(char **list, const char *separators)
{
    char *term = *list + strspn(*list, separators), *from = term, *to = term;
    for (bool in_brackets = false; *from && (in_brackets || !strchr(separators, *from)); from++) {
        in_brackets = *from == '[' || (in_brackets && *from != ']');
        if (!in_brackets || *from != ' ')
            *to++ = *from;
    }
    *list = from + (*from != '\0');
    *to = '\0';
    return *term ? term : NULL;
}

char *hosts_parse_list(struct hosts *hosts, const char *list)
{
    char *copy = copy_text(list), *rest = copy, *problem = NULL;
    tidy_blanks(copy);
    for (char *term; !problem && (term = next_term(&rest, ", \r\n"));)
        problem = expand(hosts, "", term);
    free(copy);
    return problem || hosts->names.count ? problem : copy_text("the list names no host");
}

/* The number of slots in "n1:8", as MPICH has it, or in Slurm's "n1*8". */
static void drop_slots(char *term)
{
    char *mark = strpbrk(term, ":*");
    if (mark && mark > term && mark[1] && !mark[1 + strspn(mark + 1, DIGITS)])
        *mark = '\0';
}

static bool is_heading(const char *term)
{
    FOR_EACH_NAME(word, ALL("host", "hosts", "hostname", "hostnames", "name", "node", "nodes",
                            "nodename", "nodelist"))
        if (strcasecmp(term, *word) == 0)
            return true;
    return false;
}

/* Several words on one line of many are a title, or columns as in /etc/hosts or a spreadsheet. */
static char *parse_line(struct hosts *hosts, char *line, bool is_only_line)
{
    /* A comment of Ansible's, or a spreadsheet's row with an empty first cell. */
    if (*line == ';' && line[strspn(line, "; ")])
        return copy_text("the line starts with ;, so remove that, or put # before a comment");
    char *problem = NULL;
    bool after_name = false, after_variable = false, has_quotes = strpbrk(line, "'\"");
    for (char *term; !problem && (term = next_term(&line, " ,;\"")); after_name = true) {
        /* Open MPI's "slots=8" or a variable of Ansible. */
        if (after_name && strchr(term, '=')) {
            if (has_quotes)
                return NULL;
            after_variable = true;
            continue;
        }
        bool is_count = !term[strspn(term, DIGITS)];
        if (after_variable && is_count)
            continue;
        if (after_name && (!is_only_line || after_variable || is_count))
            return format_text("\"%.80s\" follows a name; write one host on each line, and # "
                               "before a comment%s",
                               term, SLURM_HINT);
        drop_slots(term);
        problem = !hosts->given && is_heading(term)
                      ? format_text("\"%s\" looks like a heading; put # before it", term)
                      : expand(hosts, "", term);
    }
    return problem;
}

char *hosts_parse_file(struct hosts *hosts, const char *name, const char *text, size_t size)
{
    if (size > LARGEST_FILE_MIB * MIB)
        return format_text("%s: larger than %d MiB", name, LARGEST_FILE_MIB);
    if (memchr(text, '\0', size))
        return format_text("%s: has NUL bytes, so it is binary or UTF-16; save it as UTF-8", name);

    ARRAY(struct line {
        char *text;
        size_t number;
    })
    lines = {0};
    char *copy = format_text("%.*s", (int)size, text), *problem = NULL;
    size_t number = 1;
    for (char *line = copy, *next; *line; line = next, number++) {
        char *end = line + strcspn(line, "\r\n");
        next = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
        line[strcspn(line, "#\r\n")] = '\0';
        tidy_blanks(line);
        /* Ansible's "[group]" names no host. */
        bool is_group =
            *line == '[' && !strchr(DIGITS, line[1]) && same(line + strcspn(line, "], :"), "]");
        if (*line && !is_group)
            PUSH(lines, (struct line){line, number});
    }
    for (size_t i = 0; !problem && i < lines.count; i++) {
        char *mistake = parse_line(hosts, lines.items[i].text, lines.count == 1);
        if (mistake)
            problem = format_text("%s:%zu: %s", name, lines.items[i].number, mistake);
        free(mistake);
    }
    free(lines.items);
    free(copy);
    return problem || hosts->names.count ? problem : format_text("%s: names no host", name);
}

char *hosts_read(struct hosts *hosts, const char *value)
{
    if (*value != '@')
        return hosts_parse_list(hosts, value);
    const char *path = value + 1;
    FILE *file = fopen(path, "re");
    if (!file)
        return format_text("cannot read %s: %s", path, strerror(errno));
    char *text = allocate(LARGEST_FILE_MIB * MIB + 1);
    size_t size = fread(text, 1, LARGEST_FILE_MIB * MIB + 1, file);
    char *problem = ferror(file) ? format_text("cannot read %s: %s", path, strerror(errno))
                                 : hosts_parse_file(hosts, path, text, size);
    free(text);
    fclose(file);
    return problem;
}

void hosts_free(struct hosts *hosts)
{
    free(hosts->names.items);
    texts_free(&hosts->texts);
    *hosts = (struct hosts){0};
}
