#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ci/fuzz/support/fuzz.h"

static void remove_root(void)
{
    tree_clear();
    rmdir(tree_root());
}

const char *tree_root(void)
{
    static char root[PATH_MAX];
    if (!*root) {
        snprintf(root, sizeof root, "%s/fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
        HOLDS(mkdtemp(root) && atexit(remove_root) == 0);
    }
    return root;
}

/* Makes the folders above the path's last name, and opens the lowest. -1 if that cannot be done. */
static int open_parent(const char *path, const char **last)
{
    enum { LONGEST_PATH = 1024 };
    if (strlen(path) > LONGEST_PATH || strstr(path, ".."))
        return -1;
    int folder = open(tree_root(), O_PATH);
    for (const char *slash; folder >= 0 && (slash = strchr(path, '/')); path = slash + 1) {
        char name[LONGEST_PATH + 1];
        snprintf(name, sizeof name, "%.*s", (int)(slash - path), path);
        mkdirat(folder, name, S_IRWXU);
        int inner = openat(folder, name, O_PATH | O_DIRECTORY | O_NOFOLLOW);
        close(folder);
        folder = inner;
    }
    *last = path;
    return folder;
}

void tree_write(const char *path, const void *bytes, size_t size)
{
    const char *name;
    int folder = open_parent(path, &name);
    if (folder < 0)
        return;
    /* Not O_TRUNC, after which some file systems write to the disk on close. */
    int file = openat(folder, name, O_WRONLY | O_CREAT | O_NOFOLLOW, S_IRUSR | S_IWUSR);
    if (file >= 0) {
        HOLDS(write(file, bytes, size) == (ssize_t)size && ftruncate(file, (off_t)size) == 0);
        close(file);
    }
    close(folder);
}

void tree_link(const char *path, const char *target)
{
    const char *name;
    int folder = open_parent(path, &name);
    if (folder < 0)
        return;
    (void)!symlinkat(target, folder, name); /* the name may be taken */
    close(folder);
}

#define SEPARATOR "\n--\n"
#define ARROW " -> "

static void add_entry(const uint8_t *entry, size_t size)
{
    const uint8_t *newline = memchr(entry, '\n', size);
    size_t length = newline ? (size_t)(newline - entry) : size;
    char *path = input_text(entry, length), *arrow = strstr(path, ARROW);
    if (arrow) {
        *arrow = '\0';
        tree_link(path, arrow + strlen(ARROW));
    } else if (newline) {
        tree_write(path, newline + 1, size - length - 1);
    }
    free(path);
}

void tree_fill(const uint8_t *data, size_t size)
{
    for (const uint8_t *entry = data, *end = data + size, *next; entry; entry = next) {
        next = memmem(entry, (size_t)(end - entry), SEPARATOR, strlen(SEPARATOR));
        add_entry(entry, (size_t)((next ? next : end) - entry));
        next = next ? next + strlen(SEPARATOR) : NULL;
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind;
    return place->level ? remove(path) : 0;
}

void tree_clear(void)
{
    enum { MOST_OPEN_FOLDERS = 32 };
    HOLDS(nftw(tree_root(), remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0);
}
