/* Read-only files in memory, laid over the real ones. */
#ifndef SIM_MODEL_TREE_H
#define SIM_MODEL_TREE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { TREE_PATH_BYTES = 512 };

/* A folder needs an entry only if it is empty. */
enum entry_kind { ENTRY_FILE, ENTRY_DEVICE, ENTRY_LINK, ENTRY_FOLDER };

struct tree_entry {
    enum entry_kind kind;
    char *path;
    size_t path_length;
    char *text; /* a file's contents or a link's target, and a zero byte */
    size_t size;
    dev_t device;
};

struct tree {
    struct tree_entry *entries;
    size_t count;
    char **claims;
    size_t claim_count;
    bool incomplete; /* memory ran out */
};

/* Of two entries with one path, the first counts. */
void tree_add(struct tree *tree, enum entry_kind kind, const char *folder, const char *name,
              const void *bytes, size_t size);
__attribute__((format(printf, 4, 5))) void tree_add_file(struct tree *tree, const char *folder,
                                                         const char *name, const char *format, ...);
/* The target is absolute. The link is made relative, as those of sysfs are. */
void tree_add_link(struct tree *tree, const char *folder, const char *name, const char *target);
void tree_add_device(struct tree *tree, const char *path, dev_t device);
/* Hides the real files at and below a path, or whose names start so if it ends in a colon. */
void tree_claim(struct tree *tree, const char *path);
void tree_free(struct tree *tree);

/* These take tidy paths. */
const struct tree_entry *tree_find(const struct tree *tree, const char *path);
bool tree_has_folder(const struct tree *tree, const char *path);
/* Whether the tree answers for a path, even if the answer is that nothing is there. */
bool tree_owns(const struct tree *tree, const char *path);

/* Gives each name in a folder once. The position starts at 0. */
bool tree_next_child(const struct tree *tree, const char *folder, size_t *position,
                     char name[NAME_MAX + 1]);

/*
 * Makes a path tidy: without ".", "..", needless slashes or links of the tree. Gives the number of
 * links followed, or -1 for a path that is relative, too long or a loop.
 */
int tree_resolve(const struct tree *tree, const char *path, bool follow_last,
                 char tidy[TREE_PATH_BYTES]);

#endif
