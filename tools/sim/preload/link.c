/* Follows the links among the driver's files. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/sim/preload/preload.h"

EXPORT ssize_t readlinkat(int folder, const char *path, char *target, size_t room)
{
    struct lookup lookup;
    if (!look_up_link(path, &lookup))
        return REAL(readlinkat)(folder, lookup.real_path, target, room);
    const struct tree_entry *entry = lookup.entry;
    if (lookup.error || !entry || entry->kind != ENTRY_LINK)
        return fail_with(lookup.error ? lookup.error : EINVAL);
    size_t size = entry->size < room ? entry->size : room;
    memcpy(target, entry->text, size);
    return (ssize_t)size;
}

EXPORT ssize_t readlink(const char *path, char *target, size_t room)
{
    return readlinkat(AT_FDCWD, path, target, room);
}

/* The old version of libc's function, which dlsym() may find, needs a buffer. */
EXPORT char *realpath(const char *path, char *resolved)
{
    struct lookup lookup;
    char buffer[PATH_MAX];
    const char *result = lookup.path;
    if (!look_up(path, &lookup)) {
        result = REAL(realpath)(lookup.real_path, buffer);
    } else if (lookup.error) {
        errno = lookup.error;
        result = NULL;
    }
    return !result    ? NULL
           : resolved ? memcpy(resolved, result, strlen(result) + 1)
                      : strdup(result);
}

/* What realpath() becomes under _FORTIFY_SOURCE. */
EXPORT char *__realpath_chk(const char *path, char *resolved, size_t room);

char *__realpath_chk(const char *path, char *resolved, size_t room)
{
    if (room < PATH_MAX)
        abort();
    return realpath(path, resolved);
}
