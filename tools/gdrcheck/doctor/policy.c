#include "tools/gdrcheck/doctor/policy.h"

#include <stdlib.h>
#include <string.h>

#include "fixtures/node/files.h"
#include "framework/pattern.h"

/* By the part of the pattern before its subject. */
static bool names_id(const char *glob, const char *id)
{
    return glob_matches(kept_text("%.*s", (int)strcspn(glob, "["), glob), id);
}

bool can_match_finding(const char *pattern)
{
    bool matches = false;
    for (const struct rating *rating = ratings; rating < ratings + CONDITION_COUNT; rating++)
        matches |= names_id(pattern, rating->id);
    return matches && brackets_can_match(pattern);
}

/* The first entry of a list with commas for which the test gives `wanted`, or NULL. */
static const char *find_entry(const char *list, const char *id, bool wanted)
{
    char *rest = list ? kept(copy_text(list)) : NULL;
    for (char *entry; (entry = strsep(&rest, ","));) {
        tidy_blanks(entry);
        if ((id ? names_id(entry, id) : can_match_finding(entry) && !strchr(entry, '[')) == wanted)
            return entry;
    }
    return NULL;
}

static _Noreturn void refuse_id(const char *where, const char *pattern)
{
    char *ids = NULL;
    for (const struct rating *rating = ratings; rating < ratings + CONDITION_COUNT; rating++)
        if (rating == ratings || !same(rating->id, rating[-1].id))
            append_item(&ids, ", ", rating->id);
    exit_on(format_text("%s: \"%s\" names no finding; the ids are %s", where, pattern,
                        (char *)kept(ids)));
    abort();
}

void policy_check(const struct options *options)
{
    const char *unknown = find_entry(options->fail_on, NULL, false);
    if (unknown)
        refuse_id("--fail-on", unknown);
    FOR_EACH(line, options->settings.expectations.list)
        if (!can_match_finding(line->pattern))
            refuse_id(line->place, line->pattern);
}

/* A pair's subject is "GPU NIC", which a pattern spells GPU,NIC. A GPU also goes by its name. */
static bool names_finding(const char *pattern, const struct node *node,
                          const struct finding *finding)
{
    char *subject = kept(copy_text(finding->subject));
    for (char *space = subject; (space = strchr(space, ' '));)
        *space = ',';
    if (!strchr(pattern, '['))
        return names_id(pattern, finding->id);
    bool matches = glob_matches(pattern, kept_text("%s[%s]", finding->id, subject));
    FOR_EACH(gpu, node->gpus)
        if (*gpu->address && starts_with(subject, gpu->address))
            matches |= glob_matches(pattern, kept_text("%s[%s%s]", finding->id, gpu->name,
                                                       subject + strlen(gpu->address)));
    return matches;
}

/* "pcie.link mlx5_3 old riser" would waive the link of every device. */
static void refuse_loose_subject(const struct expectation *line, const struct node *node)
{
    const char *word = kept_text("%.*s", (int)strcspn(line->reason, " "), line->reason);
    bool is_device = node_gpu_named(node, word) || node_nic_named(node, word);
    FOR_EACH(gpu, node->gpus)
        is_device |= same(gpu->address, word) || same(gpu->name, word);
    if (is_device && !strchr(line->pattern, '['))
        exit_on(format_text("%s: the reason starts with the device %s; write %s[%s] to waive the "
                            "finding for it alone, or %s[*] for all",
                            line->place, word, line->pattern, word, line->pattern));
}

const char *policy_apply(const struct options *options, struct diagnosis *diagnosis)
{
    FOR_EACH(finding, diagnosis->findings)
        if (finding->severity == SEVERITY_WARN && find_entry(options->fail_on, finding->id, true))
            finding->severity = SEVERITY_FAIL;

    char *idle = NULL;
    FOR_EACH(line, options->settings.expectations.list) {
        bool waives = false;
        refuse_loose_subject(line, diagnosis->node);
        FOR_EACH(finding, diagnosis->findings)
            if (finding->severity != SEVERITY_OK &&
                !(ratings[finding->condition].flags & ASKED_FOR) &&
                names_finding(line->pattern, diagnosis->node, finding)) {
                finding->waived = finding->waived ? finding->waived : line->reason;
                waives = true;
            }
        if (!waives)
            append_item(&idle, ", ", kept_text("%s (%s)", line->place, line->pattern));
    }
    return kept(idle);
}
