/* The results of each node, in words. */
#include <stdlib.h>

#include "fixtures/gdr/route.h"
#include "fixtures/settings.h"
#include "framework/registry.h"
#include "tools/gdrcheck/fabric/fabric.h"

struct ends {
    ARRAY(const struct end *) list;
};

static void add_number(struct result *result, const char *key, intmax_t value)
{
    PUSH(result->observed, (struct observation){copy_text(key), format_text("%jd", value), true});
}

/* Takes over the message. */
static void settle(struct result *result, enum status status, const char *cause, char *message)
{
    if (status == STATUS_FAIL)
        append_text(&message, ". Fix: %s", fabric_remedy(cause));
    result_settle(result, status, cause, message);
    free(message);
}

static struct result *add_result(struct run *run, const char *name, const struct end *end)
{
    struct cell cell = {2, {{"gpu", end->gpu}, {"nic", end->nic}}};
    struct result *result = run_add(run, "fabric", name, &cell);
    add_number(result, "rail", end->rail);
    return result;
}

static char *name_of(const struct fabric *fabric, const struct end *end)
{
    return format_text("%s of %s", end->nic,
                       conductor_node_name(fabric->setup.conductor, end->node));
}

/* Names the partners of the meetings that `counts` accepts, or the first few. NULL for none. */
static char *list_partners(const struct fabric *fabric, const struct end *end,
                           bool (*counts)(const struct fabric *fabric, const struct end *end,
                                          const struct encounter *encounter))
{
    enum { MOST_NAMED = 4 };
    const struct end *named[MOST_NAMED];
    size_t count = 0;
    char *list = NULL;
    FOR_EACH(encounter, end->history) {
        bool is_new = counts(fabric, end, encounter);
        for (size_t i = 0; i < count; i++)
            is_new &= named[i] != encounter->partner;
        if (!is_new)
            continue;
        if (count == MOST_NAMED) {
            append_text(&list, " and more");
            break;
        }
        char *name = name_of(fabric, named[count++] = encounter->partner);
        append_item(&list, ", ", name);
        free(name);
    }
    return list;
}

static bool any(const struct fabric *fabric, const struct end *end,
                const struct encounter *encounter)
{
    return (void)fabric, (void)end, (void)encounter, true;
}

static bool failed_by_partner(const struct fabric *fabric, const struct end *end,
                              const struct encounter *encounter)
{
    (void)fabric;
    return encounter->score == FAILED && !is_charged(end, encounter);
}

static bool failed_by_path(const struct fabric *fabric, const struct end *end,
                           const struct encounter *encounter)
{
    (void)fabric;
    return is_charged(end, encounter);
}

static bool was_slow(const struct fabric *fabric, const struct end *end,
                     const struct encounter *encounter)
{
    (void)end;
    return encounter->score >= WORKS && encounter->score < fabric->least;
}

/* Takes over the list, which may be NULL. */
static void append_remark(char **message, const char *before, char *list, const char *after)
{
    if (list)
        append_text(message, "; %s %s%s", before, list, after);
    free(list);
}

/* Takes over `opening`. */
static void settle_with_cause(const struct fabric *fabric, struct result *result,
                              const struct trial *trial, bool either, char *opening)
{
    const struct end_record *record = record_of(fabric, trial->sides[0].end);
    char *partner = name_of(fabric, trial->sides[1].end);
    struct evidence evidence = record->evidence;
    evidence.partner = partner;
    evidence.usual_mbit = usual_mbit(fabric->median);
    evidence.gpu = trial;
    evidence.host =
        was_held(&record->from_host) && trial != &record->wrong_bytes ? &record->from_host : NULL;
    struct named_cause named = name_cause(&evidence);
    if (either)
        result_note(result, "blame", "either");
    append_text(&opening, "%s; %s", either ? ", and either end may be at fault" : "",
                named.finding);
    settle(result, STATUS_FAIL, named.cause, opening);
    free(named.finding);
    free(partner);
}

/* Wrong bytes are never put down to chance, even between ends that work with others. */
static bool is_charged_with_wrong_bytes(const struct end_record *record, const struct end *end)
{
    return was_held(&record->wrong_bytes) &&
           is_charged(end, &(struct encounter){record->wrong_bytes.sides[1].end, FAILED});
}

static void pass_transfer(const struct fabric *fabric, struct result *result, const struct end *end)
{
    const struct end_record *record = record_of(fabric, end);
    char *routes = NULL;
    for (enum route route = 0; route < ROUTE_COUNT; route++)
        if (record->verified & 1U << route) {
            result_note(result, route_name(route),
                        record->unplaced & 1U << route ? "unproven" : "works");
            append_item(&routes, " and ", route_name(route));
        }
    add_number(result, "mtu", mtu_bytes(record->fastest.sides[0].card.address.mtu));
    size_t partners = count_partners(end);
    char *message = format_text("verified by %s; it had %zu partner%s", routes, partners,
                                partners == 1 ? "" : "s");
    if (record->unplaced & record->verified)
        append_text(&message, "; nothing shows whether dmabuf left the buffer on the GPU");
    append_remark(&message, "it failed only with", list_partners(fabric, end, failed_by_partner),
                  ", where the fault lies");
    append_remark(&message, "a transfer failed with", list_partners(fabric, end, failed_by_path),
                  ", which works with others too");
    settle(result, STATUS_PASS, NULL, message);
    free(routes);
}

static void judge_transfer(const struct fabric *fabric, struct result *result,
                           const struct end *end)
{
    const struct end_record *record = record_of(fabric, end);
    enum blame found = blame(end, WORKS);
    /* A skip that came late does not take back a failure. */
    if (end->withdrawn && (record->own.status != STATUS_SKIP || found != AT_FAULT)) {
        settle(result, record->own.status, record->own.cause, copy_text(record->own.message));
    } else if (found == UNTESTED) {
        settle(result, STATUS_SKIP, "no-partner",
               format_text("no other node has a usable GPU and NIC on rail %u", end->rail));
    } else if (found != CLEAR) {
        char *partners = list_partners(fabric, end, any);
        settle_with_cause(
            fabric, result, &record->last_failure, found == EITHER,
            format_text("%s fails with %s (%s)", end->nic,
                        count_partners(end) == 1 ? "its only partner" : "every partner", partners));
        free(partners);
    } else if (is_charged_with_wrong_bytes(record, end)) {
        const struct end *partner = record->wrong_bytes.sides[1].end;
        char *name = name_of(fabric, partner);
        settle_with_cause(fabric, result, &record->wrong_bytes,
                          stray_failures(end) == stray_failures(partner),
                          format_text("%s works at times, but failed with %s", end->nic, name));
        free(name);
    } else {
        pass_transfer(fabric, result, end);
    }
}

static void judge_bandwidth(const struct fabric *fabric, struct result *result,
                            const struct end *end)
{
    const struct trial *fastest = &record_of(fabric, end)->fastest;
    const struct progress *out = &fastest->sides[0].progress, *in = &fastest->sides[1].progress;
    add_number(result, "send_mbit", out->mbit);
    add_number(result, "receive_mbit", in->mbit);
    add_number(result, "latency_ns", out->nanoseconds);
    add_number(result, "median_mbit", fabric->median);
    add_number(result, "least_mbit", fabric->least);
    char *message =
        format_text("%s sends %u and receives %u Mbit/s", end->nic, out->mbit, in->mbit);
    enum blame found = blame(end, fabric->least);
    if (found == CLEAR) {
        append_text(&message, "; a read takes %.1f us", out->nanoseconds / 1e3);
        append_remark(&message, "it was slower with", list_partners(fabric, end, was_slow), "");
        settle(result, STATUS_PASS, NULL, message);
        return;
    }
    bool below_option = end->best < fixture_settings.least_gbit * 1000;
    if (below_option)
        append_text(&message, " at best, below --min-bandwidth %g", fixture_settings.least_gbit);
    else
        append_text(&message, " at best, below two thirds of the cluster's median of %d",
                    fabric->median);
    settle_with_cause(fabric, result, fastest, found == EITHER, message);
}

/* Records what each NIC reaches, and sums it up. */
static const char *add_reach(const struct fabric *fabric, struct result *result,
                             const struct ends *ends)
{
    size_t ports = 0, across[REACHED + 1] = {0};
    FOR_EACH(end, ends->list) {
        if (*end != (*end)->port)
            continue;
        ports++;
        const struct end_record *record = record_of(fabric, *end);
        char *key = format_text("rail%u", (*end)->rail), *reached = NULL;
        for (unsigned rail = 0; rail < fabric->tournament.rails; rail++) {
            across[record->reach[rail]] += rail != (*end)->rail;
            if (record->reach[rail] == REACHED ||
                (record->evidence.reaches_other_rail && !record->evidence.reaches_own_rail &&
                 record->evidence.other_rail == rail))
                append_text(&reached, "%s%u", reached ? "," : "", rail);
        }
        result_note(result, key, reached ? reached : "none");
        free(reached);
        free(key);
    }
    across[UNREACHED] += across[CUT_OFF];
    const char *reach = across[UNREACHED] ? (across[REACHED] ? "some" : "same-rail")
                        : across[REACHED] || fabric->tournament.rails == 1 ? "all"
                                                                           : "unknown";
    add_number(result, "rails", (intmax_t)ports);
    result_note(result, "reach", reach);
    return reach;
}

/* One failure between two working ends may be an accident. Two are not. */
static char *bad_paths(const struct fabric *fabric, const struct ends *ends)
{
    char *found = NULL;
    FOR_EACH(end, ends->list) {
        char *partners = !(*end)->withdrawn && stray_failures(*end) > 1
                             ? list_partners(fabric, *end, failed_by_path)
                             : NULL;
        if (partners)
            append_text(&found,
                        "%s%s failed %zu times with %s, though both ends work at other times or "
                        "with other partners",
                        found ? "; " : "", (*end)->nic, stray_failures(*end), partners);
        free(partners);
    }
    return found;
}

static char *missing_routes(const struct fabric *fabric, const struct ends *ends)
{
    char *found = NULL;
    FOR_EACH(end, ends->list) {
        char *rails = NULL;
        for (unsigned rail = 0; *end == (*end)->port && rail < fabric->tournament.rails; rail++)
            if (record_of(fabric, *end)->reach[rail] == CUT_OFF)
                append_text(&rails, "%s%u", rails ? "," : "", rail);
        if (rails)
            append_text(&found, "%s%s does not reach rail %s", found ? "; " : "", (*end)->nic,
                        rails);
        free(rails);
    }
    if (found)
        append_text(&found, ", though the same NIC of most nodes does");
    return found;
}

static void pass_rails(const struct fabric *fabric, struct result *result, const struct ends *ends,
                       const char *reach)
{
    static const char separate[] = "That is healthy, but RCCL needs NCCL_CROSS_NIC=0, and jobs "
                                   "need the same GPUs on every node";
    char *message =
        same(reach, "same-rail")
            ? format_text("the rails are separate: each NIC reaches only its own. %s", separate)
        : same(reach, "some")
            ? format_text("each NIC reaches its own rail, and only some of the others. %s",
                          separate)
        : same(reach, "all") ? copy_text("each NIC reaches every rail that was tried")
                             : copy_text("each NIC reaches its own rail; no other could be tried");
    size_t ports = 0;
    FOR_EACH(end, ends->list)
        ports += *end == (*end)->port;
    if (ports < fabric->tournament.rails)
        append_text(&message, "; this node has %zu of the cluster's %u rails", ports,
                    fabric->tournament.rails);
    settle(result, STATUS_PASS, NULL, message);
}

/* `transfers` are the node's results so far, in the order of its ends. */
static void judge_rails(const struct fabric *fabric, struct result *result, const struct ends *ends,
                        const struct result *transfers)
{
    const char *reach = add_reach(fabric, result, ends);
    const struct result *unproven = NULL;
    char *swapped = NULL, *paths = bad_paths(fabric, ends), *routes = missing_routes(fabric, ends);
    for (size_t i = 0; i < ends->list.count; i++) {
        const struct end *end = ends->list.items[i];
        if (transfers[i].status != STATUS_PASS)
            unproven = &transfers[i];
        if (same(transfers[i].cause, "swapped-rails") && end == end->port)
            append_text(&swapped, "%s%s of rail %u reaches rail %u", swapped ? ", " : "", end->nic,
                        end->rail, record_of(fabric, end)->evidence.other_rail);
    }
    if (swapped)
        settle(result, STATUS_FAIL, "swapped-rails", copy_text(swapped));
    else if (paths)
        settle(result, STATUS_FAIL, "switch-path", copy_text(paths));
    else if (routes)
        settle(result, STATUS_FAIL, "no-route", copy_text(routes));
    else if (unproven)
        settle(result, STATUS_SKIP,
               unproven->status == STATUS_SKIP ? unproven->cause : CAUSE_CONTROL,
               format_text("unproven, since %s did not pass", unproven->id));
    else
        pass_rails(fabric, result, ends, reach);
    free(swapped);
    free(paths);
    free(routes);
}

static void judge_ends(const struct fabric *fabric, struct run *run, const struct ends *ends)
{
    FOR_EACH(end, ends->list)
        judge_transfer(fabric, add_result(run, "transfer", *end), *end);
    for (size_t i = 0; i < ends->list.count; i++) {
        struct result *result = add_result(run, "bandwidth", ends->list.items[i]);
        const struct result *transfer = &run->results.items[i];
        if (transfer->status == STATUS_PASS)
            judge_bandwidth(fabric, result, ends->list.items[i]);
        else if (transfer->status == STATUS_SKIP)
            result_settle(result, STATUS_SKIP, transfer->cause, transfer->message);
        else
            settle(result, STATUS_SKIP, CAUSE_CONTROL,
                   format_text("unproven, since %s did not pass", transfer->id));
    }
    struct result *rails = run_add(run, "fabric", "rails", NULL);
    judge_rails(fabric, rails, ends, run->results.items);
}

static void explain_absence(struct run *run, const struct ruling *absent)
{
    FOR_EACH_NAME(name, ALL("transfer", "bandwidth", "rails")) {
        struct result *result = run_add(run, "fabric", *name, NULL);
        if (absent->cause)
            result_settle(result, absent->status, absent->cause, absent->message);
        else
            result_settle(result, STATUS_ERROR, CAUSE_BROKEN,
                          "the node listed no GPU and gave no reason");
    }
}

void report_fabric(const struct fabric *fabric)
{
    size_t nodes = conductor_node_count(fabric->setup.conductor);
    struct ends *of_node = allocate(nodes * sizeof *of_node);
    bool any_met = false;
    FOR_EACH(end, fabric->tournament.ends) {
        PUSH(of_node[end->node].list, end);
        any_met |= end->best != NOT_HELD;
    }
    for (size_t node = 0; node < nodes; node++) {
        struct run run = {0};
        if (of_node[node].list.count)
            judge_ends(fabric, &run, &of_node[node]);
        else
            explain_absence(&run, &fabric->absent[node]);
        if (!any_met)
            result_settle(
                run_add(&run, SUITE_HARNESS, "fabric", NULL), STATUS_ERROR, CAUSE_NO_CHECKS,
                "--fabric judged nothing: no two nodes have a usable GPU and NIC on one rail");
        FOR_EACH(result, run.results)
            conductor_add_result(fabric->setup.conductor, node, result);
        run_free(&run);
        free(of_node[node].list.items);
    }
    free(of_node);
}
