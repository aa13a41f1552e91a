/* Opens the driver's files. A relative path never reaches them. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/sim/preload/preload.h"

static int open_text(const struct tree_entry *file, bool close_on_exec)
{
    int fd = memfd_create("sysfs", close_on_exec ? MFD_CLOEXEC : 0);
    if (fd >= 0 && pwrite(fd, file->text, file->size, 0) != (ssize_t)file->size) {
        close(fd);
        return fail_with(ENOMEM);
    }
    return fd;
}

static int open_driver_file(const struct lookup *lookup, int flags)
{
    if (lookup->error)
        return fail_with(lookup->error);
    if (!lookup->entry) /* no descriptor can stand for a folder; opendir() works */
        return fail_with(EISDIR);
    if (flags & O_DIRECTORY)
        return fail_with(ENOTDIR);
    if (lookup->entry->device)
        return device_open(lookup->entry->device, flags & O_CLOEXEC);
    if ((flags & O_ACCMODE) != O_RDONLY)
        return fail_with(EACCES);
    return open_text(lookup->entry, flags & O_CLOEXEC);
}

static mode_t mode_argument(int flags, va_list rest)
{
    return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
}

EXPORT int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = mode_argument(flags, rest);
    va_end(rest);
    if (is_own_maps(path))
        return open_maps(flags & O_CLOEXEC);
    struct lookup lookup;
    return look_up(path, &lookup) ? open_driver_file(&lookup, flags)
                                  : REAL(open)(lookup.real_path, flags, mode);
}

EXPORT int openat(int folder, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = mode_argument(flags, rest);
    va_end(rest);
    struct lookup lookup;
    return look_up(path, &lookup) ? open_driver_file(&lookup, flags)
                                  : REAL(openat)(folder, lookup.real_path, flags, mode);
}

/* What open() becomes under _FORTIFY_SOURCE. */
EXPORT int __open_2(const char *path, int flags);

int __open_2(const char *path, int flags)
{
    struct lookup lookup;
    return look_up(path, &lookup) ? open_driver_file(&lookup, flags)
                                  : REAL(__open_2)(lookup.real_path, flags);
}

EXPORT FILE *fopen(const char *path, const char *mode)
{
    struct lookup lookup;
    if (!look_up(path, &lookup))
        return REAL(fopen)(lookup.real_path, mode);
    int flags = strpbrk(mode, "wa+") ? O_RDWR : O_RDONLY;
    int fd = open_driver_file(&lookup, flags | (strchr(mode, 'e') ? O_CLOEXEC : 0));
    if (fd < 0)
        return NULL;
    FILE *file = fdopen(fd, mode);
    if (!file)
        close(fd);
    return file;
}

/* On x86-64 the large-file functions differ only in name. */
EXPORT int open64(const char *path, int flags, ...) SAME_AS(open);
EXPORT int openat64(int folder, const char *path, int flags, ...) SAME_AS(openat);
EXPORT int __open64_2(const char *path, int flags) SAME_AS(__open_2);
EXPORT FILE *fopen64(const char *path, const char *mode) SAME_AS(fopen);
