/* The folder of --output. A failed write is reported once, and `unwritten` remembers it. */
#ifndef TOOLS_GDRCHECK_CLUSTER_FOLDER_H
#define TOOLS_GDRCHECK_CLUSTER_FOLDER_H

#include "framework/util.h"

struct folder {
    const char *path;
    bool unwritten;
};

enum node_file {
    NODE_RUN,
    NODE_LOG,
    NODE_DRAFT, /* a run that is not yet known to be whole */
};

/* Locks the folder and removes an earlier run from it. Returns the problem in words, or NULL. */
char *folder_claim(struct folder *folder, const char *path);
/* Removes the drafts. */
void folder_tidy(const struct folder *folder);

/* The caller frees it. */
char *folder_path(const struct folder *folder, enum node_file file, const char *node);
/* Holds no descriptor afterwards. */
void folder_append(struct folder *folder, enum node_file file, const char *node, const char *data,
                   size_t size);
/* The draft becomes the node's run. */
void folder_accept(struct folder *folder, const char *node);
/* The node's run becomes one error that says why it gave none. */
void folder_write_no_answer(struct folder *folder, const char *node, const char *why);

#endif
