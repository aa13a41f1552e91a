#include "tools/gdrcheck/cluster/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "framework/registry.h"
#include "framework/report/formats.h"
#include "tools/gdrcheck/cluster/conductor.h"

/* Marks a folder as ours, and carries the lock. gdrcheck-slurm's folders have it too. */
#define MARK_FILE ".gdrcheck-slurm"
#define DRAFTS ".work"

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static bool remove_tree(const struct folder *folder, const char *name)
{
    enum { OPEN_FOLDERS = 4 };
    char *path = format_text("%s/%s", folder->path, name);
    bool gone =
        nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT;
    free(path);
    return gone;
}

/* With its parents. */
static bool make_folder(const char *path)
{
    char *copy = format_text("%s/", path);
    for (char *slash = copy; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(copy, ACCESSPERMS);
    }
    bool made = mkdir(path, ACCESSPERMS) == 0 || errno == EEXIST;
    free(copy);
    return made;
}

static bool is_empty_or_ours(DIR *listing)
{
    bool empty = true;
    for (struct dirent *entry; (entry = readdir(listing));) {
        if (same(entry->d_name, MARK_FILE))
            return true;
        empty &= has_name(ALL(".", ".."), entry->d_name);
    }
    return empty;
}

/* The earlier run's reports go first, so that nobody can take them for this one's. */
static char *claim(const struct folder *folder, DIR *listing)
{
    if (!is_empty_or_ours(listing))
        return format_text("%s is neither empty nor the folder of an earlier run", folder->path);
    /* It stays open, and so locked, until the process ends. Not every file system has locks. */
    int mark = openat(dirfd(listing), MARK_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    if (mark < 0)
        return format_text("cannot write to %s: %s", folder->path, strerror(errno));
    if (flock(mark, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return format_text("another run is writing to %s", folder->path);
    FOR_EACH_NAME(
        name, ALL("gdrcheck.xml", "gdrcheck.tap", "gdrcheck.html", "compare.txt", "nodes", DRAFTS))
        if (!remove_tree(folder, *name))
            return format_text("cannot remove the earlier run from %s: %s", folder->path,
                               strerror(errno));
    FOR_EACH_NAME(name, ALL("nodes", DRAFTS))
        if (mkdirat(dirfd(listing), *name, ACCESSPERMS) < 0)
            return format_text("cannot write to %s: %s", folder->path, strerror(errno));
    return NULL;
}

char *folder_claim(struct folder *folder, const char *path)
{
    *folder = (struct folder){.path = path};
    DIR *listing = make_folder(path) ? opendir(path) : NULL;
    if (!listing)
        return format_text("cannot make the folder %s: %s", path, strerror(errno));
    char *problem = claim(folder, listing);
    closedir(listing);
    return problem;
}

void folder_tidy(const struct folder *folder)
{
    remove_tree(folder, DRAFTS);
}

char *folder_path(const struct folder *folder, enum node_file file, const char *node)
{
    return format_text("%s/%s/%s.%s", folder->path, file == NODE_DRAFT ? DRAFTS : "nodes", node,
                       file == NODE_LOG ? "log" : "json");
}

static void note_failure(struct folder *folder, const char *path)
{
    char *problem = format_text("cannot write %s: %s", path, strerror(errno));
    if (!folder->unwritten)
        complain(problem);
    folder->unwritten = true;
    free(problem);
}

/* Closes the file, which may be NULL. False if something was not written. */
static bool finish_file(struct folder *folder, FILE *file, const char *path)
{
    bool written = file && !ferror(file);
    if (file && fclose(file) != 0)
        written = false;
    if (!written)
        note_failure(folder, path);
    return written;
}

void folder_append(struct folder *folder, enum node_file file, const char *node, const char *data,
                   size_t size)
{
    char *path = folder_path(folder, file, node);
    FILE *out = fopen(path, "ae");
    if (out)
        fwrite(data, 1, size, out);
    finish_file(folder, out, path);
    free(path);
}

void folder_accept(struct folder *folder, const char *node)
{
    char *draft = folder_path(folder, NODE_DRAFT, node), *run = folder_path(folder, NODE_RUN, node);
    if (rename(draft, run) < 0)
        note_failure(folder, run);
    free(run);
    free(draft);
}

void folder_write_no_answer(struct folder *folder, const char *node, const char *why)
{
    struct run run = {.version = VERSION, .node = node, .started = time(NULL)};
    result_settle(run_add(&run, SUITE_HARNESS, "node", NULL), STATUS_ERROR, CAUSE_NO_ANSWER, why);
    char *draft = folder_path(folder, NODE_DRAFT, node);
    FILE *out = fopen(draft, "we");
    if (out)
        write_json(out, &run);
    if (finish_file(folder, out, draft))
        folder_accept(folder, node);
    free(draft);
    run_free(&run);
}
