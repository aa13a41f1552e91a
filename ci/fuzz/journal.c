/* The journal of a run that was killed. The input follows its first line. */
#include <stdlib.h>
#include <string.h>

#include "ci/fuzz/support/fuzz.h"
#include "framework/report/journal.h"
#include "tools/gdrcheck/merge/saved_run.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct texts texts = {0};
    struct saved_run saved;
    char *text = format_text(JOURNAL_MARK "%.*s", (int)size, (const char *)data);
    char *problem = saved_run_parse(&saved, &texts, text, strlen(text));
    struct tally sum = tally(saved.run.results.items, problem ? 0 : saved.run.results.count);
    HOLDS(problem || (sum.total && (saved.run.complete || sum.of[STATUS_ERROR])));
    free(problem);
    free(text);
    saved_run_free(&saved);
    texts_free(&texts);
    return 0;
}
