/* gdrcheck cluster: runs gdrcheck on many nodes through a launcher, and gathers the runs. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fixtures/node/kept.h"
#include "framework/supervisor/stop.h"
#include "tools/gdrcheck/cluster/hosts.h"
#include "tools/gdrcheck/cluster/session.h"
#include "tools/gdrcheck/cluster/slurm.h"
#include "tools/gdrcheck/cluster/summary.h"
#include "tools/gdrcheck/known_options.h"
#include "tools/gdrcheck/values.h"

enum { DEFAULT_DEADLINE_S = 900 };

static const char *const one_node_options[] = {"format", "tap",         "junit", "json",
                                               "node",   "skip-status", NULL};
static const char *const conductor_options[] = {"hosts",  "launch", "output", "fanout", "gdrcheck",
                                                "expect", "fold",   "suites", NULL};

static void add_word(struct bytes *words, const char *word)
{
    bytes_add(words, word, strlen(word) + 1);
}

/* The words after "gdrcheck cluster", which are known to parse, less the conductor's own. */
static void pack_arguments(struct session *session, const struct options *options)
{
    add_word(&session->arguments, "--format=json");
    if (options->deadline == 0)
        add_word(&session->arguments, kept_text("--deadline=%.0f", session->deadline));
    /* By their absolute paths, since a launcher may start in another folder. */
    FOR_EACH(path, options->suite_paths)
        add_word(&session->arguments, kept_text("--suites=%s", *path));
    bool only_patterns = false;
    for (char **word = options->argv + 2, **next; *word; word = next) {
        only_patterns |= same(*word, "--");
        const struct option *option =
            !only_patterns && **word == '-' ? find_option(*word, options->command) : NULL;
        next = word + (option && option->value && !strchr(*word, '=') ? 2 : 1);
        if (option && has_name(one_node_options, option->name))
            exit_on(format_text("--%s makes no sense for many nodes", option->name));
        for (; word < next && !(option && has_name(conductor_options, option->name)); word++)
            add_word(&session->arguments, *word);
    }
}

/* The nodes may not see this machine's files. */
static void pack_expectations(struct session *session, const struct options *options)
{
    size_t size = 0;
    FOR_EACH(line, options->settings.expectations.list) {
        add_word(&session->expectations, line->pattern);
        add_word(&session->expectations, line->reason);
        add_word(&session->expectations, basename(line->place));
        size += strlen(line->pattern) + strlen(line->reason);
    }
    if (size > MIB)
        exit_on(copy_text("the files of --expect hold more than 1 MiB in all"));
}

/* A value, and where it came from. */
struct setting {
    const char *value, *source;
};

static struct setting given_or_inherited(const char *value, const char *option,
                                         const char *variable)
{
    const char *inherited = getenv(variable);
    if (value)
        return (struct setting){value, option};
    return (struct setting){inherited && *inherited ? inherited : NULL, variable};
}

static void exit_on_bad(const struct setting *setting, char *problem)
{
    char *complaint = problem ? format_text("%s: %s", setting->source, problem) : NULL;
    free(problem);
    exit_on(complaint);
}

static const char *default_output(void)
{
    static char name[64];
    const char *job = getenv("SLURM_JOB_ID");
    if (slurm_nodes())
        snprintf(name, sizeof name, "gdrcheck-%s", job);
    else
        strftime(name, sizeof name, "gdrcheck-%Y%m%d-%H%M%S", localtime(&(time_t){time(NULL)}));
    return name;
}

static const char *own_path(void)
{
    static char path[PATH_MAX];
    if (!realpath("/proc/self/exe", path))
        exit_on(
            format_text("cannot find this program (%s); name it with --gdrcheck", strerror(errno)));
    return path;
}

static void prepare(struct session *session, struct hosts *hosts, const struct options *options)
{
    struct setting list = given_or_inherited(options->hosts, "--hosts", "GDRCHECK_HOSTS");
    struct setting command = given_or_inherited(options->launch, "--launch", "GDRCHECK_LAUNCH");
    bool with_srun = !command.value && slurm_nodes();
    if (!list.value)
        list = (struct setting){slurm_nodes(), "SLURM_JOB_NODELIST"};
    hosts->for_srun = with_srun;
    if (list.value)
        exit_on_bad(&list, hosts_read(hosts, list.value));
    if (options->needs_fabric && !options->fabric)
        exit_on(format_text("--%s would judge nothing without --fabric", options->needs_fabric));
    if (options->fabric && hosts->names.count == 1)
        exit_on(copy_text("--fabric needs two or more hosts"));
    if (!with_srun)
        exit_on_bad(&command, launcher_parse(&session->launcher,
                                             command.value ? command.value : SSH_LAUNCHER));
    if (options->remote_program && *options->remote_program == '-')
        exit_on(copy_text("--gdrcheck: a launcher would take this path for an option"));
    launcher_set_program(&session->launcher,
                         options->remote_program ? options->remote_program : own_path());

    /* Even if there is nothing to run, so that an earlier run cannot pass for this one. */
    if (list.value || options->output)
        exit_on(
            folder_claim(&session->folder, options->output ? options->output : default_output()));
    if (!list.value)
        exit_on(copy_text("there is no allocation; run this under salloc or sbatch, or name the "
                          "nodes with --hosts"));
    if (with_srun)
        exit_on(slurm_prepare(&session->launcher));
    FOR_EACH(name, hosts->names)
        PUSH(session->peers, (struct peer){.name = *name});
}

/* If no node could run the command line, the fault lies with it and not with the nodes. */
static const char *common_refusal(const struct session *session)
{
    const char *refusal = NULL;
    FOR_EACH(peer, session->peers) {
        if (peer->answered || stop_signal())
            return NULL;
        if (!refusal)
            refusal = peer->refusal;
    }
    return refusal;
}

static int withdraw_runs(const struct session *session, const char *refusal)
{
    FOR_EACH(peer, session->peers) {
        char *path = folder_path(&session->folder, NODE_RUN, peer->name);
        unlink(path);
        free(path);
    }
    complain(refusal);
    return EXIT_TROUBLE;
}

int cluster_command(struct options *options)
{
    /* Static, like the options, so that nothing counts as leaked when bad usage ends the process.
     */
    static struct session session;
    static struct hosts hosts;
    double soaking = options->settings.duration * options->settings.repeat;
    double by_default = DEFAULT_DEADLINE_S + soaking;
    by_default = by_default < LARGEST_AMOUNT ? by_default : LARGEST_AMOUNT;
    session.deadline = options->deadline > 0 ? options->deadline : by_default;
    session.fabric = options->fabric;
    pack_arguments(&session, options);
    pack_expectations(&session, options);
    prepare(&session, &hosts, options);

    exit_on(stop_watch(0));
    session_run(&session, options);
    folder_tidy(&session.folder);
    const char *refusal = common_refusal(&session);
    int status = refusal ? withdraw_runs(&session, refusal) : summarize(&session, options->fold);
    exit_on(flush_stdout());
    return stop_signal() ? EXIT_SIGNAL_BASE + stop_signal() : status;
}
