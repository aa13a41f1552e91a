#include <stdlib.h>
#include <string.h>

#include "framework/tests/unit.h"
#include "tools/sim/launcher/console.h"

static char *shown(void (*show)(FILE *, FILE *), char *text)
{
    char *result;
    size_t size;
    FILE *console = fmemopen(text, strlen(text), "r"), *out = open_memstream(&result, &size);
    ck_assert(console && out);
    show(console, out);
    fclose(console);
    fclose(out);
    return result;
}

UNIT(console_of_a_healthy_kernel_is_not_shown)
{
    assert_text(shown(console_show_bug, "[1.0] rdma_rxe: loaded\r\n"), "");
}

UNIT(console_is_shown_from_the_first_bug)
{
    assert_text(shown(console_show_bug, "[1.0] fine\r\n[2.0] WARNING: CPU: 0\r\n[2.1] trace"),
                "gdrcheck-sim: warning: the guest kernel logged a bug:\n"
                "  [2.0] WARNING: CPU: 0\n"
                "  [2.1] trace\n");
}

UNIT(console_end_leaves_out_early_lines)
{
    char text[BUFSIZ];
    int used = 0;
    for (int line = 0; line <= CONSOLE_LINES_SHOWN; line++)
        used += snprintf(text + used, sizeof text - used, "line %d\n", line);
    const char *end = unit_keep(shown(console_show_end, text));
    ck_assert_ptr_eq(strstr(end, "  line 1\n"), end);
    assert_text(shown(console_show_end, "only\n"), "  only\n");
}

UNIT(console_end_is_where_init_failed)
{
    assert_text(
        shown(console_show_end, "ip: no such device\nAttempted to kill init!\nCall Trace:\n"),
        "  ip: no such device\n  Attempted to kill init!\n");
    assert_text(shown(console_show_end, "Attempted to kill init!\nCall Trace:\n"),
                "  Attempted to kill init!\n");
}
