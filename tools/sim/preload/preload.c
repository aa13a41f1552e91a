#include "tools/sim/preload/preload.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/sim/model/driver.h"
#include "tools/sim/model/sysroot.h"
#include "tools/sim/model/topology.h"

static struct tree driver_files;
static char description[192];

static const char *sysroot(void)
{
    const char *folder = getenv(SYSROOT_VARIABLE);
    return folder && *folder ? folder : NULL;
}

static void build_driver_files(void)
{
    topology_build(&driver_files, driver_settings(), sysroot());
}

/* Most processes never need the tree. Their own folder in /proc is never in it. */
static bool may_be_in_tree(const char *path)
{
    if (!path || path[0] != '/')
        return false;
    path += strspn(path, "/.");
    if (!strncmp(path, "sys/", 4) || !strncmp(path, "dev/", 4))
        return true;
    return sysroot() && (!strncmp(path, "boot", 4) ||
                         (!strncmp(path, "proc/", 5) && strncmp(path, "proc/self", 9) != 0));
}

static bool find(const char *path, bool follow_last, struct lookup *lookup)
{
    lookup->real_path = path;
    if (path && describe_descriptor(path, lookup->text, sizeof lookup->text)) {
        snprintf(lookup->path, sizeof lookup->path, "%s", path);
        lookup->made = (struct tree_entry){.text = lookup->text, .size = strlen(lookup->text)};
        lookup->entry = &lookup->made;
        lookup->error = 0;
        return true;
    }
    if (!may_be_in_tree(path))
        return false;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_driver_files);
    int links = tree_resolve(&driver_files, path, follow_last, lookup->path);
    if (links > 0)
        lookup->real_path = lookup->path;
    if (links < 0 || !tree_owns(&driver_files, lookup->path))
        return false;

    bool is_folder = tree_has_folder(&driver_files, lookup->path);
    lookup->tree = &driver_files;
    lookup->entry = is_folder ? NULL : tree_find(&driver_files, lookup->path);
    lookup->error = driver_files.incomplete ? ENOMEM : lookup->entry || is_folder ? 0 : ENOENT;
    return true;
}

bool look_up(const char *path, struct lookup *lookup)
{
    return find(path, true, lookup);
}

bool look_up_link(const char *path, struct lookup *lookup)
{
    return find(path, false, lookup);
}

static void describe(void)
{
    settings_describe(driver_settings(), description, sizeof description);
}

const char *gdrcheck_simulation(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe);
    return description;
}
