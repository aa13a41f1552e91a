/* Puts what the kernel logs during a run beside the cases that were running. */
#ifndef TOOLS_GDRCHECK_RUN_WATCH_H
#define TOOLS_GDRCHECK_RUN_WATCH_H

#include "framework/runner.h"

/* Before discovery. The property kernel_log says whether the log can be read. */
void watch_kernel_log(struct run_settings *settings);
/* Adds harness.kernel_log if the kernel logged a fault. */
void report_kernel_log(struct run *run);

#endif
