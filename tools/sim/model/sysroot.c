/* It runs inside this library's own open(), so it names files relative to a descriptor. */
#include "tools/sim/model/sysroot.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tools/sim/model/driver.h"
#include "tools/sim/util.h"

enum { LARGEST_FILE = 64 << 20 };

/* The first pattern that matches decides. A claimed folder hides the real one whole. */
enum treatment { LEAVE_OUT, MERGE, CLAIM };
static const struct {
    const char *pattern;
    enum treatment treatment;
} rules[] = {
    {"/proc/self", LEAVE_OUT},
    {"/sys/class/kfd", LEAVE_OUT},
    {"/sys/devices/virtual/kfd", LEAVE_OUT},
    {"/proc", MERGE},
    {"/sys", MERGE},
    {"/sys/devices/virtual", MERGE},
    {"/sys/kernel/mm", MERGE},
    {"/boot", CLAIM},
    {"/sys/*/*", CLAIM},
    {"/sys/devices/virtual/*", CLAIM},
    {"/sys/kernel/mm/*", CLAIM},
    {"/*", LEAVE_OUT},
};

static enum treatment treatment_of(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (!fnmatch(rules[i].pattern, path, FNM_PATHNAME))
            return rules[i].treatment;
    return MERGE;
}

static _Noreturn void cannot_read(const char *path)
{
    trace(TRACE_ALWAYS, "cannot read %s%s: %s", getenv(SYSROOT_VARIABLE), path, strerror(errno));
    _exit(STATUS_SIMULATOR_FAILED);
}

static bool load_contents(struct tree *tree, int parent, const char *folder, const char *name,
                          const struct stat *status)
{
    bool is_link = S_ISLNK(status->st_mode);
    errno = EFBIG;
    char *bytes = status->st_size <= LARGEST_FILE ? malloc(status->st_size + 1) : NULL;
    int fd = bytes && !is_link ? openat(parent, name, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t size = bytes && is_link ? readlinkat(parent, name, bytes, status->st_size)
                   : fd >= 0        ? read(fd, bytes, status->st_size)
                                    : -1;
    if (size >= 0)
        tree_add(tree, is_link ? ENTRY_LINK : ENTRY_FILE, folder, name, bytes, size);
    if (fd >= 0)
        close(fd);
    free(bytes);
    return size >= 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): the length of a path limits the depth. */
static void load_folder(struct tree *tree, int fd, const char *folder)
{
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing)
        cannot_read(folder);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        char path[TREE_PATH_BYTES];
        struct stat status;
        errno = ENAMETOOLONG;
        if (snprintf(path, sizeof path, "%s/%s", folder, name) >= TREE_PATH_BYTES)
            cannot_read(path);
        enum treatment treatment = treatment_of(path);
        if (!strcmp(name, ".") || !strcmp(name, "..") || treatment == LEAVE_OUT)
            continue;
        if (fstatat(fd, name, &status, AT_SYMLINK_NOFOLLOW))
            cannot_read(path);
        if (treatment == CLAIM)
            tree_claim(tree, path);
        if (S_ISDIR(status.st_mode)) {
            tree_add(tree, ENTRY_FOLDER, folder, name, "", 0);
            load_folder(tree, openat(fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC), path);
        } else if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) {
            if (!load_contents(tree, fd, folder, name, &status))
                cannot_read(path);
        }
    }
    closedir(listing);
}

void sysroot_load(struct tree *tree, const char *folder)
{
    load_folder(tree, (int)syscall(SYS_open, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), "");
}
