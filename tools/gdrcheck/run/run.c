/* gdrcheck run: discover, plan, run, report. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "fixtures/gdr/pairs.h"
#include "fixtures/node/files.h"
#include "framework/inventory.h"
#include "framework/memcheck.h"
#include "framework/plan.h"
#include "framework/registry.h"
#include "framework/report/file.h"
#include "framework/report/journal.h"
#include "framework/supervisor/stop.h"
#include "framework/supervisor/strays.h"
#include "tools/gdrcheck/prometheus.h"
#include "tools/gdrcheck/run/closing.h"
#include "tools/gdrcheck/run/description.h"
#include "tools/gdrcheck/run/min_bandwidth.h"
#include "tools/gdrcheck/run/watch.h"
#include "tools/gdrcheck/run/workers.h"

static report_writer *const writers[FORMAT_COUNT] = {
    [FORMAT_TAP] = write_tap, [FORMAT_JUNIT] = write_junit, [FORMAT_JSON] = write_json};

struct reports {
    ARRAY(struct report_file) files;
};

static struct reports prepare_reports(const struct options *options)
{
    struct reports reports = {0};
    for (enum format format = 0; format < FORMAT_COUNT; format++) {
        struct report_file file;
        if (!options->report_paths[format])
            continue;
        exit_on(report_file_prepare(&file, writers[format], options->report_paths[format],
                                    options->node));
        FOR_EACH(other, reports.files)
            if (same(other->target, file.target))
                exit_on(format_text("two reports would both be written to %s", file.path));
        PUSH(reports.files, file);
    }
    return reports;
}

/* False if some file could not be written. The others still are. */
static bool write_reports(struct reports *reports, const struct run *run, bool regular_files)
{
    bool written = true;
    FOR_EACH(file, reports->files) {
        char *problem = !file->target == !regular_files ? report_file_write(file, run) : NULL;
        if (problem)
            complain(problem);
        if (regular_files && file->writer == write_json)
            journal_close(!problem);
        written &= !problem;
        free(problem);
    }
    return written;
}

static void begin_journal(const struct reports *reports, const struct run *run)
{
    FOR_EACH(file, reports->files)
        if (file->writer == write_json && file->target) {
            exit_on(journal_remove_earlier(file->path));
            char *problem = journal_open(file->path);
            if (problem)
                complain(problem);
            free(problem);
            journal_run(run);
        }
}

/* The simulator is a preloaded library, and cannot be there without this function. */
const char *simulation(void)
{
    const char *(*describe)(void);
    void *symbol = dlsym(RTLD_DEFAULT, "gdrcheck_simulation");
    memcpy(&describe, &symbol, sizeof symbol);
    return describe ? describe() : NULL;
}

static struct run begin_run(const struct options *options)
{
    struct run run = {.version = VERSION,
                      .node = options->node,
                      .simulation = simulation(),
                      .seed = options->seed,
                      .started = time(NULL),
                      .complete = true};
    struct utsname kernel;
    uname(&kernel);
    inventory_set_property("kernel", kernel.release);
    if (run.simulation)
        inventory_set_property("simulation", run.simulation);
    if (memcheck_is_on())
        inventory_set_property("memcheck", "yes");
    return run;
}

static const char *device_list(const struct options *options, const char *class)
{
    return same(class, "gpu") ? options->gpus : same(class, "nic") ? options->nics : NULL;
}

/* A runtime that no selected case uses is not started, and so cannot fail the run. */
static bool is_wanted(const char *class, void *context)
{
    const struct options *options = context;
    if (same(device_list(options, class), "none"))
        return false;
    FOR_EACH(spec, registry.cases)
        if (case_uses_class(spec, class) && selection_may_include(&options->selection, spec))
            return true;
    return (options->fabric && has_name(ALL("gpu", "nic"), class)) ||
           requirements_use_class(&options->requirements, class);
}

/* The term of --gpu or --nic that matches no device which cases can use, in words; or NULL. */
static const char *apply_list(struct options *options, const char *class)
{
    const char *list = device_list(options, class);
    const char *problem = list ? kept(inventory_select(class, list)) : NULL;
    return problem && is_wanted(class, options) ? kept_text("--%s: %s", class, problem) : NULL;
}

/* A file that cannot be read is an error of the run, which still gets its reports. */
static void report_lack_of_resources(struct run *run, const char *suite, const char *name,
                                     char *problem)
{
    catch_lack_of_resources(NULL);
    if (problem)
        result_settle(run_add(run, suite, name, NULL), STATUS_ERROR, CAUSE_BROKEN, problem);
    free(problem);
}

static void examine(const struct options *options, struct run *run)
{
    char *problem = NULL;
    catch_lack_of_resources(&problem);
    examine_node(options->gpus, options->nics);
    describe_run(run, options);
    report_lack_of_resources(run, SUITE_DISCOVERY, "node", problem);
}

static void read_counters_again(struct run *run)
{
    char *problem = NULL;
    catch_lack_of_resources(&problem);
    describe_counters();
    report_lack_of_resources(run, SUITE_HARNESS, "counters", problem);
}

/*
 * With devices missing from the inventory because discovery failed or was stopped, a name that
 * matches nothing is not the user's mistake, and the report matters more.
 */
static void plan(struct options *options, struct run *run, bool inventory_is_whole)
{
    const char *missing_gpu = apply_list(options, "gpu"), *missing_nic = apply_list(options, "nic");
    if (inventory_is_whole)
        refuse_missing_devices(options, missing_gpu, missing_nic);
    inventory_is_whole &= !missing_gpu && !missing_nic;
    examine(options, run);

    plan_cases(run, &options->selection);
    /* No case gives the fabric's results, so their patterns are marked as matched here. */
    FOR_EACH_NAME(id, ALL("fabric.transfer", "fabric.bandwidth", "fabric.rails"))
        if (options->fabric)
            selection_includes(&options->selection, "fabric", *id);
    const char *unmatched = selection_unmatched(&options->selection);
    if (inventory_is_whole && unmatched)
        exit_on(format_text("\"%s\" matches nothing on this node; see gdrcheck list", unmatched));
    if (inventory_is_whole && !run->results.count && !options->fabric)
        exit_on(copy_text("--exclude leaves nothing to run"));
    if (inventory_is_whole && !options->fabric)
        exit_on(min_bandwidth_check_plan(run));
}

static void cancel_plan(struct run *run)
{
    FOR_EACH(result, run->results)
        if (result->spec)
            cancel_result(run, result);
    if (run->complete)
        cancel_result(run, run_add(run, SUITE_HARNESS, "discovery", NULL));
}

static void report_stray_memory_errors(struct run *run)
{
    struct memcheck_errors errors = memcheck_take(EVERY_PROCESS);
    if (!errors.text)
        return;
    struct result *result = run_add(run, SUITE_HARNESS, "memcheck", NULL);
    result_settle(result, STATUS_ERROR, CAUSE_MEMCHECK, errors.summary);
    result_keep_output(run, result, errors.text);
    free(errors.summary);
}

static int exit_status(const struct options *options, const struct run *run)
{
    struct tally sum = tally(run->results.items, run->results.count);
    if (stop_signal())
        return EXIT_SIGNAL_BASE + stop_signal();
    if (sum.of[STATUS_FAIL] || sum.of[STATUS_ERROR] || !run->complete)
        return EXIT_FAILED;
    FOR_EACH(result, run->results)
        if (result->spec && result->status != STATUS_SKIP)
            return EXIT_SUCCESS;
    return options->skip_status;
}

static void print_metrics(const struct run *run, int status)
{
    struct verdicts verdicts = judge_node(this_node(), run, NULL);
    write_prometheus(stdout, &(struct prometheus_report){.command = "run",
                                                         .node = run->node,
                                                         .exit_status = status,
                                                         .simulated = run->simulation,
                                                         .complete = run->complete,
                                                         .verdicts = &verdicts,
                                                         .run = run});
}

int run_command(struct options *options)
{
    double start = monotonic_seconds();
    exit_on(memcheck_prepare());
    exit_on(stop_watch(options->deadline));
    struct reports reports = prepare_reports(options);
    struct console console = console_open(options->format == FORMAT_TEXT);
    struct run run = begin_run(options);
    strays_adopt();
    watch_kernel_log(&options->settings);
    begin_journal(&reports, &run);

    bool sound = discover(&run, &options->settings, &console, is_wanted, options);
    console_clear_progress(&console);
    plan(options, &run, sound && !stop_reason());
    if (stop_reason())
        cancel_plan(&run);
    if (!options->jobs_are_set)
        give_each_gpu_a_worker(&options->settings);
    run_cases(&run, &options->settings, &console);
    if (options->after_cases)
        options->after_cases(options, &run);
    read_counters_again(&run);
    requirements_judge(&options->requirements, &run);
    min_bandwidth_check_results(&run);
    report_stray_memory_errors(&run);
    report_kernel_log(&run);
    expectations_review(&options->settings.expectations, &run);
    run.seconds = monotonic_seconds() - start;

    /* Files first, since a pipe may block on a reader that has stopped. */
    console_clear_progress(&console);
    bool written = write_reports(&reports, &run, true);
    stop_unwatch();
    written &= write_reports(&reports, &run, false);
    struct closing_words words = closing_words_for(options, &run);
    console_end(&console, &run, &words);
    int status = written ? exit_status(options, &run) : EXIT_TROUBLE;
    if (options->format == FORMAT_PROMETHEUS)
        print_metrics(&run, status);
    else if (writers[options->format])
        writers[options->format](stdout, &run);
    exit_on(flush_stdout());

    FOR_EACH(file, reports.files)
        report_file_free(file);
    free(reports.files.items);
    run_free(&run);
    return status;
}
