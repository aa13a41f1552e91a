/*
 * The conductor's fabric test, against nodes that answer as the input says. A line is "NODES STEPS
 * FIRST LAST PAYLOAD": masks of nodes and of steps, a range of rounds, and an answer as a node
 * sends it. Its members replace those of a healthy answer, and a null removes one.
 */
#include <stdlib.h>
#include <string.h>

#include "ci/fuzz/support/fuzz.h"
#include "framework/report/formats.h"
#include "tools/gdrcheck/cluster/payloads.h"
#include "tools/gdrcheck/fabric/protocol.h"

/* The survey of rails grows with the square of the ends that a node names. */
enum { NODES = 4, LARGEST_INPUT = 2 * KIB };

struct change {
    unsigned long nodes, steps, first, last;
    struct request sent;
};

struct conductor {
    ARRAY(struct change) changes;
    unsigned long round;
    bool is_lost[NODES];
    struct run runs[NODES];
    struct texts texts;
};

size_t conductor_node_count(const struct conductor *conductor)
{
    (void)conductor;
    return NODES;
}

const char *conductor_node_name(const struct conductor *conductor, size_t node)
{
    static const char *const names[NODES] = {"n1", "n2", "n3", "n4"};
    (void)conductor;
    return names[node];
}

bool conductor_node_is_up(const struct conductor *conductor, size_t node)
{
    return !conductor->is_lost[node];
}

void conductor_show(struct conductor *conductor, const char *stage)
{
    (void)stage;
    conductor->round++;
}

void conductor_add_result(struct conductor *conductor, size_t node, const struct result *result)
{
    HOLDS(result->settled);
    char *text = result_as_text(result);
    HOLDS(text);
    struct message message = {MESSAGE_RESULT, text, strlen(text)};
    HOLDS(result_from_text(&conductor->runs[node], &conductor->texts, &message));
    free(text);
}

static json_t *healthy_answer(enum step step)
{
    if (step == LIST_ENDS)
        return json_pack("{s[{ssssss}{ssssss}]}", "ends", "gpu", "rocm0", "nic", "mlx5_0", "pci",
                         "0000:06:00.0", "gpu", "rocm1", "nic", "mlx5_1", "pci", "0000:16:00.0");
    if (step == PREPARE || step == RELEASE)
        return json_pack("{si}", "routes", 3);
    if (step == OPEN)
        return pack_fields(card_fields, &(struct card){.address.mtu = IBV_MTU_4096, .gbit = 400});
    return pack_fields(progress_fields, &(struct progress){.largest = MIB, .mbit = 390000});
}

static void apply(struct conductor *conductor, struct request *request, const struct request *sent)
{
    if (!sent->answer) {
        request_fail(request, sent->status, sent->cause, sent->message);
        conductor->is_lost[request->node] = same(sent->cause, CAUSE_NO_ANSWER);
    }
    const char *key;
    json_t *value;
    json_object_foreach(sent->answer, key, value) json_is_null(value)
        ? json_object_del(request->answer, key)
        : json_object_set(request->answer, key, value);
}

void conductor_ask(struct conductor *conductor, struct request *requests, size_t count,
                   double seconds)
{
    (void)seconds;
    for (struct request *request = requests; request < requests + count; request++) {
        enum step step = (enum step)json_integer_value(json_object_get(request->body, "step"));
        if (conductor->is_lost[request->node])
            request_fail(request, STATUS_ERROR, CAUSE_NO_ANSWER, "the node is lost");
        else
            request->answer = healthy_answer(step);
        FOR_EACH(change, conductor->changes)
            if (request->answer && change->nodes >> request->node & change->steps >> step & 1 &&
                conductor->round >= change->first && conductor->round <= change->last)
                apply(conductor, request, &change->sent);
    }
}

/* Whatever the nodes said, each that is still up gets a result, and its run is JSON. */
static void check_run(struct run *run, bool is_lost)
{
    HOLDS(is_lost || run->results.count);
    run->version = run->node = "n";
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    write_json(out, run);
    fclose(out);
    json_t *parsed = json_loadb(text, size, 0, NULL);
    HOLDS(json_array_size(json_object_get(parsed, "results")) == run->results.count);
    json_decref(parsed);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct options options;
    struct conductor conductor = {0};
    char *text = input_text(data, size < LARGEST_INPUT ? size : LARGEST_INPUT), *rest = text;
    for (char *line; (line = strsep(&rest, "\n"));) {
        struct change change;
        change.nodes = strtoul(line, &line, 16);
        change.steps = strtoul(line, &line, 16);
        change.first = strtoul(line, &line, 10);
        change.last = strtoul(line, &line, 10);
        size_t number;
        if (answer_from_text(&change.sent, &number,
                             &(struct message){MESSAGE_ANSWER, line, strlen(line)}))
            PUSH(conductor.changes, change);
    }
    if (conductor.changes.count || !size)
        fabric_conduct(&conductor, &options);
    for (size_t node = 0; conductor.round && node < NODES; node++) {
        check_run(&conductor.runs[node], conductor.is_lost[node]);
        run_free(&conductor.runs[node]);
    }
    FOR_EACH(change, conductor.changes)
        request_free(&change->sent);
    free(conductor.changes.items);
    texts_free(&conductor.texts);
    free(text);
    return 0;
}
