/* A site's policy: the warnings that --fail-on makes fail, and the findings that --expect waives.
 */
#ifndef TOOLS_GDRCHECK_DOCTOR_POLICY_H
#define TOOLS_GDRCHECK_DOCTOR_POLICY_H

#include "fixtures/diagnosis/findings.h"
#include "tools/gdrcheck/options.h"

/* Whether a pattern of --expect can match some finding: ID, or ID[SUBJECT]. */
bool can_match_finding(const char *pattern);
/* These exit if the policy has a mistake. The first needs no node. */
void policy_check(const struct options *options);
/* Returns the lines of --expect that waive nothing here, in words; or NULL. */
const char *policy_apply(const struct options *options, struct diagnosis *diagnosis);

#endif
