/* stat() and its relatives. libdrm wants a character device that also appears in sysfs. */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "tools/sim/model/backing.h"
#include "tools/sim/model/hardware.h"
#include "tools/sim/preload/preload.h"

enum { FOLDER_MODE = S_IFDIR | 0755, FILE_MODE = S_IFREG | 0444, DEVICE_MODE = S_IFCHR | 0666 };

static int driver_file_status(const struct lookup *lookup, struct stat *status)
{
    if (lookup->error)
        return fail_with(lookup->error);
    const struct tree_entry *entry = lookup->entry;
    *status = (struct stat){.st_mode = FOLDER_MODE, .st_nlink = 1, .st_blksize = PAGE_BYTES};
    if (entry) {
        static const mode_t modes[] = {
            [ENTRY_FILE] = FILE_MODE, [ENTRY_DEVICE] = DEVICE_MODE, [ENTRY_LINK] = S_IFLNK | 0777};
        status->st_mode = modes[entry->kind];
        status->st_size = (off_t)round_up(entry->size, PAGE_BYTES);
        status->st_rdev = entry->device;
        status->st_ino = entry == &lookup->made ? 1 : entry - lookup->tree->entries + 1;
    }
    return 0;
}

static bool look_up_at(const char *path, int flags, struct lookup *lookup)
{
    return flags & AT_SYMLINK_NOFOLLOW ? look_up_link(path, lookup) : look_up(path, lookup);
}

EXPORT int fstatat(int folder, const char *path, struct stat *status, int flags)
{
    struct lookup lookup;
    return look_up_at(path, flags, &lookup)
               ? driver_file_status(&lookup, status)
               : REAL(fstatat)(folder, lookup.real_path, status, flags);
}

EXPORT int stat(const char *path, struct stat *status)
{
    struct lookup lookup;
    return look_up(path, &lookup) ? driver_file_status(&lookup, status)
                                  : REAL(stat)(lookup.real_path, status);
}

EXPORT int lstat(const char *path, struct stat *status)
{
    struct lookup lookup;
    return look_up_link(path, &lookup) ? driver_file_status(&lookup, status)
                                       : REAL(lstat)(lookup.real_path, status);
}

EXPORT int statx(int folder, const char *path, int flags, unsigned mask, struct statx *extended)
{
    struct lookup lookup;
    struct stat status;
    if (!look_up_at(path, flags, &lookup))
        return REAL(statx)(folder, lookup.real_path, flags, mask, extended);
    if (driver_file_status(&lookup, &status))
        return -1;
    *extended = (struct statx){
        .stx_mask = STATX_BASIC_STATS,
        .stx_mode = status.st_mode,
        .stx_nlink = status.st_nlink,
        .stx_ino = status.st_ino,
        .stx_size = status.st_size,
        .stx_blksize = status.st_blksize,
        .stx_rdev_major = major(status.st_rdev),
        .stx_rdev_minor = minor(status.st_rdev),
    };
    return 0;
}

EXPORT int fstat(int fd, struct stat *status)
{
    if (REAL(fstat)(fd, status))
        return -1;
    dev_t device = device_behind(status);
    if (device) {
        status->st_mode = DEVICE_MODE;
        status->st_rdev = device;
    }
    return 0;
}

static int driver_file_access(const struct lookup *lookup, int wanted)
{
    struct stat status;
    if (driver_file_status(lookup, &status))
        return -1;
    /* R_OK, W_OK and X_OK have the values of the permission bits for others. */
    return wanted & ~(status.st_mode & S_IRWXO) ? fail_with(EACCES) : 0;
}

EXPORT int access(const char *path, int wanted)
{
    struct lookup lookup;
    return look_up(path, &lookup) ? driver_file_access(&lookup, wanted)
                                  : REAL(access)(lookup.real_path, wanted);
}

EXPORT int faccessat(int folder, const char *path, int wanted, int flags)
{
    struct lookup lookup;
    return look_up(path, &lookup) ? driver_file_access(&lookup, wanted)
                                  : REAL(faccessat)(folder, lookup.real_path, wanted, flags);
}

EXPORT int fstatfs(int fd, struct statfs *status)
{
    if (REAL(fstatfs)(fd, status))
        return -1;
    if (status->f_type == TMPFS_MAGIC && backing_is_stand_in(fd))
        status->f_type = DMA_BUF_MAGIC;
    return 0;
}

/* On x86-64 the large-file structures differ only in name. */
EXPORT int fstatat64(int folder, const char *path, struct stat64 *status, int flags)
    SAME_AS(fstatat);
EXPORT int stat64(const char *path, struct stat64 *status) SAME_AS(stat);
EXPORT int lstat64(const char *path, struct stat64 *status) SAME_AS(lstat);
EXPORT int fstat64(int fd, struct stat64 *status) SAME_AS(fstat);
EXPORT int fstatfs64(int fd, struct statfs64 *status) SAME_AS(fstatfs);

/* For binaries built against glibc before 2.33, such as conda's libdrm. */
EXPORT int __xstat64(int version, const char *path, struct stat *status);
EXPORT int __fxstat64(int version, int fd, struct stat *status);

int __xstat64(int version, const char *path, struct stat *status)
{
    (void)version;
    return stat(path, status);
}

int __fxstat64(int version, int fd, struct stat *status)
{
    (void)version;
    return fstat(fd, status);
}
