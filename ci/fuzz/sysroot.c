/* doctor on a whole sysroot: names, links, and the files of PCI, KFD, NVIDIA, verbs and /dev. */
#include <stdlib.h>

#include "ci/fuzz/support/fuzz.h"
#include "fixtures/node/manifest.h"
#include "tools/gdrcheck/options.h"

static void diagnose(const uint8_t *data, size_t size)
{
    static char *const forms[][2] = {{"--format=json", "--require=gpu=2,nic,gdr"},
                                     {"--format=text", "--gpu=^rocm1"},
                                     {"--brief", "--nic=^*:2"}};
    static struct options options;
    (void)data;
    char *const *form = forms[size % COUNT(forms)];
    char *words[] = {"--sysroot", (char *)tree_root(), form[0], form[1], NULL};
    parse_options(&options, DOCTOR, words, 0);
    exit(doctor_command(&options));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tree_clear();
    tree_fill(data, size);
    char *damage = manifest_check(tree_root());
    HOLDS(damage || in_child(diagnose, data, size) <= EXIT_FAILED);
    free(damage);
    return 0;
}
