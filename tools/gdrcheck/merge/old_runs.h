/* Release 0.1.0 saved no devices, pairs or verdicts, so for its runs they are inferred. */
#ifndef TOOLS_GDRCHECK_MERGE_OLD_RUNS_H
#define TOOLS_GDRCHECK_MERGE_OLD_RUNS_H

#include "tools/gdrcheck/merge/fields.h"
#include "tools/gdrcheck/merge/saved_run.h"

/* Fills in all three from the run's results and properties. */
void infer_verdicts(struct reader *reader, struct saved_run *saved);

#endif
