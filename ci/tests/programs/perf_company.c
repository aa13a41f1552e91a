/* The perf cases are scheduled as they declare, but need no device and only look for company. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "framework/case.h"
#include "framework/util.h"

static void hold_the_only_lock(void)
{
    const char *traces = getenv("TRACES");
    int file = open(traces ? traces : "/", O_RDONLY);
    CHECK_OK(ERRNO_IF(flock(file, LOCK_EX | LOCK_NB)));
    usleep(100000);
    close(file);
}

/* The linker's --wrap=register_case sends each declaration here. */
__typeof__(register_case) __real_register_case, __wrap_register_case;

void __wrap_register_case(const struct case_spec *spec)
{
    struct case_spec changed = *spec;
    changed.body = hold_the_only_lock;
    changed.each = changed.needs = NULL;
    changed.after = NULL;
    __real_register_case(same(spec->suite, "perf") ? &changed : spec);
}
