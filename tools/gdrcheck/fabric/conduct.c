/* The course of the test, on the conductor. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "fixtures/gdr/route.h"
#include "fixtures/settings.h"
#include "tools/gdrcheck/fabric/fabric.h"

enum { DEFAULT_PARTNERS = 3 };

static void withdraw(struct fabric *fabric, struct end *end, const struct ruling *why)
{
    if (!end->withdrawn)
        record_of(fabric, end)->own = ruling_new(why->status, why->cause, copy_text(why->message));
    end->withdrawn = true;
}

bool trial_counts(const struct trial *trial)
{
    for (const struct side *side = trial->sides; side < trial->sides + 2; side++)
        if (side->end->withdrawn || (side->problem.cause && side->problem.status == STATUS_SKIP))
            return false;
    return trial->step != OPEN;
}

void run_round(struct fabric *fabric, struct trial *trials, size_t count)
{
    if (!count)
        return;
    char *stage = format_text("fabric, round %u: %s", ++fabric->round, fabric->purpose);
    conductor_show(fabric->setup.conductor, stage);
    run_trials(&fabric->setup, trials, count);
    free(stage);
    for (struct trial *trial = trials; trial < trials + count; trial++)
        for (struct side *side = trial->sides; side < trial->sides + 2; side++) {
            /* Opening involves no partner. A port may well have no link-local GID, though. */
            bool by_itself = (trial->step == OPEN && trial->scope != GID_ON_LINK) ||
                             side->problem.status == STATUS_SKIP ||
                             !conductor_node_is_up(fabric->setup.conductor, side->end->node);
            /* A limit on locked memory can stop host memory alone. That takes back no result. */
            if (side->route == FROM_HOST && side->problem.status == STATUS_SKIP)
                continue;
            if (side->problem.cause && by_itself)
                withdraw(fabric, side->end, &side->problem);
        }
}

struct trial *run_from_host(struct fabric *fabric, const struct meeting *meetings, size_t count,
                            enum depth depth, enum gid_scope scope)
{
    struct trial *trials = allocate(count * sizeof *trials);
    for (size_t i = 0; i < count; i++)
        trials[i] = (struct trial){.sides = {{.end = meetings[i].ends[0], .route = FROM_HOST},
                                             {.end = meetings[i].ends[1], .route = FROM_HOST}},
                                   .depth = depth,
                                   .scope = scope};
    run_round(fabric, trials, count);
    return trials;
}

static void keep(struct trial *place, const struct trial *trial, int side)
{
    trial_free(place);
    *place = trial_seen_from(trial, side);
}

/* Finding the ends */

/* The numbers of the nodes that use the port at that address, whatever they call it. */
static json_t *users_of(json_t *ports, const char *nic, const char *pci)
{
    char *key = format_text("%s%s", pci, *pci ? strchrnul(nic, ':') : nic);
    if (!json_object_get(ports, key))
        json_object_set_new_nocheck(ports, key, json_array());
    json_t *users = json_object_get(ports, key);
    free(key);
    return users;
}

/* A spare is a rail if most nodes use their port at its address. */
static void add_ends(struct fabric *fabric, const struct request *request, json_t *ports,
                     bool spares)
{
    size_t index, nodes = conductor_node_count(fabric->setup.conductor);
    json_t *entry;
    json_array_foreach(json_object_get(request->answer, spares ? "spares" : "ends"), index, entry)
    {
        const char *gpu, *nic, *pci;
        if (json_unpack(entry, "{ssssss}", "gpu", &gpu, "nic", &nic, "pci", &pci))
            continue;
        json_t *users = users_of(ports, nic, pci);
        size_t count = json_array_size(users);
        if (spares && 2 * count <= nodes)
            continue;
        json_int_t node = (json_int_t)request->node;
        if (!spares && (!count || json_integer_value(json_array_get(users, count - 1)) != node))
            json_array_append_new(users, json_integer(node));
        PUSH(fabric->tournament.ends, (struct end){.node = request->node,
                                                   .gpu = copy_text(gpu),
                                                   .nic = copy_text(nic),
                                                   .pci = copy_text(pci)});
    }
}

static void list_ends(struct fabric *fabric)
{
    size_t nodes = conductor_node_count(fabric->setup.conductor);
    struct request *requests = allocate(nodes * sizeof *requests);
    for (size_t node = 0; node < nodes; node++)
        requests[node] = (struct request){
            .node = node, .body = json_pack("{si}", "step", LIST_ENDS), .last = true};
    conductor_ask(fabric->setup.conductor, requests, nodes, fabric->setup.timeout);
    fabric->absent = allocate(nodes * sizeof *fabric->absent);
    json_t *ports = json_object();
    for (size_t node = 0; node < nodes; node++)
        add_ends(fabric, &requests[node], ports, false);
    for (size_t node = 0; node < nodes; node++) {
        add_ends(fabric, &requests[node], ports, true);
        fabric->absent[node] = ruling_of_request(&requests[node]);
        request_free(&requests[node]);
    }
    json_decref(ports);
    free(requests);
    number_rails(&fabric->tournament);
    fabric->records = allocate((fabric->tournament.ends.count + 1) * sizeof *fabric->records);
}

static unsigned routes_in(const json_t *answer, const char *key)
{
    return json_integer_value(json_object_get(answer, key)) & ((1 << ROUTE_COUNT) - 1);
}

/* PREPARE or RELEASE. An end that fails either has only itself to blame. */
static void ask_every_end(struct fabric *fabric, enum step step)
{
    size_t count = fabric->tournament.ends.count;
    struct end *ends = fabric->tournament.ends.items;
    struct request *requests = allocate((count + 1) * sizeof *requests);
    for (size_t i = 0; i < count; i++) {
        requests[i] = request_to(&ends[i], step, NULL);
        requests[i].last = step == RELEASE;
    }
    conductor_ask(fabric->setup.conductor, requests, count, fabric->setup.timeout);
    for (size_t i = 0; i < count; i++) {
        struct ruling ruling = ruling_of_request(&requests[i]);
        if (step == PREPARE) {
            fabric->records[i].routes = routes_in(requests[i].answer, "routes");
            fabric->records[i].unplaced = routes_in(requests[i].answer, "unplaced");
        }
        if (!ruling.cause && !fabric->records[i].routes)
            ruling = ruling_new(STATUS_ERROR, CAUSE_BROKEN, copy_text("the node named no route"));
        if (ruling.cause)
            withdraw(fabric, &ends[i], &ruling);
        ruling_free(&ruling);
        request_free(&requests[i]);
    }
    free(requests);
}

/* Meetings of GPUs */

/* Its route for that turn. An end with one route uses it again while its partner has another. */
static int route_in_turn(unsigned routes, int turn)
{
    int chosen = FROM_HOST;
    for (int route = 0; route < ROUTE_COUNT && turn >= 0; route++)
        if (routes & 1U << route) {
            chosen = route;
            turn--;
        }
    return chosen;
}

static void record_trial(struct fabric *fabric, const struct trial *trial, int side)
{
    struct end_record *record = record_of(fabric, trial->sides[side].end);
    if (!trial_worked(trial))
        keep(&record->last_failure, trial, side);
    else if (trial->sides[side].route != FROM_HOST)
        record->verified |= 1U << trial->sides[side].route;
    if (trial->sides[0].progress.trouble == BAD_BYTES ||
        trial->sides[1].progress.trouble == BAD_BYTES)
        keep(&record->wrong_bytes, trial, side);
}

/* A meeting is a trial for each route, up to the first that fails. The first one measures. */
static void hold_meetings(void *context, struct meeting *meetings, size_t count)
{
    struct fabric *fabric = context;
    struct trial *trials = allocate(count * sizeof *trials),
                 *measured = allocate(count * sizeof *measured);
    size_t *meeting_of = allocate(count * sizeof *meeting_of);
    for (int turn = 0; turn < ROUTE_COUNT; turn++) {
        size_t planned = 0;
        for (size_t i = 0; i < count; i++) {
            struct trial trial = {.depth = turn ? VERIFY : MEASURE, .scope = GID_ROUTED};
            bool is_new = false;
            for (int side = 0; side < 2; side++) {
                unsigned routes = record_of(fabric, meetings[i].ends[side])->routes;
                trial.sides[side] = (struct side){.end = meetings[i].ends[side],
                                                  .route = route_in_turn(routes, turn)};
                is_new |= trial.sides[side].route != route_in_turn(routes, turn - 1);
            }
            if (is_new && (!turn || meetings[i].score >= WORKS)) {
                meeting_of[planned] = i;
                trials[planned++] = trial;
            }
        }
        run_round(fabric, trials, planned);
        for (size_t i = 0; i < planned; i++) {
            struct meeting *meeting = &meetings[meeting_of[i]];
            if (!turn)
                keep(&measured[meeting_of[i]], &trials[i], 0);
            meeting->score = !trial_counts(&trials[i])   ? NOT_HELD
                             : !trial_worked(&trials[i]) ? FAILED
                                                         : trial_mbit(&measured[meeting_of[i]]);
            for (int side = 0; side < 2 && meeting->score != NOT_HELD; side++)
                record_trial(fabric, &trials[i], side);
            trial_free(&trials[i]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        for (int side = 0; side < 2 && meetings[i].score >= WORKS; side++)
            if (meetings[i].score > meetings[i].ends[side]->best)
                keep(&record_of(fabric, meetings[i].ends[side])->fastest, &measured[i], side);
        trial_free(&measured[i]);
    }
    free(meeting_of);
    free(measured);
    free(trials);
}

/* Repeats from host memory */

static void hold_from_host(void *context, struct meeting *meetings, size_t count)
{
    struct fabric *fabric = context;
    struct trial *trials = run_from_host(fabric, meetings, count, MEASURE, GID_ROUTED);
    for (size_t i = 0; i < count; i++) {
        if (trial_counts(&trials[i]))
            keep(&record_of(fabric, meetings[i].ends[0])->from_host, &trials[i], 0);
        trial_free(&trials[i]);
    }
    free(trials);
}

static void repeat_from_host(struct fabric *fabric)
{
    struct meetings meetings = {0};
    FOR_EACH(end, fabric->tournament.ends) {
        struct end *partner = witness(end, end->best >= WORKS ? fabric->least : WORKS);
        if (partner && end->best < fabric->least)
            PUSH(meetings.list, (struct meeting){.ends = {end, partner}});
    }
    hold_in_rounds(&fabric->tournament, &meetings, hold_from_host);
}

static int least_mbit(int median)
{
    double by_median = usual_mbit(median), by_option = fixture_settings.least_gbit * 1000;
    double least = by_median > by_option ? by_median : by_option;
    return least >= INT_MAX ? INT_MAX : (int)least + ((int)least < by_option);
}

static void fabric_free(struct fabric *fabric)
{
    FOR_EACH(end, fabric->tournament.ends) {
        struct end_record *record = record_of(fabric, end);
        ruling_free(&record->own);
        trial_free(&record->fastest);
        trial_free(&record->last_failure);
        trial_free(&record->wrong_bytes);
        trial_free(&record->from_host);
        free(record->reach);
    }
    for (size_t node = 0; node < conductor_node_count(fabric->setup.conductor); node++)
        ruling_free(&fabric->absent[node]);
    free(fabric->absent);
    free(fabric->records);
    tournament_free(&fabric->tournament);
}

void fabric_conduct(struct conductor *conductor, const struct options *options)
{
    double timeout = options->settings.timeout > 0 ? options->settings.timeout : DEFAULT_TIMEOUT_S;
    struct fabric fabric = {.setup = {conductor, options->seed, timeout},
                            .tournament = {.hold = hold_meetings, .context = &fabric}};
    struct tournament *tournament = &fabric.tournament;
    conductor_show(conductor, "fabric: preparing");
    list_ends(&fabric);
    ask_every_end(&fabric, PREPARE);

    fabric.purpose = "transfers";
    meet_partners(tournament, options->partners ? options->partners : DEFAULT_PARTNERS);
    fabric.purpose = "placing faults";
    retest_suspects(tournament, WORKS);
    retest_pairs(tournament);

    fabric.median = median_score(tournament);
    fabric.least = least_mbit(fabric.median);
    fabric.purpose = "measuring slow rails again";
    if (fabric.least > WORKS)
        retest_suspects(tournament, fabric.least);

    fabric.purpose = "finding causes";
    repeat_from_host(&fabric);
    trace_cables(&fabric);
    fabric.purpose = "which rails reach which";
    survey_rails(&fabric);

    ask_every_end(&fabric, RELEASE);
    report_fabric(&fabric);
    fabric_free(&fabric);
}
