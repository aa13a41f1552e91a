#include "tools/gdrcheck/cluster/slurm.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "framework/pattern.h"
#include "tools/gdrcheck/cluster/exchange.h"
#include "tools/gdrcheck/cluster/hosts.h"

/*
 * Each node has a step of its own, since a step that fails to start on one node is aborted on all.
 * Without --propagate, this machine's limit on locked memory would be held against the node.
 */
#define SRUN_LAUNCHER                                                                              \
    "srun --job-name=gdrcheck --nodes=1 --ntasks=1 --nodelist=%h --overlap --whole --mem=0 "       \
    "--mpi=none --export=ALL --propagate=NONE"

/* srun takes these for options. The job's would hide GPUs from a step, or not fit on one node. */
static const char *const job_variables[] = {
    "SLURM_GPU*",         "SLURM_NTASKS*",   "SLURM_TRES_*",     "SLURM_CPUS_PER_*",
    "SLURM_CPU_BIND*",    "SLURM_MEM_PER_*", "SLURM_NPROCS",     "SLURM_GRES",
    "SLURM_STEP_GRES",    "SLURM_EXACT",     "SLURM_HOSTFILE",   "SLURM_DISTRIBUTION",
    "SLURM_EXCLUSIVE",    "SLURM_LABELIO",   "SLURM_STDINMODE",  "SLURM_UNBUFFEREDIO",
    "SRUN_CPUS_PER_TASK", "SRUN_INPUT",      "SLURM_STDOUTMODE", "SLURM_STDERRMODE",
    "SRUN_OUTPUT",        "SRUN_ERROR",
};

const char *slurm_nodes(void)
{
    const char *job = getenv("SLURM_JOB_ID"), *nodes = getenv("SLURM_JOB_NODELIST");
    return job && *job && nodes && *nodes ? nodes : NULL;
}

static void unset_job_variables(void)
{
    ARRAY(char *) names = {0};
    for (char **entry = environ; *entry; entry++)
        PUSH(names, format_text("%.*s", (int)strcspn(*entry, "="), *entry));
    FOR_EACH(name, names) {
        for (size_t i = 0; i < COUNT(job_variables); i++)
            if (pattern_matches(job_variables[i], *name))
                unsetenv(*name);
        free(*name);
    }
    free(names.items);
}

/* From "gpu:mi300x:8(IDX:0-3,6-9),nic:0(IDX:),bandwidth(CNT:4)". NULL if the job holds none. */
static char *gres_option(const char *held)
{
    char *option = NULL;
    for (const char *end, *from = held; (end = strstr(from, "(IDX:")); from = end + 1) {
        const char *start = end;
        while (start > from && !strchr(",()", start[-1]))
            start--;
        const char *colon = memrchr(start, ':', (size_t)(end - start));
        if (colon && colon[1] > '0' && colon[1] <= '9')
            append_text(&option, "%s%.*s", option ? "," : "--gres=", (int)(end - start), start);
    }
    return option;
}

json_t *slurm_devices(const char *job)
{
    json_t *options = json_object();
    char *copy = copy_text(job), *rest = copy;
    for (char *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, " ");
        const char *held = strstr(line, " GRES=");
        if (!starts_with(line, "Nodes=") || !strstr(line, " CPU_IDs=") || !held)
            continue;
        char *option = gres_option(held + strlen(" GRES="));
        struct hosts group = {.for_srun = true};
        line[strcspn(line, " ")] = '\0';
        free(hosts_parse_list(&group, line + strlen("Nodes=")));
        for (size_t i = 0; option && i < group.names.count; i++)
            json_object_set_new_nocheck(options, group.names.items[i], json_string_nocheck(option));
        hosts_free(&group);
        free(option);
    }
    free(copy);
    return options;
}

static void read_to_end(int stream, struct bytes *text)
{
    char piece[4 * KIB];
    fcntl(stream, F_SETFL, 0);
    bytes_add(text, "", 0);
    for (ssize_t got; (got = read(stream, piece, sizeof piece)) > 0;)
        bytes_add(text, piece, (size_t)got);
    close(stream);
}

char *slurm_prepare(struct launcher *launcher)
{
    char *id = getenv("SLURM_JOB_ID"), *problem = NULL;
    struct launched scontrol;
    int error =
        launch_command((char *[]){"scontrol", "--details", "show", "job", id, NULL}, &scontrol);
    if (error)
        return format_text("cannot run scontrol: %s", strerror(error));
    struct bytes job = {0}, said = {0};
    close(scontrol.streams[STDIN_FILENO]);
    read_to_end(scontrol.streams[STDOUT_FILENO], &job);
    read_to_end(scontrol.streams[STDERR_FILENO], &said);
    waitpid(scontrol.process, NULL, 0);

    if (!strstr(job.data, "JobState="))
        problem = format_text("cannot look up job %s: %.*s", id, (int)strcspn(said.data, "\n"),
                              said.data);
    else if (!strstr(job.data, "JobState=RUNNING") && !strstr(job.data, "JobState=CONFIGURING"))
        problem = format_text("job %s is not running", id);
    launcher->host_words = slurm_devices(job.data);
    bytes_free(&said);
    bytes_free(&job);
    unset_job_variables();
    return problem ? problem : launcher_parse(launcher, SRUN_LAUNCHER);
}
