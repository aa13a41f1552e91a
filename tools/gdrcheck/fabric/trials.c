#include "tools/gdrcheck/fabric/trials.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct ruling ruling_new(enum status status, const char *cause, char *message)
{
    return (struct ruling){status, copy_text(cause), message};
}

void ruling_free(struct ruling *ruling)
{
    free(ruling->cause);
    free(ruling->message);
    *ruling = (struct ruling){0};
}

static struct ruling ruling_in(const json_t *answer)
{
    const char *cause = json_string_value(json_object_get(answer, "cause"));
    const char *message = json_string_value(json_object_get(answer, "message"));
    if (!cause || !message)
        return (struct ruling){0};
    bool skip = json_is_true(json_object_get(answer, "skip"));
    return ruling_new(skip ? STATUS_SKIP : STATUS_FAIL, cause, copy_text(message));
}

struct ruling ruling_of_request(const struct request *request)
{
    if (request->answer)
        return ruling_in(request->answer);
    return ruling_new(request->status == STATUS_PASS ? STATUS_ERROR : request->status,
                      request->cause ? request->cause : CAUSE_BROKEN,
                      copy_text(request->message ? request->message : "the node gave no answer"));
}

struct request request_to(const struct end *end, enum step step, json_t *body)
{
    body = body ? body : json_object();
    json_object_set_new(body, "step", json_integer(step));
    return (struct request){
        .node = end->node, .cell = {2, {{"gpu", end->gpu}, {"nic", end->nic}}}, .body = body};
}

static json_t *body_for(struct trial_setup *setup, const struct trial *trial, int side)
{
    if (trial->step == CONNECT)
        return pack_fields(card_fields, &trial->sides[!side].card);
    if (trial->step != OPEN)
        return NULL;
    struct order order = {trial->sides[side].route, trial->depth, trial->scope, setup->seed++};
    return pack_fields(order_fields, &order);
}

static void take_answer(struct side *side, enum step step, const struct request *request)
{
    side->problem = ruling_of_request(request);
    bool whole = step == OPEN ? unpack_fields(card_fields, request->answer, &side->card)
                              : unpack_fields(progress_fields, request->answer, &side->progress);
    if (!side->problem.cause && (!whole || side->progress.trouble))
        side->problem =
            ruling_new(STATUS_ERROR, CAUSE_BROKEN, copy_text("the node's answer is not whole"));
    if (side->problem.cause && (!whole || !side->progress.trouble))
        side->progress.trouble = strstr(side->problem.message, "wrong bytes") ? BAD_BYTES : ENDED;
}

bool trial_worked(const struct trial *trial)
{
    return !trial->sides[0].problem.cause && !trial->sides[1].problem.cause;
}

void run_trials(struct trial_setup *setup, struct trial *trials, size_t count)
{
    enum { FIRST = 1, SECOND = 2, BOTH = FIRST | SECOND };
    /* The two directions are measured one after the other, as perftest does. */
    static const struct {
        enum step step;
        enum depth least_depth;
        int sides;
    } script[] = {
        {OPEN, PROBE_ONLY, BOTH},  {CONNECT, PROBE_ONLY, BOTH},     {WRITE, PROBE_ONLY, BOTH},
        {READ, VERIFY, BOTH},      {TIME, MEASURE, BOTH},           {STREAM, MEASURE, FIRST},
        {STREAM, MEASURE, SECOND}, {CHECK_BYTES, PROBE_ONLY, BOTH},
    };
    struct request *requests = allocate((2 * count + 1) * sizeof *requests);
    struct side **asked = allocate((2 * count + 1) * sizeof *asked);
    for (size_t line = 0; line < COUNT(script); line++) {
        size_t sent = 0;
        for (struct trial *trial = trials; trial < trials + count; trial++) {
            if (!trial_worked(trial) || trial->depth < script[line].least_depth)
                continue;
            trial->step = script[line].step;
            for (int side = 0; side < 2; side++)
                if (script[line].sides & 1 << side) {
                    asked[sent] = &trial->sides[side];
                    requests[sent++] = request_to(trial->sides[side].end, trial->step,
                                                  body_for(setup, trial, side));
                }
        }
        if (sent)
            conductor_ask(setup->conductor, requests, sent, setup->timeout);
        for (size_t i = 0; i < sent; i++) {
            take_answer(asked[i], script[line].step, &requests[i]);
            request_free(&requests[i]);
        }
    }
    free(asked);
    free(requests);
}

int trial_mbit(const struct trial *trial)
{
    uint32_t first = trial->sides[0].progress.mbit, second = trial->sides[1].progress.mbit;
    uint32_t slower = first < second ? first : second;
    return slower < INT_MAX ? (int)slower : INT_MAX;
}

struct trial trial_seen_from(const struct trial *trial, int side)
{
    struct trial copy = *trial;
    for (int i = 0; i < 2; i++) {
        copy.sides[i] = trial->sides[i ^ side];
        struct ruling *problem = &copy.sides[i].problem;
        if (problem->cause)
            *problem = ruling_new(problem->status, problem->cause, copy_text(problem->message));
    }
    return copy;
}

void trial_free(struct trial *trial)
{
    ruling_free(&trial->sides[0].problem);
    ruling_free(&trial->sides[1].problem);
}
