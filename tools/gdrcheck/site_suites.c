#include "tools/gdrcheck/site_suites.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "framework/registry.h"

/* The loader dies of SIGBUS on a truncated file, and a constructor may crash or exit. */
static bool can_be_tried(const char *path)
{
    enum { SURVIVED = 99 };
    pid_t child = fork();
    if (child == 0) {
        dlopen(path, RTLD_NOW);
        _exit(SURVIVED);
    }
    int status;
    return child < 0 || waitpid(child, &status, 0) < 0 ||
           (WIFEXITED(status) && WEXITSTATUS(status) == SURVIVED);
}

char *load_site_suites(const char *path)
{
    if (!can_be_tried(path))
        return copy_text("loading it ends the process; it is truncated, or a constructor fails");
    size_t known = registry.cases.count;
    if (dlopen(path, RTLD_NOW))
        return registry.cases.count > known
                   ? NULL
                   : copy_text("it declares no case; see CASE() in gdrcheck.h");

    const char *error = dlerror();
    if (strstr(error, "undefined symbol: gdrcheck_"))
        return format_text("it was built for a newer gdrcheck.h than that of this gdrcheck (%s); "
                           "build it again, or upgrade gdrcheck",
                           strstr(error, "undefined symbol"));
    return format_text("%s; it should be a shared object, made by cc -shared -fPIC", error);
}
