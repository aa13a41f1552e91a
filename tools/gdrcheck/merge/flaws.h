/* Says what a file is, if it is not a saved run, and what it should be. */
#ifndef TOOLS_GDRCHECK_MERGE_FLAWS_H
#define TOOLS_GDRCHECK_MERGE_FLAWS_H

#include <jansson.h>

/* Ends the message about a file of another kind. */
#define GIVE_A_RUN "give the file that gdrcheck --json FILE writes"

/* For bytes that Jansson refused. The caller frees the message. */
char *describe_flaw(const json_error_t *flaw, const char *bytes, size_t size);

#endif
