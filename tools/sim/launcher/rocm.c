#include "tools/sim/launcher/rocm.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/sim/settings.h"
#include "tools/sim/util.h"

static const char *const library_folders[] = {"lib", "lib64", "lib/x86_64-linux-gnu"};

static bool folder_has(const char *path, const char *pattern)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(folder));)
        found = !fnmatch(pattern, entry->d_name, 0);
    closedir(folder);
    return found;
}

static bool try_prefix(const char *prefix, struct rocm *rocm)
{
    if (!realpath(prefix, rocm->prefix))
        return false;
    bool found = false;
    for (size_t i = 0; !found && i < COUNT_OF(library_folders); i++) {
        char *folder = text_of("%s/%s", rocm->prefix, library_folders[i]);
        found = folder_has(folder, "libamdhip64.so.*") &&
                folder_has(folder, "libhsa-runtime64.so.*") && realpath(folder, rocm->libraries);
        free(folder);
    }
    return found;
}

/* Tries the folder's entries that match, the highest version first. */
static bool try_newest(const char *folder, const char *pattern, struct rocm *rocm)
{
    struct dirent **entries;
    int count = folder ? scandir(folder, &entries, NULL, versionsort) : -1;
    if (count < 0)
        return false;
    bool found = false;
    while (count--) {
        char *prefix = text_of("%s/%s", folder, entries[count]->d_name);
        if (!found && !fnmatch(pattern, entries[count]->d_name, 0))
            found = try_prefix(prefix, rocm);
        free(prefix);
        free(entries[count]);
    }
    free(entries);
    return found;
}

void rocm_choose(const char *prefix, struct rocm *rocm)
{
    const char *source = prefix ? "--rocm" : "ROCM_PATH";
    if (!prefix)
        prefix = variable("ROCM_PATH");
    if (prefix) {
        if (!try_prefix(prefix, rocm))
            die(STATUS_USAGE, "%s: no ROCm runtime (libamdhip64 and libhsa-runtime64) under '%s'",
                source, prefix);
        return;
    }

    char *cached = cache_path("rocm");
    bool found = try_newest(cached, "[0-9]*", rocm) || try_prefix("/opt/rocm", rocm) ||
                 try_newest("/opt", "rocm-*", rocm) || try_prefix("/usr", rocm);
    free(cached);
    if (!found)
        die(STATUS_USAGE, "no ROCm runtime in the cache, /opt or /usr; name one with --rocm");
}

void rocm_keep_compiled_kernels(void)
{
    char *folder = variable(COMPILER_CACHE) ? NULL : cache_path("comgr"), absolute[PATH_MAX];
    if (!folder)
        return;
    make_folders(folder);
    if (realpath(folder, absolute) &&
        (setenv(COMPILER_CACHE, absolute, true) || setenv("AMD_COMGR_CACHE", "1", false)))
        die_unable_to("set a variable");
    free(folder);
}
