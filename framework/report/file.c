#include "framework/report/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *expand(const char *pattern, const char *node)
{
    char *path = copy_text("");
    for (const char *at = pattern; *at; at++) {
        if (starts_with(at, "%h")) {
            /* A node's name is never a way into another folder. */
            bool only_dots = !node[strspn(node, ".")];
            for (const char *c = node; *c; c++)
                append_text(&path, "%c", *c == '/' || only_dots ? '_' : *c);
            at++;
        } else {
            append_text(&path, "%c", *at);
            at += starts_with(at, "%%");
        }
    }
    return path;
}

static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* realpath() for a file that may not exist yet. NULL with errno set if its folder does not. */
static char *resolve(const char *given)
{
    enum { MOST_LINKS = 40 };
    char *path = copy_text(given), link[PATH_MAX];
    ssize_t length;
    for (int i = 0; i < MOST_LINKS && (length = readlink(path, link, sizeof link)) > 0; i++) {
        char *next = format_text("%.*s%.*s", *link == '/' ? 0 : folder_length(path), path,
                                 (int)length, link);
        free(path);
        path = next;
    }

    char *folder = format_text("%.*s.", folder_length(path), path), *target = NULL;
    if (realpath(folder, link))
        target = format_text("%s/%s", same(link, "/") ? "" : link, path + folder_length(path));
    int error = errno;
    free(folder);
    free(path);
    errno = error;
    return target;
}

/* Beside the target, since rename() cannot cross file systems. */
static int create_temporary(const char *target, char **name)
{
    *name = format_text("%.*s.gdrcheck-XXXXXX", folder_length(target), target);
    return mkostemp(*name, O_CLOEXEC);
}

/* A file without a name, so that nothing is left if the process dies. NFS has no such files. */
static int create_nameless(const char *target)
{
    char *folder = format_text("%.*s", folder_length(target), target);
    int descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
    free(folder);
    return descriptor;
}

/* Returns STDOUT_FILENO or STDERR_FILENO if the path, such as /dev/stdout, leads there. */
static int standard_stream_at(const char *path)
{
    struct stat file, stream;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (stat(path, &file) == 0 && fstat(descriptor, &stream) == 0 &&
            file.st_dev == stream.st_dev && file.st_ino == stream.st_ino)
            return descriptor;
    return -1;
}

/* The file may be writable all the same: it is a mount, or its folder is sticky or read-only. */
static bool forbids_replacing(int error)
{
    return error == EBUSY || error == EPERM || error == EACCES || error == EROFS;
}

static int try_path(struct report_file *file)
{
    struct stat status;
    bool exists = stat(file->path, &status) == 0;
    if (!exists && (errno != ENOENT || !*file->path))
        return errno;
    if (exists && S_ISDIR(status.st_mode))
        return EISDIR;
    if (standard_stream_at(file->path) >= 0)
        return 0;
    if (exists && faccessat(AT_FDCWD, file->path, W_OK, AT_EACCESS) < 0)
        return errno;
    if (exists && !S_ISREG(status.st_mode))
        return S_ISSOCK(status.st_mode) ? ENXIO : 0;

    /* Unlike faccessat(), this also fails for a file that can only be appended to. */
    int existing = exists ? open(file->path, O_WRONLY | O_CLOEXEC) : -1;
    if (exists && (existing < 0 || close(existing) < 0))
        return errno;
    /* A deleted file, given as /dev/fd/N, has no folder. */
    if (exists && !status.st_nlink)
        return 0;

    file->target = resolve(file->path);
    if (!file->target)
        return errno;
    char *temporary = NULL;
    int descriptor = create_nameless(file->target);
    if (descriptor < 0)
        descriptor = create_temporary(file->target, &temporary);
    int error = descriptor < 0 ? errno : 0;
    if (descriptor >= 0)
        close(descriptor);
    if (descriptor >= 0 && temporary)
        unlink(temporary);
    free(temporary);
    return exists && forbids_replacing(error) ? 0 : error;
}

static char *problem_with(const struct report_file *file, int error)
{
    return error ? format_text("cannot write %s: %s", file->path, strerror(error)) : NULL;
}

char *report_file_prepare(struct report_file *file, report_writer *writer, const char *pattern,
                          const char *node)
{
    *file = (struct report_file){.writer = writer, .path = expand(pattern, node)};
    return problem_with(file, try_path(file));
}

/* Closes the descriptor. Returns 0 or an errno. */
static int write_to(int descriptor, const struct report_file *file, const struct run *run)
{
    FILE *out = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!out)
        return errno;
    errno = 0;
    file->writer(out, run);
    int error = 0;
    if (fflush(out) != 0 || ferror(out) ||
        (file->target && fsync(descriptor) < 0 && errno != EINVAL))
        error = errno ? errno : EIO;
    if (fclose(out) != 0 && !error)
        error = errno;
    return error;
}

static mode_t mode_for(const char *target)
{
    struct stat status;
    if (stat(target, &status) == 0)
        return status.st_mode & ACCESSPERMS;
    mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

static bool give_name(int descriptor, const char *name)
{
    char *self = format_text("/proc/self/fd/%d", descriptor);
    bool named = linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    free(self);
    return named;
}

/* Only rename() can replace a file. No other file here has this one's number. */
static bool replace_target(int descriptor, const char *target)
{
    struct stat status;
    if (fstat(descriptor, &status) < 0)
        return false;
    char *temporary =
        format_text("%.*s.gdrcheck-%ju", folder_length(target), target, (uintmax_t)status.st_ino);
    bool named = give_name(descriptor, temporary);
    bool replaced = named && rename(temporary, target) == 0;
    if (named && !replaced)
        unlink(temporary);
    free(temporary);
    return replaced;
}

/* If this fails, for whatever reason, a named temporary either works or tells why. */
static bool write_nameless(const struct report_file *file, const struct run *run)
{
    int descriptor = create_nameless(file->target);
    if (descriptor < 0)
        return false;
    fchmod(descriptor, mode_for(file->target));
    bool written =
        write_to(dup(descriptor), file, run) == 0 &&
        (give_name(descriptor, file->target) || replace_target(descriptor, file->target));
    close(descriptor);
    return written;
}

char *report_file_write(const struct report_file *file, const struct run *run)
{
    if (!file->target) {
        int stream = standard_stream_at(file->path);
        int descriptor =
            stream >= 0 ? dup(stream) : open(file->path, O_WRONLY | O_TRUNC | O_CLOEXEC);
        return problem_with(file, write_to(descriptor, file, run));
    }
    if (write_nameless(file, run))
        return NULL;

    char *temporary;
    int descriptor = create_temporary(file->target, &temporary);
    if (descriptor >= 0)
        fchmod(descriptor, mode_for(file->target));
    int error = write_to(descriptor, file, run);
    if (!error && rename(temporary, file->target) < 0)
        error = errno;
    if (error && descriptor >= 0)
        unlink(temporary);
    free(temporary);
    if (forbids_replacing(error) && path_exists(file->target))
        error =
            write_to(open(file->target, O_WRONLY | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC),
                     file, run);
    return problem_with(file, error);
}

void report_file_free(struct report_file *file)
{
    free(file->path);
    free(file->target);
}
