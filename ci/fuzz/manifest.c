/* A capture's manifest: the input as one, and the input as the tree that one describes. */
#include <stdlib.h>
#include <string.h>

#include "ci/fuzz/support/fuzz.h"
#include "fixtures/node/manifest.h"
#include "framework/util.h"

static bool is_refused(void)
{
    char *problem = manifest_check(tree_root());
    bool refused = problem;
    free(problem);
    return refused;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tree_clear();
    tree_write("proc/file", data, size);
    tree_write(&MANIFEST[1], data, size);
    char *text = input_text(data, size);
    HOLDS(is_refused() || strstr(text, "edited") || strstr(text, "proc/file\t"));
    free(text);

    tree_fill(data, size);
    tree_write("proc/file", "a", 1);
    char *manifest = manifest_of(tree_root());
    tree_write(&MANIFEST[1], manifest, strlen(manifest));
    HOLDS(!is_refused());
    tree_write(&MANIFEST[1], manifest, size % strlen(manifest));
    HOLDS(is_refused() || starts_with(after_blanks(manifest), "edited"));
    tree_write(&MANIFEST[1], manifest, strlen(manifest));
    tree_write("proc/file", "b", 1);
    HOLDS(is_refused());
    free(manifest);
    return 0;
}
