/* gdrcheck doctor and gdrcheck capture. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "fixtures/diagnosis/rules.h"
#include "fixtures/gdr/pairs.h"
#include "fixtures/node/capture.h"
#include "fixtures/node/files.h"
#include "fixtures/node/root.h"
#include "fixtures/settings.h"
#include "framework/report/escape.h"
#include "framework/supervisor/stop.h"
#include "tools/gdrcheck/doctor/live.h"
#include "tools/gdrcheck/doctor/policy.h"
#include "tools/gdrcheck/doctor/report.h"
#include "tools/gdrcheck/prometheus.h"

/* Where a capture says that it is of a simulated node. */
#define SIMULATION_NOTE "/simulated"

static void check_usage(const struct options *options)
{
    if (options->selection.wanted.count)
        exit_on(format_text("doctor takes no argument such as \"%s\"; see gdrcheck doctor --help",
                            options->selection.wanted.items[0].pattern));
    if (options->format == FORMAT_TAP || options->format == FORMAT_JUNIT)
        exit_on(copy_text("doctor prints text, json or prometheus"));
    if (!options->kconfig)
        return;
    bool about_devices = options->sysroot || options->gpus || options->nics;
    for (enum requirement which = 0; which < REQUIREMENT_COUNT; which++)
        about_devices |= which != REQUIRE_DMABUF && options->requirements.count_of[which];
    if (about_devices)
        exit_on(copy_text("--kconfig judges a file alone, without --sysroot, --gpu, --nic or "
                          "--require"));
}

static void judge_file(struct diagnosis *diagnosis, const char *path)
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

    static const struct node no_node;
    diagnosis->node = &no_node;
    const char *problem = judge_config_file(diagnosis, path, &config);
    if (problem)
        exit_on(format_text("%s: %s", path, problem));
}

static void judge_requirements(struct diagnosis *diagnosis, const struct requirements *required)
{
    static const enum condition conditions[] = {
        [YES] = REQUIREMENT_MET, [MAYBE] = REQUIREMENT_UNPROVEN, [NO] = REQUIREMENT_UNMET};
    for (enum requirement which = 0; which < REQUIREMENT_COUNT; which++) {
        if (!required->count_of[which])
            continue;
        struct requirement_answer answer =
            judge_requirement(diagnosis->node, diagnosis->run, which, required->count_of[which]);
        bool needs_live_test = answer.met == MAYBE && !diagnosis->run;
        add_finding(diagnosis, conditions[answer.met],
                    (struct subject){.name = requirement_name(which)},
                    needs_live_test ? "run doctor on the node, without --brief" : NULL, "%s",
                    answer.problem ? answer.problem : "it is met");
    }
}

static void judge_devices(struct diagnosis *diagnosis, struct options *options)
{
    static struct run run;
    if (options->sysroot || options->brief) {
        diagnosis->node = examine_node(options->gpus, options->nics);
        refuse_missing_devices(options, diagnosis->node->missing_gpu, diagnosis->node->missing_nic);
    } else {
        run = (struct run){.seed = options->seed, .complete = true};
        diagnosis->node = examine_live(&run, options);
        diagnosis->run = &run;
    }
    diagnosis->verdicts = judge_node(diagnosis->node, diagnosis->run, NULL);
    diagnosis->dmabuf_required = fixture_settings.dmabuf_required;
    diagnosis->only_problems = options->brief && options->format == FORMAT_TEXT;
    diagnose(diagnosis);
    judge_requirements(diagnosis, &options->requirements);
}

static int exit_status(const struct options *options, const struct diagnosis *diagnosis)
{
    if (stop_signal())
        return EXIT_SIGNAL_BASE + stop_signal();
    enum severity tolerated = options->strict ? SEVERITY_OK : SEVERITY_WARN;
    return worst_finding(diagnosis) > tolerated ? EXIT_FAILED : EXIT_SUCCESS;
}

static void print_metrics(const struct doctor_report *report, int status)
{
    const struct diagnosis *diagnosis = &report->diagnosis;
    write_prometheus(
        stdout, &(struct prometheus_report){.command = "doctor",
                                            .node = report->name,
                                            .exit_status = status,
                                            .simulated = report->simulation,
                                            .complete = !diagnosis->run || diagnosis->run->complete,
                                            .verdicts = &diagnosis->verdicts,
                                            .diagnosis = diagnosis});
}

int doctor_command(struct options *options)
{
    static const struct decisions no_decisions;
    check_usage(options);
    policy_check(options);
    struct doctor_report report = {.name = options->node,
                                   .simulation = simulation(),
                                   .decisions = &no_decisions,
                                   .config_only = options->kconfig,
                                   .verbose = options->verbose};
    if (options->sysroot) {
        exit_on(node_use_root(options->sysroot));
        if (!kept(node_resolve("/proc")) && !kept(node_resolve("/sys")) &&
            !kept(node_resolve("/boot")))
            complain(kept_text("%s has no proc, sys or boot folder; is it a sysroot?",
                               options->sysroot));
        report.simulation = kept(node_read(SIMULATION_NOTE));
    }
    if (!options->node_is_named && (options->sysroot || options->kconfig))
        report.name = options->sysroot ? options->sysroot : options->kconfig;

    if (options->kconfig)
        judge_file(&report.diagnosis, options->kconfig);
    else
        judge_devices(&report.diagnosis, options);
    kept(report.diagnosis.findings.items);
    report.idle_waivers = policy_apply(options, &report.diagnosis);
    int status = exit_status(options, &report.diagnosis);
    if (options->format == FORMAT_PROMETHEUS) {
        print_metrics(&report, status);
    } else if (options->brief && options->format == FORMAT_TEXT) {
        write_brief(stdout, &report);
    } else {
        report.decisions = library_decisions(&report.diagnosis);
        (options->format == FORMAT_JSON ? write_diagnosis_json : write_page)(stdout, &report);
    }
    exit_on(flush_stdout());
    return status;
}

int capture_command(struct options *options)
{
    if (options->selection.wanted.count != 1)
        exit_on(copy_text("capture needs one folder: gdrcheck capture DIR"));
    const char *folder = options->selection.wanted.items[0].pattern;
    exit_on(capture_begin(folder));

    /* With every NIC named, so that the capture also holds those that are judged only then. */
    struct diagnosis diagnosis = {.node = examine_node(NULL, "*")};
    diagnosis.verdicts = judge_node(diagnosis.node, NULL, NULL);
    diagnose(&diagnosis);
    library_decisions(&diagnosis);
    free(diagnosis.findings.items);
    if (simulation())
        node_retain(SIMULATION_NOTE, simulation(), strlen(simulation()));

    size_t files;
    exit_on(capture_end(&files));
    printf("Copied %zu files%s. To judge them: gdrcheck doctor --sysroot %s\n", files,
           simulation() ? " of a SIMULATED node" : "", (char *)kept(shell_word(folder)));
    exit_on(flush_stdout());
    return EXIT_SUCCESS;
}
