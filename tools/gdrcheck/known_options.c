#include "tools/gdrcheck/known_options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "fixtures/settings.h"
#include "tools/gdrcheck/help.h"
#include "tools/gdrcheck/site_suites.h"
#include "tools/gdrcheck/values.h"

enum { MOST_JOBS = 256, MOST_FANOUT = 999999, MOST_ROUNDS = 1000000, LONGEST_NODE_NAME = 255 };

static const char *const format_names[FORMAT_COUNT + 1] = {"text", "tap", "junit", "json",
                                                           "prometheus"};

/* Each takes an option's value, and returns what is wrong with it or NULL. */

static char *set_exclude(struct options *options, const char *value)
{
    PUSH(options->selection.excluded, value);
    return NULL;
}

static char *set_format(struct options *options, const char *value)
{
    size_t index = 0;
    char *problem = parse_choice(value, format_names, &index);
    options->format = (enum format)index;
    return problem;
}

static char *set_once(const char **path, const char *value)
{
    if (*path)
        return copy_text("it was given already");
    *path = value;
    return NULL;
}

static char *set_tap(struct options *options, const char *value)
{
    return set_once(&options->report_paths[FORMAT_TAP], value);
}

static char *set_junit(struct options *options, const char *value)
{
    return set_once(&options->report_paths[FORMAT_JUNIT], value);
}

static char *set_json(struct options *options, const char *value)
{
    return set_once(&options->report_paths[FORMAT_JSON], value);
}

static char *set_html(struct options *options, const char *value)
{
    return set_once(&options->html_path, value);
}

static char *set_no_labels(struct options *options, const char *value)
{
    (void)value;
    options->no_labels = true;
    return NULL;
}

static char *set_fold(struct options *options, const char *value)
{
    (void)value;
    options->fold = true;
    return NULL;
}

static char *set_node(struct options *options, const char *value)
{
    options->node = value;
    options->node_is_named = true;
    if (!value[strspn(value, " \t\n")] || strlen(value) > LONGEST_NODE_NAME)
        return format_text("expected a name of 1 to %d bytes", LONGEST_NODE_NAME);
    return NULL;
}

static char *set_require(struct options *options, const char *value)
{
    return requirements_parse(&options->requirements, value);
}

static char *add_devices(char **list, const char *value)
{
    append_item(list, ",", value);
    return check_device_list(*list);
}

static char *set_gpu(struct options *options, const char *value)
{
    return add_devices(&options->gpus, value);
}

static char *set_nic(struct options *options, const char *value)
{
    return add_devices(&options->nics, value);
}

static char *set_pairs(struct options *options, const char *value)
{
    (void)options;
    fixture_settings.all_pairs = same(value, "all");
    return parse_choice(value, ALL("nearest", "all"), &(size_t){0});
}

static char *set_gid_index(struct options *options, const char *value)
{
    (void)options;
    return parse_number(value, 0, UINT8_MAX, (unsigned *)&fixture_settings.gid_index);
}

static char *set_ucx(struct options *options, const char *value)
{
    (void)options;
    return set_once(&fixture_settings.ucx_prefix, value);
}

static char *set_min_bandwidth(struct options *options, const char *value)
{
    (void)options;
    return parse_amount(value, "Gbit/s", &fixture_settings.least_gbit);
}

static char *set_expect(struct options *options, const char *value)
{
    PUSH(options->expect_paths, value);
    return NULL;
}

static char *set_suites(struct options *options, const char *value)
{
    char *path = realpath(value, NULL);
    if (!path)
        return copy_text(strerror(errno));
    FOR_EACH(other, options->suite_paths)
        if (same(*other, path)) {
            free(path);
            return NULL;
        }
    PUSH(options->suite_paths, path);
    return load_site_suites(path);
}

static char *set_no_known_defects(struct options *options, const char *value)
{
    (void)value;
    options->settings.no_known_defects = true;
    return NULL;
}

static char *set_timeout(struct options *options, const char *value)
{
    return parse_amount(value, "seconds", &options->settings.timeout);
}

static char *set_duration(struct options *options, const char *value)
{
    return parse_amount(value, "seconds", &options->settings.duration);
}

static char *set_deadline(struct options *options, const char *value)
{
    return parse_amount(value, "seconds", &options->deadline);
}

static char *set_repeat(struct options *options, const char *value)
{
    return parse_number(value, 1, MOST_ROUNDS, &options->settings.repeat);
}

static char *set_skip_status(struct options *options, const char *value)
{
    return parse_number(value, 0, UINT8_MAX, (unsigned *)&options->skip_status);
}

static char *set_jobs(struct options *options, const char *value)
{
    options->jobs_are_set = true;
    return parse_number(value, 1, MOST_JOBS, &options->settings.jobs);
}

static char *set_isolate(struct options *options, const char *value)
{
    (void)value;
    options->settings.isolate = true;
    return NULL;
}

static char *set_seed(struct options *options, const char *value)
{
    return parse_number(value, 0, UINT32_MAX, &options->seed);
}

static char *set_sysroot(struct options *options, const char *value)
{
    return set_once(&options->sysroot, value);
}

static char *set_kconfig(struct options *options, const char *value)
{
    return set_once(&options->kconfig, value);
}

static char *set_brief(struct options *options, const char *value)
{
    (void)value;
    options->brief = true;
    return NULL;
}

static char *set_verbose(struct options *options, const char *value)
{
    (void)value;
    options->verbose = true;
    return NULL;
}

static char *set_fail_on(struct options *options, const char *value)
{
    append_item(&options->fail_on, ",", value);
    return NULL;
}

static char *set_gate(struct options *options, const char *value)
{
    options->only_regressions_fail = same(value, "regression");
    return parse_choice(value, ALL("difference", "regression"), &(size_t){0});
}

static char *set_strict(struct options *options, const char *value)
{
    (void)value;
    options->strict = true;
    return NULL;
}

static char *set_hosts(struct options *options, const char *value)
{
    return set_once(&options->hosts, value);
}

static char *set_launch(struct options *options, const char *value)
{
    return set_once(&options->launch, value);
}

static char *set_output(struct options *options, const char *value)
{
    options->output = value;
    return NULL;
}

static char *set_remote_program(struct options *options, const char *value)
{
    options->remote_program = value;
    return NULL;
}

static char *set_fanout(struct options *options, const char *value)
{
    return parse_number(value, 1, MOST_FANOUT, &options->fanout);
}

static char *set_partners(struct options *options, const char *value)
{
    enum { MOST_PARTNERS = 1000000 };
    options->needs_fabric = "partners";
    options->partners = MOST_PARTNERS;
    char *problem =
        same(value, "all") ? NULL : parse_number(value, 1, MOST_PARTNERS, &options->partners);
    if (problem)
        append_text(&problem, ", or all");
    return problem;
}

static char *set_traffic_class(struct options *options, const char *value)
{
    options->needs_fabric = "traffic-class";
    return parse_number(value, 0, UINT8_MAX, &fixture_settings.traffic_class);
}

static char *set_service_level(struct options *options, const char *value)
{
    options->needs_fabric = "service-level";
    return parse_number(value, 0, 15, &fixture_settings.service_level);
}

static char *set_fabric(struct options *options, const char *value)
{
    (void)value;
    options->fabric = true;
    return NULL;
}

static char *show_version(struct options *options, const char *value)
{
    (void)options, (void)value;
    puts("gdrcheck " VERSION);
    exit_on(flush_stdout());
    exit(EXIT_SUCCESS);
}

static char *show_help(struct options *options, const char *value)
{
    (void)value;
    print_help(options->command, options->command_is_named);
    exit_on(flush_stdout());
    exit(EXIT_SUCCESS);
}

const struct option known_options[] = {
    {"exclude", "PATTERN", set_exclude, RUN | LIST, false, "leave these out; repeatable"},
    {"suites", "FILE.so", set_suites, RUN | LIST, true, "load a site's own cases; repeatable"},
    {"format", "FORMAT", set_format, RUN | LIST | DOCTOR | COMPARE, false,
     "text or json; for a run and doctor also prometheus; for a run also tap or junit"},
    {"tap", "FILE", set_tap, RUN | REPORT, false, "write TAP 13; in a run, %h is the node's name"},
    {"junit", "FILE", set_junit, RUN | REPORT | COMPARE, false, "write JUnit XML"},
    {"json", "FILE", set_json, RUN, false, "write JSON"},
    {"node", "NAME", set_node, RUN | DOCTOR, false,
     "default: Slurm's name for it, else the host name"},
    {"require", "LIST", set_require, RUN | DOCTOR, false,
     "fail without these: gpu[=N], nic[=N], gdr, dmabuf, peermem, managed, ucm, rate=GBIT, "
     "mtu=BYTES"},
    {"gpu", "LIST", set_gpu, RUN | DOCTOR, true, "names, PCI addresses or globs; ^ excludes; none"},
    {"nic", "LIST", set_nic, RUN | DOCTOR, true, "the same for NICs"},
    {"pairs", "WHICH", set_pairs, RUN, true, "nearest (default) or all NICs for each GPU"},
    {"gid-index", "N", set_gid_index, RUN | DOCTOR, true, "the RoCE GID to use; default: the best"},
    {"ucx", "PREFIX", set_ucx, RUN | DOCTOR, true, "the UCX to test; default: the loader's"},
    {"min-bandwidth", "GBIT", set_min_bandwidth, RUN, true,
     "fail a slower pair in the perf suite or --fabric"},
    {"strict", NULL, set_strict, RUN | DOCTOR, true,
     "fail on any finding but ok, in doctor and the node suite"},
    {"fail-on", "ID,...", set_fail_on, DOCTOR, false, "make the warnings of these findings fail"},
    {"fail-on", "WHAT", set_gate, COMPARE, false, "any difference (default), or only a regression"},
    {"expect", "FILE", set_expect, RUN | DOCTOR, false,
     "failures or findings to accept, as lines of PATTERN REASON"},
    {"no-known-defects", NULL, set_no_known_defects, RUN, true,
     "fail on the known defects of runtimes and libraries too"},
    {"timeout", "SECONDS", set_timeout, RUN | DOCTOR, true,
     "for each case and for discovery; default 120"},
    {"deadline", "SECONDS", set_deadline, RUN, false,
     "for the whole run; in cluster for each node, default 900"},
    {"duration", "SECONDS", set_duration, RUN, true, "of load.soak; default 60"},
    {"repeat", "N", set_repeat, RUN, true, "run each N times and keep the worst"},
    {"skip-status", "N", set_skip_status, RUN, false,
     "the exit status when every result is a skip"},
    {"jobs", "N", set_jobs, RUN, false, "cases at once; default: one for each GPU, up to the CPUs"},
    {"isolate", NULL, set_isolate, RUN, true, "a new process for every case"},
    {"seed", "N", set_seed, RUN, false, "of the data; default: random"},
    {"sysroot", "DIR", set_sysroot, DOCTOR, false, "judge a capture, not this node"},
    {"kconfig", "FILE", set_kconfig, DOCTOR, false, "judge a kernel config alone"},
    {"brief", NULL, set_brief, DOCTOR, false, "one line, from static evidence"},
    {"verbose", NULL, set_verbose, DOCTOR, false,
     "also show every pair, each library and all that is in order"},
    {"html", "FILE", set_html, REPORT, false, "write one self-contained page"},
    {"fold", NULL, set_fold, REPORT | CLUSTER, false,
     "in JUnit keep every failure, and fold the other results by case"},
    {"no-labels", NULL, set_no_labels, REPORT, false,
     "leave the node out of the names in TAP and JUnit"},
    {"hosts", "LIST", set_hosts, CLUSTER, false,
     "as n[01-16], or @FILE; default: the Slurm allocation"},
    {"launch", "COMMAND", set_launch, CLUSTER, false,
     "runs a program on the host %h; default: srun, else ssh"},
    {"output", "DIR", set_output, CLUSTER, false,
     "where the reports go; default gdrcheck-JOBID or -TIME"},
    {"fanout", "N", set_fanout, CLUSTER, false, "nodes at once; default 128"},
    {"gdrcheck", "PATH", set_remote_program, CLUSTER, false,
     "the program on the nodes; default: the same path as here"},
    {"fabric", NULL, set_fabric, CLUSTER, false, "also test transfers between the nodes"},
    {"partners", "N", set_partners, CLUSTER, false,
     "other nodes for each to meet, or all; default 3"},
    {"traffic-class", "N", set_traffic_class, CLUSTER, false,
     "for --fabric on RoCE, as NCCL_IB_TC; default 0"},
    {"service-level", "N", set_service_level, CLUSTER, false,
     "for --fabric, as NCCL_IB_SL; default 0"},
    {"help", NULL, show_help, ANY_COMMAND, false, "this text"},
    {"version", NULL, show_version, ANY_COMMAND, false, "the version"},
    {0},
};

/* Not getopt_long: it accepts abbreviations, which a later option would break. */
const struct option *find_option(const char *word, enum command command)
{
    size_t length = strcspn(word, "=");
    bool is_known = false;
    for (const struct option *option = known_options; option->name; option++)
        if (starts_with(word, "--") && length == strlen(option->name) + 2 &&
            starts_with(word + 2, option->name)) {
            if (option->commands & command)
                return option;
            is_known = true;
        }
    exit_on(is_known ? format_text("%.*s is not an option of this command", (int)length, word)
                     : format_text("unknown option %.*s; see gdrcheck --help", (int)length, word));
    return NULL;
}
