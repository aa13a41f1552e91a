/* What the conductor and a node read from each other. */
#include <stdlib.h>
#include <string.h>

#include "ci/fuzz/support/fuzz.h"
#include "tools/gdrcheck/cluster/payloads.h"

static void read_payload(const struct message *message)
{
    struct texts texts = {0};
    struct request request = {0};
    struct run run = {0};
    size_t number;
    double seconds;
    if (request_from_text(&request, &number, &seconds, &texts, message))
        HOLDS(json_is_object(request.body) && request.cell.count <= MAX_AXES);
    request_free(&request);
    /* Otherwise a request could end with neither an answer nor a reason, or pass without one. */
    if (answer_from_text(&request, &number, message))
        HOLDS(request.answer ? request.status == STATUS_PASS && !request.cause
                             : request.status != STATUS_PASS && request.cause && request.message);
    request_free(&request);
    HOLDS(result_from_text(&run, &texts, message) == (run.results.count == 1));
    FOR_EACH(result, run.results)
        HOLDS(result->settled && result->status < STATUS_COUNT);
    run_free(&run);
    texts_free(&texts);
}

/* Returns the messages, encoded again, when the input arrives in parts of that size. */
static struct bytes decode(const char *data, size_t size, size_t part)
{
    struct decoder decoder = {0};
    struct bytes found = {0};
    bytes_add(&found, "", 0);
    for (size_t at = 0; at < size; at += part) {
        decoder_add(&decoder, data + at, size - at < part ? size - at : part);
        for (struct message message; decoder_next(&decoder, &message);) {
            if (message.kind >= MESSAGE_NOISE)
                continue;
            HOLDS(message.size <= LARGEST_MESSAGE && !message.data[message.size]);
            read_payload(&message);
            encode_message(&found, message.kind, message.data, message.size);
        }
    }
    bytes_free(&decoder.held);
    return found;
}

static void expect_found(const struct bytes *expected, struct bytes found)
{
    HOLDS(found.size == expected->size && !memcmp(found.data, expected->data, found.size));
    bytes_free(&found);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    struct bytes whole = decode(text, size, size), wrapped = {0};
    expect_found(&whole, decode(text, size, 1 + size % 7));
    encode_message(&wrapped, MESSAGE_ANSWER, text, size);
    expect_found(&wrapped, decode(wrapped.data, wrapped.size, 1 + size % 50));
    bytes_free(&wrapped);
    bytes_free(&whole);
    return 0;
}
