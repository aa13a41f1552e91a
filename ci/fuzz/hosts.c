/* The lists and files of --hosts, what scontrol says of a job, and a --launch command. */
#include <stdlib.h>
#include <string.h>

#include "ci/fuzz/support/fuzz.h"
#include "tools/gdrcheck/cluster/hosts.h"
#include "tools/gdrcheck/cluster/launch.h"
#include "tools/gdrcheck/cluster/slurm.h"

static void check_and_free(struct hosts *hosts, char *problem)
{
    HOLDS(problem || hosts->names.count);
    HOLDS(hosts->names.count <= MOST_HOSTS);
    FOR_EACH(name, hosts->names) {
        /* Each names a file in the folder, and is a word of a launcher. */
        HOLDS(**name && **name != '.' && !strchr(*name, '/') && strlen(*name) <= LONGEST_HOST);
        HOLDS(hosts->for_srun ||
              (**name != '-' && !strpbrk(*name, " \t\r\n'\"`$\\;&|<>(){}[]*?~")));
    }
    free(problem);
    hosts_free(hosts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = input_text(data, size);
    struct hosts hosts = {.for_srun = size % 2};
    check_and_free(&hosts, hosts_parse_list(&hosts, text));
    check_and_free(&hosts, hosts_parse_file(&hosts, "file", (const char *)data, size));

    json_t *options = slurm_devices(text), *option;
    const char *node;
    json_object_foreach(options, node, option)
        HOLDS(starts_with(json_string_value(option), "--gres="));
    json_decref(options);

    struct launcher launcher = {0};
    char *problem = launcher_parse(&launcher, text);
    HOLDS(problem || launcher.words.count);
    FOR_EACH(word, launcher.words)
        free(*word);
    free(launcher.words.items);
    free(problem);
    free(text);
    return 0;
}
