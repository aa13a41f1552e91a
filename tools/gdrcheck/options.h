/* The command line of every command. */
#ifndef TOOLS_GDRCHECK_OPTIONS_H
#define TOOLS_GDRCHECK_OPTIONS_H

#include "framework/runner.h"
#include "framework/selection.h"
#include "tools/gdrcheck/require.h"

#define VERSION "0.2.0"
/* What gdrcheck cluster starts on a node. It is not for people, so no help lists it. */
#define SERVE_OPTION "--serve"

enum format { FORMAT_TEXT, FORMAT_TAP, FORMAT_JUNIT, FORMAT_JSON, FORMAT_PROMETHEUS, FORMAT_COUNT };

/* As bits, so that an option can belong to several. */
enum command {
    RUN = 1,
    LIST = 2,
    DOCTOR = 4,
    CAPTURE = 8,
    COMPARE = 16,
    REPORT = 32,
    CLUSTER = 64, /* which takes the options of RUN too */
    ANY_COMMAND = 0xff
};

struct options {
    char **argv;
    enum command command;
    bool command_is_named, node_is_named, no_labels, fold, fabric, only_regressions_fail;
    struct selection selection;
    ARRAY(char *) suite_paths; /* absolute */
    ARRAY(const char *) expect_paths;
    enum format format;
    const char *report_paths[FORMAT_COUNT], *html_path;
    const char *node;
    char *gpus, *nics; /* lists, or NULL for all */
    struct requirements requirements;
    struct run_settings settings;
    bool jobs_are_set;
    double deadline;
    uint32_t seed;
    int skip_status;
    const char *sysroot, *kconfig;
    bool brief, strict, verbose;
    char *fail_on; /* a list with commas, or NULL */
    const char *hosts, *launch, *output, *remote_program;
    unsigned fanout;
    unsigned partners;        /* 0 for the default */
    const char *needs_fabric; /* an option that was given, and means nothing without it */
    /* Optional: adds results to a run before it is judged. */
    void (*after_cases)(const struct options *options, struct run *run);
    char *repeated; /* the options that a command needs to repeat a result, quoted for a shell */
};

/* Reads argv from `first` on. Exits on bad usage, and after --help or --version. */
void parse_options(struct options *options, enum command command, char **argv, int first);

/* Prints the problem, which is one line of any bytes. */
void complain(const char *problem);
/* The same, and exits with status 2. Does nothing if the problem is NULL. */
void exit_on(char *problem);
/* A name in --gpu or --nic that matches nothing is bad usage, unless a requirement fails for it. */
void refuse_missing_devices(const struct options *options, const char *gpu, const char *nic);
/* The problem, if something printed did not arrive. */
char *flush_stdout(void);

/* Describes the simulated node; NULL on a real one. */
const char *simulation(void);

int run_command(struct options *options);
int list_command(struct options *options);
int doctor_command(struct options *options);
int capture_command(struct options *options);
int compare_command(struct options *options);
int report_command(struct options *options);
int cluster_command(struct options *options);
int serve_command(char **argv);

#endif
