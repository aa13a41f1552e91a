#include "tools/sim/launcher/environment.h"

#include <stdlib.h>
#include <string.h>

#include "tools/sim/launcher/library_path.h"

void set_variable(const char *name, const char *value)
{
    if (setenv(name, value, true))
        die_unable_to("set a variable");
}

enum end { FRONT, BACK };

static void add_to_list(const char *name, enum end end, const char *path)
{
    if (strchr(path, ':'))
        die(STATUS_SIMULATOR_FAILED, "%s cannot hold '%s', which has a colon", name, path);
    const char *old = variable(name);
    char *list = !old           ? text_of("%s", path)
                 : end == FRONT ? text_of("%s:%s", path, old)
                                : text_of("%s:%s", old, path);
    set_variable(name, list);
    free(list);
}

/* After what is there, since a sanitizer must come first. */
static void preload(const char *library)
{
    char *path = support_path(library);
    if (strchr(path, ' ')) { /* LD_PRELOAD is split at spaces; LD_LIBRARY_PATH is not */
        *strrchr(path, '/') = '\0';
        add_to_list("LD_LIBRARY_PATH", BACK, path);
        add_to_list("LD_PRELOAD", BACK, library);
    } else {
        add_to_list("LD_PRELOAD", BACK, path);
    }
    free(path);
}

static void use_rocm(const struct rocm *rocm)
{
    struct words folders = {0};
    library_path_for(rocm->libraries, &folders);
    for (size_t i = folders.count; i--;)
        add_to_list("LD_LIBRARY_PATH", FRONT, folders.items[i]);
    words_free(&folders);
    set_variable("ROCM_PATH", rocm->prefix);
}

/* One that ci/setup has fetched goes after the caller's own folders, and before the system's. */
static void offer_library(const char *folder)
{
    char *path = cache_path(folder), absolute[PATH_MAX];
    if (path && realpath(path, absolute))
        add_to_list("LD_LIBRARY_PATH", BACK, absolute);
    free(path);
}

static void offer_libraries(const struct rocm *rocm)
{
    char *rccl = text_of("rccl/%s/lib", basename(rocm->prefix));
    offer_library("ucx/lib");
    offer_library(rccl);
    free(rccl);
}

/* What the libraries need on Soft-RoCE, and would not on a real NIC. The caller's settings stay. */
static void suit_soft_roce(void)
{
    static const char *const settings[][2] = {
        /* UCX reads the IP version from a part of a datagram that Soft-RoCE does not fill in. */
        {"UCX_UD_VERBS_ETH_DGID_CHECK", "n"},
        /* On so slow a link it reckons that a copy through the host costs nothing. */
        {"UCX_RNDV_THRESH", "64k"},
        {"UCX_RNDV_SCHEME", "get_zcopy"},
        /* libfabric sizes a completion queue for 1,024 peers, which is over Soft-RoCE's limit. */
        {"FI_UNIVERSE_SIZE", "16"},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (!getenv(settings[i][0]))
            set_variable(settings[i][0], settings[i][1]);
}

/* A word a line, so that a report can give the command that repeats a result. */
static void publish_own_words(const struct words *own_words)
{
    char *words = text_of("%s", own_words->items[0]);
    for (size_t i = 1; i < own_words->count; i++) {
        char *longer = text_of("%s\n%s", words, own_words->items[i]);
        free(words);
        words = longer;
    }
    set_variable("GDRCHECK_SIM_COMMAND", words);
    free(words);
}

void simulate_in_environment(const struct settings *node, const struct rocm *rocm,
                             const struct words *own_words)
{
    use_rocm(rocm);
    offer_libraries(rocm);
    if (node->guest != GUEST_NONE)
        suit_soft_roce();
    if (node->fault) /* it must see calls before the model does */
        preload("libgdrcheck-faults.so");
    preload("libgdrcheck-sim.so");
    publish_own_words(own_words);
    if (!settings_to_environment(node))
        die_unable_to("set a variable");
}
