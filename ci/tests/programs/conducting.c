/*
 * Stands in for --fabric, to test what carries its requests. ROUNDS holds a JSON array of rounds,
 * each an array of requests such as {"node": 0, "nic": "a", "do": "crash", "fresh": true}.
 * Each request becomes the result asked.roundN[nic] of its node.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "framework/fixture.h"
#include "tools/gdrcheck/cluster/conductor.h"

/* The linker's --wrap sends the calls here. */
void __wrap_fabric_conduct(struct conductor *conductor, const struct options *options);
json_t *__wrap_fabric_serve(const struct run *run, const json_t *request);

static void fail_to_release(struct site at, void *unused)
{
    (void)unused;
    fail_at(at, "the release failed");
}

json_t *__wrap_fabric_serve(const struct run *run, const json_t *request)
{
    static int served;
    const char *action = json_string_value(json_object_get(request, "do"));
    const char *command = json_string_value(json_object_get(request, "shell"));
    if (command)
        CHECK(system(command) == 0); /* NOLINT(cert-env33-c) */
    if (same(action, "crash"))
        raise(SIGSEGV);
    if (same(action, "fail"))
        fail_because(HERE, "own-cause", "bytes of a driver: \xff");
    if (same(action, "skip"))
        skip("no-nic", "there is none");
    if (same(action, "spoil"))
        defer(HERE, fail_to_release, NULL);
    while (same(action, "hang"))
        pause();
    if (same(action, "flood"))
        return json_pack("{ss}", "text", scratch_text(HERE, "%*s", 200000, ""));
    return json_pack("{si ss? ss}", "served", ++served, "nic", axis_value("nic"), "own",
                     run->results.items[0].id);
}

static void add_result(struct conductor *conductor, const struct request *request, size_t round)
{
    struct run run = {0};
    char *name = format_text("round%zu", round);
    struct result *result = run_add(&run, "asked", name, &request->cell);
    result_settle(result, request->status, request->cause, request->message);
    const char *key;
    json_t *value;
    json_object_foreach(request->answer, key, value)
        PUSH(result->observed,
             (struct observation){copy_text(key),
                                  json_is_string(value) ? copy_text(json_string_value(value))
                                                        : json_dumps(value, JSON_ENCODE_ANY),
                                  json_is_integer(value)});
    if (same(request->cause, CAUSE_NO_ANSWER) && !conductor_node_is_up(conductor, request->node))
        printf("%s: %s\n", name, request->message);
    conductor_add_result(conductor, request->node, result);
    run_free(&run);
    free(name);
}

void __wrap_fabric_conduct(struct conductor *conductor, const struct options *options)
{
    json_t *rounds = json_loads(getenv("ROUNDS"), 0, NULL);
    for (size_t round = 0; round < json_array_size(rounds); round++) {
        json_t *bodies = json_array_get(rounds, round);
        size_t count = json_array_size(bodies);
        struct request *requests = allocate(count * sizeof *requests);
        for (size_t i = 0; i < count; i++) {
            json_t *body = json_array_get(bodies, i);
            requests[i] = (struct request){
                .node = (size_t)json_integer_value(json_object_get(body, "node")),
                .cell = {1, {{"nic", json_string_value(json_object_get(body, "nic"))}}},
                .body = json_incref(body),
                .fresh = json_is_true(json_object_get(body, "fresh")),
                .last = json_is_true(json_object_get(body, "last"))};
        }
        conductor_ask(conductor, requests, count, options->settings.timeout);
        for (size_t i = 0; i < count; i++) {
            add_result(conductor, &requests[i], round);
            request_free(&requests[i]);
        }
        free(requests);
    }
    json_decref(rounds);
}
