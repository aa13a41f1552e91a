/* gdrcheck doctor and gdrcheck capture. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "fixtures/diagnosis/rules.h"
#include "fixtures/node/capture.h"
#include "fixtures/node/files.h"
#include "fixtures/node/root.h"
#include "fixtures/settings.h"
#include "framework/report/escape.h"
#include "framework/supervisor/stop.h"
#include "tools/gdrcheck/doctor/live.h"
#include "tools/gdrcheck/doctor/report.h"

/* Where a capture says that it is of a simulated node. */
#define SIMULATION_NOTE "/simulated"

static void check_usage(const struct options *options)
{
    if (options->selection.wanted.count)
        exit_on(format_text("doctor takes no argument such as \"%s\"; see gdrcheck --help",
                            options->selection.wanted.items[0].pattern));
    if (options->format != FORMAT_TEXT && options->format != FORMAT_JSON)
        exit_on(copy_text("doctor prints text or json"));
    if (!options->kconfig)
        return;
    bool about_devices = options->sysroot || options->gpus || options->nics;
    for (enum requirement which = 0; which < REQUIREMENT_COUNT; which++)
        about_devices |= which != REQUIRE_DMABUF && options->requirements.count_of[which];
    if (about_devices)
        exit_on(copy_text("--kconfig judges a file alone, without --sysroot, --gpu, --nic or "
                          "--require"));
}

static struct node *judge_file(const char *path)
{
    FILE *file = fopen(path, "re");
    size_t size = 0;
    char *bytes = file ? config_load(file, &size) : NULL;
    if (!bytes)
        exit_on(format_text("cannot read %s: %s", path, strerror(errno)));
    if (file)
        fclose(file);
    struct config_file config = config_parse(bytes, size);
    free(bytes);

    struct node *node = kept(allocate(sizeof *node));
    const char *problem = judge_config_file(node, path, &config);
    if (problem)
        exit_on(format_text("%s: %s", path, problem));
    return node;
}

static struct node *judge_node(struct options *options)
{
    struct node *node = node_discover();
    struct run run = {.seed = options->seed, .complete = true};
    bool live = !options->sysroot && !options->brief;
    node->dmabuf_required = fixture_settings.dmabuf_required;
    if (live)
        examine_live(node, &run, options);
    else
        exit_on(node_select(node, options->gpus, options->nics));
    node_diagnose(node);
    judge_requirements(node, live ? &run : NULL, &options->requirements);
    run_free(&run);
    return node;
}

int doctor_command(struct options *options)
{
    static const struct decisions no_decisions;
    check_usage(options);
    struct diagnosis diagnosis = {.name = options->node,
                                  .simulation = simulation(),
                                  .decisions = &no_decisions,
                                  .config_only = options->kconfig};
    if (options->sysroot) {
        exit_on(node_use_root(options->sysroot));
        if (!kept(node_resolve("/proc")) && !kept(node_resolve("/sys")) &&
            !kept(node_resolve("/boot")))
            complain(kept_text("%s has no proc, sys or boot folder; is it a sysroot?",
                               options->sysroot));
        diagnosis.simulation = kept(node_read(SIMULATION_NOTE));
    }
    if (!options->node_is_named && (options->sysroot || options->kconfig))
        diagnosis.name = options->sysroot ? options->sysroot : options->kconfig;

    diagnosis.node = options->kconfig ? judge_file(options->kconfig) : judge_node(options);
    if (options->brief && options->format == FORMAT_TEXT) {
        write_brief(stdout, &diagnosis);
    } else {
        diagnosis.decisions = library_decisions(diagnosis.node);
        (options->format == FORMAT_JSON ? write_diagnosis_json : write_page)(stdout, &diagnosis);
    }
    exit_on(flush_stdout());

    if (stop_signal())
        return EXIT_SIGNAL_BASE + stop_signal();
    enum severity tolerated = options->strict ? SEVERITY_OK : SEVERITY_WARN;
    return node_worst(diagnosis.node) > tolerated ? EXIT_FAILED : EXIT_SUCCESS;
}

int capture_command(struct options *options)
{
    if (options->selection.wanted.count != 1)
        exit_on(copy_text("capture needs one folder: gdrcheck capture DIR"));
    const char *folder = options->selection.wanted.items[0].pattern;
    exit_on(capture_begin(folder));

    struct node *node = node_discover();
    exit_on(node_select(node, NULL, NULL));
    node_diagnose(node);
    library_decisions(node);
    if (simulation())
        node_retain(SIMULATION_NOTE, simulation(), strlen(simulation()));

    size_t files;
    exit_on(capture_end(&files));
    printf("Copied %zu files%s. To judge them: gdrcheck doctor --sysroot %s\n", files,
           simulation() ? " of a SIMULATED node" : "", (char *)kept(shell_word(folder)));
    exit_on(flush_stdout());
    return EXIT_SUCCESS;
}
