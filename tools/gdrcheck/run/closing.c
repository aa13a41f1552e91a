#include "tools/gdrcheck/run/closing.h"

#include <stdlib.h>
#include <string.h>

#include "fixtures/gdr/pairs.h"
#include "framework/inventory.h"
#include "framework/report/escape.h"

static void append_word(char **command, const char *lead, const char *word)
{
    char *quoted = shell_word(word);
    append_text(command, "%s%s", lead, quoted);
    free(quoted);
}

/* These decide which runtime is loaded, which GPU is rocm0, and what it offers. */
static char *environment_prefix(void)
{
    char *prefix = copy_text("");
    FOR_EACH_NAME(name,
                  ALL("ROCM_PATH", "NEUWARE_HOME", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                      "CUDA_VISIBLE_DEVICES", "HSA_FORCE_FINE_GRAIN_PCIE", "HSA_XNACK"))
        if (getenv(*name)) {
            append_text(&prefix, "%s", *name);
            append_word(&prefix, "=", getenv(*name));
            append_text(&prefix, " ");
        }
    /* gdrcheck-sim leaves its own command line here, a word a line. */
    const char *launcher = getenv("GDRCHECK_SIM_COMMAND");
    char *words = launcher ? copy_text(launcher) : NULL, *rest = words;
    for (const char *word; (word = strsep(&rest, "\n"));) {
        append_word(&prefix, "", word);
        append_text(&prefix, " ");
    }
    free(words);
    if (getenv("GDRCHECK_MEMCHECK_COMMAND")) {
        append_word(&prefix, "", getenv("GDRCHECK_MEMCHECK_COMMAND"));
        append_text(&prefix, " ");
    }
    return prefix;
}

static char *command_for(const struct result *result, const void *context)
{
    const struct options *options = context;
    char *command = environment_prefix();
    append_word(&command, "", options->argv[0]);
    /* No one case brings about a failed discovery or requirement. */
    if (!result->spec || same(result->cause, CAUSE_REQUIRED)) {
        for (char **word = options->argv + 1; *word; word++)
            append_word(&command, " ", *word);
        return command;
    }
    append_text(&command, "%s --seed %lu", options->repeated, (unsigned long)options->seed);
    append_word(&command, " ", result->id);
    return command;
}

static const char *notice_for(const struct run *run)
{
    bool used_gpu = false, tried_gdr = false;
    FOR_EACH(result, run->results) {
        bool has_gpu = cell_value(&result->cell, "gpu") || same(result->id, "load.soak");
        used_gpu |= has_gpu && result->status != STATUS_SKIP && result->seconds > 0;
        tried_gdr |= same(result->suite, "gdr") && same(result->name, "route");
    }
    if (!used_gpu && run->simulation)
        return "No GPU was tested, so this run says nothing about GPU memory.";
    if (!used_gpu)
        return "No GPU was tested, so this run says nothing about GPU memory.\n"
               "`make check-sim`, or gdrcheck-sim, runs the suites on a simulated node; "
               "`--require gpu` makes this a failure.";
    struct verdicts verdicts = judge_node(this_node(), run, NULL);
    const struct gpu_verdict *first = NULL;
    size_t proven = 0;
    FOR_EACH(verdict, verdicts.gpus) {
        proven += verdict->verdict == GDR_PROVEN;
        first = first || verdict->verdict == GDR_PROVEN ? first : verdict;
    }
    if (!tried_gdr || !first)
        return NULL;
    /* A failure's message is already on the page. */
    const char *reason = first->verdict == GDR_FAILED ? "a transfer went wrong" : first->reason;
    return kept_text("GPU-direct RDMA is unproven for %zu of %zu GPUs. For %s, %s.",
                     verdicts.gpus.count - proven, verdicts.gpus.count, first->gpu->name, reason);
}

struct closing_words closing_words_for(const struct options *options, const struct run *run)
{
    const char *notice = notice_for(run), *log = inventory_property("kernel_log", NULL);
    if (!same(log, "read"))
        notice = kept_text("The kernel log is %s, so a fault that only the kernel saw goes "
                           "unnoticed.\n%s",
                           log, notice ? notice : "");
    return (struct closing_words){command_for, options, notice};
}
