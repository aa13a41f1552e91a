#include "tools/sim/model/tree.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LINKS = 40 };

/* Takes over the entry's strings. */
static void append(struct tree *tree, struct tree_entry entry)
{
    struct tree_entry *grown = NULL;
    if (entry.path && (entry.text || entry.device))
        grown = reallocarray(tree->entries, tree->count + 1, sizeof entry);
    if (!grown) {
        free(entry.path);
        free(entry.text);
        tree->incomplete = true;
        return;
    }
    entry.path_length = strlen(entry.path);
    tree->entries = grown;
    tree->entries[tree->count++] = entry;
}

void tree_add(struct tree *tree, enum entry_kind kind, const char *folder, const char *name,
              const void *bytes, size_t size)
{
    struct tree_entry entry = {.kind = kind, .text = calloc(1, size + 1), .size = size};
    if (entry.text)
        memcpy(entry.text, bytes, size);
    if (asprintf(&entry.path, "%s/%s", folder, name) < 0)
        entry.path = NULL;
    append(tree, entry);
}

void tree_add_file(struct tree *tree, const char *folder, const char *name, const char *format, ...)
{
    char *text;
    va_list values;
    va_start(values, format);
    int size = vasprintf(&text, format, values);
    va_end(values);
    if (size < 0) {
        tree->incomplete = true;
        return;
    }
    tree_add(tree, ENTRY_FILE, folder, name, text, size);
    free(text);
}

void tree_add_link(struct tree *tree, const char *folder, const char *name, const char *target)
{
    char relative[4 * TREE_PATH_BYTES], *end = relative;
    for (const char *slash = folder; (slash = strchr(slash, '/')); slash++)
        end = stpcpy(end, "../");
    end = stpcpy(end, target + 1);
    tree_add(tree, ENTRY_LINK, folder, name, relative, end - relative);
}

void tree_add_device(struct tree *tree, const char *path, dev_t device)
{
    append(tree, (struct tree_entry){.kind = ENTRY_DEVICE, .path = strdup(path), .device = device});
}

void tree_claim(struct tree *tree, const char *path)
{
    char **grown = reallocarray(tree->claims, tree->claim_count + 1, sizeof *grown);
    if (grown)
        tree->claims = grown;
    if (grown && (grown[tree->claim_count] = strdup(path)))
        tree->claim_count++;
    else
        tree->incomplete = true;
}

void tree_free(struct tree *tree)
{
    for (size_t i = 0; i < tree->count; i++) {
        free(tree->entries[i].path);
        free(tree->entries[i].text);
    }
    for (size_t i = 0; i < tree->claim_count; i++)
        free(tree->claims[i]);
    free(tree->entries);
    free(tree->claims);
    *tree = (struct tree){0};
}

const struct tree_entry *tree_find(const struct tree *tree, const char *path)
{
    size_t length = strlen(path);
    for (size_t i = 0; i < tree->count; i++)
        if (tree->entries[i].path_length == length && !memcmp(tree->entries[i].path, path, length))
            return &tree->entries[i];
    return NULL;
}

bool tree_owns(const struct tree *tree, const char *path)
{
    for (size_t i = 0; i < tree->claim_count; i++) {
        size_t length = strlen(tree->claims[i]);
        if (!strncmp(path, tree->claims[i], length) &&
            (!path[length] || path[length] == '/' || path[length - 1] == ':'))
            return true;
    }
    const struct tree_entry *entry = tree_find(tree, path);
    return entry && entry->kind != ENTRY_FOLDER;
}

/* Whether the entry lies below the folder, and in or at which of its children. */
static bool child_towards(const struct tree_entry *entry, const char *folder,
                          char name[NAME_MAX + 1])
{
    size_t length = strlen(folder);
    if (strncmp(entry->path, folder, length) != 0 || entry->path[length] != '/')
        return false;
    const char *rest = entry->path + length + 1;
    snprintf(name, NAME_MAX + 1, "%.*s", (int)strcspn(rest, "/"), rest);
    return true;
}

static bool listed_before(const struct tree *tree, size_t index, const char *folder,
                          const char *name)
{
    char earlier[NAME_MAX + 1];
    while (index--)
        if (child_towards(&tree->entries[index], folder, earlier) && !strcmp(earlier, name))
            return true;
    return false;
}

bool tree_next_child(const struct tree *tree, const char *folder, size_t *position,
                     char name[NAME_MAX + 1])
{
    while (*position < tree->count) {
        size_t index = (*position)++;
        if (child_towards(&tree->entries[index], folder, name) &&
            !listed_before(tree, index, folder, name))
            return true;
    }
    return false;
}

bool tree_has_folder(const struct tree *tree, const char *path)
{
    const struct tree_entry *entry = tree_find(tree, path);
    size_t position = 0;
    char name[NAME_MAX + 1];
    return entry ? entry->kind == ENTRY_FOLDER : tree_next_child(tree, path, &position, name);
}

int tree_resolve(const struct tree *tree, const char *path, bool follow_last,
                 char tidy[TREE_PATH_BYTES])
{
    if (path[0] != '/')
        return -1;
    char rest[TREE_PATH_BYTES], joined[sizeof rest];
    size_t used = 0;
    int links = 0;
    while (*(path += strspn(path, "/"))) {
        const char *name = path;
        size_t length = strcspn(name, "/"), parent = used;
        path += length;
        if (length <= 2 && strspn(name, ".") == length) {
            while (length == 2 && used && tidy[--used] != '/')
                continue;
            continue;
        }
        if (used + 1 + length >= TREE_PATH_BYTES)
            return -1;
        tidy[used++] = '/';
        memcpy(tidy + used, name, length);
        tidy[used += length] = '\0';

        const struct tree_entry *entry = *path || follow_last ? tree_find(tree, tidy) : NULL;
        if (!entry || entry->kind != ENTRY_LINK)
            continue;
        if (++links > MOST_LINKS ||
            snprintf(joined, sizeof joined, "%s%s", entry->text, path) >= TREE_PATH_BYTES)
            return -1;
        path = memcpy(rest, joined, sizeof rest);
        used = entry->text[0] == '/' ? 0 : parent;
    }
    if (!used)
        tidy[used++] = '/';
    tidy[used] = '\0';
    return links;
}
