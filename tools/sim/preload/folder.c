/* Lists the driver's folders. Their streams come from a pool, which tells them from libc's. */
#include <dirent.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

#include "tools/sim/preload/preload.h"

enum { MAX_OPEN_FOLDERS = 32 };

static struct stream {
    atomic_bool in_use;
    struct lookup folder;
    size_t position;
    struct dirent entry;
} streams[MAX_OPEN_FOLDERS];

static struct stream *our_stream(DIR *handle)
{
    return (uintptr_t)handle - (uintptr_t)streams < sizeof streams ? (struct stream *)handle : NULL;
}

EXPORT DIR *opendir(const char *path)
{
    struct lookup lookup;
    if (!look_up(path, &lookup))
        return REAL(opendir)(lookup.real_path);
    if (lookup.error || lookup.entry) {
        errno = lookup.error ? lookup.error : ENOTDIR;
        return NULL;
    }
    for (struct stream *stream = streams; stream < streams + MAX_OPEN_FOLDERS; stream++) {
        if (atomic_exchange(&stream->in_use, true))
            continue;
        stream->folder = lookup;
        stream->position = 0;
        return (DIR *)stream;
    }
    errno = EMFILE;
    return NULL;
}

EXPORT struct dirent *readdir(DIR *handle)
{
    struct stream *stream = our_stream(handle);
    if (!stream)
        return REAL(readdir)(handle);
    struct dirent *entry = &stream->entry;
    if (!tree_next_child(stream->folder.tree, stream->folder.path, &stream->position,
                         entry->d_name))
        return NULL;
    entry->d_ino = stream->position;
    entry->d_reclen = sizeof *entry;
    entry->d_type = DT_UNKNOWN;
    return entry;
}

EXPORT struct dirent64 *readdir64(DIR *handle) SAME_AS(readdir);

EXPORT void rewinddir(DIR *handle)
{
    struct stream *stream = our_stream(handle);
    if (stream)
        stream->position = 0;
    else
        REAL(rewinddir)(handle);
}

EXPORT int dirfd(DIR *handle)
{
    return our_stream(handle) ? fail_with(ENOTSUP) : REAL(dirfd)(handle);
}

EXPORT int closedir(DIR *handle)
{
    struct stream *stream = our_stream(handle);
    if (!stream)
        return REAL(closedir)(handle);
    stream->in_use = false;
    return 0;
}
