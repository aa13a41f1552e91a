/* The library functions through which programs reach the model. */
#ifndef SIM_PRELOAD_H
#define SIM_PRELOAD_H

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "tools/sim/model/tree.h"

#define EXPORT __attribute__((visibility("default")))
#define SAME_AS(name) __attribute__((alias(#name)))

/* The function that this library hides. */
#define REAL(name)                                                                                 \
    __extension__({                                                                                \
        static void *_Atomic found;                                                                \
        if (!found)                                                                                \
            found = dlsym(RTLD_NEXT, #name);                                                       \
        (__typeof__(name) *)found;                                                                 \
    })

/* What a path leads to, among the driver's files. */
struct lookup {
    char path[TREE_PATH_BYTES];
    const char *real_path; /* to use if it is none of them; a link may lead out of the tree */
    const struct tree *tree;
    const struct tree_entry *entry; /* NULL for a folder */
    int error;
    /* For a file whose contents change. */
    struct tree_entry made;
    char text[TREE_PATH_BYTES];
};

/* False when the path is not the driver's. */
bool look_up(const char *path, struct lookup *lookup);
/* The same, but a link at the end of the path is not followed. */
bool look_up_link(const char *path, struct lookup *lookup);

int device_open(dev_t device, bool close_on_exec);
/* The device that an open file stands for, given its real status; 0 for any other file. */
dev_t device_behind(const struct stat *status);

/* False unless the path is the fdinfo of a render node, which tells what the process holds. */
bool describe_descriptor(const char *path, char *text, size_t size);

/* Whether the path, which may be NULL, is /proc/self/maps. */
bool is_own_maps(const char *path);
/* A copy of that file, in which the GPUs' buffers have the names that a real driver gives them. */
int open_maps(bool close_on_exec);

static inline int fail_with(int error)
{
    errno = error;
    return -1;
}

/* One line on the simulated node. A program finds it with dlsym() to mark its results. */
EXPORT const char *gdrcheck_simulation(void);

#endif
