/* gdrcheck-sim: runs a command on a simulated node. See docs/simulator.md. */
#include <stdlib.h>
#include <string.h>

#include "tools/sim/command.h"
#include "tools/sim/launcher/guest.h"
#include "tools/sim/launcher/library_path.h"
#include "tools/sim/launcher/options.h"
#include "tools/sim/launcher/rocm.h"
#include "tools/sim/util.h"

static void set_variable(const char *name, const char *value)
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

/* A word a line, so that a report can give the command that repeats a result. */
static void publish_own_words(char **argv, char **command)
{
    char *words = text_of("%s", argv[0]);
    for (char **word = argv + 1; word < command; word++) {
        char *longer = text_of("%s\n%s", words, *word);
        free(words);
        words = longer;
    }
    set_variable("GDRCHECK_SIM_COMMAND", words);
    free(words);
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    struct rocm rocm;
    rocm_choose(options.rocm, &rocm);
    rocm_keep_compiled_kernels();

    /* Before the environment changes, which is meant for the command and not for QEMU. */
    struct machine machine;
    bool in_guest = options.node.guest != GUEST_NONE;
    if (in_guest)
        machine_start(&machine, &options.node);

    use_rocm(&rocm);
    if (options.node.fault) /* it must see calls before the model does */
        preload("libgdrcheck-faults.so");
    preload("libgdrcheck-sim.so");
    publish_own_words(argv, options.command);
    if (!settings_to_environment(&options.node))
        die_unable_to("set a variable");
    return in_guest ? guest_run(&machine, options.command) : become_command(options.command);
}
