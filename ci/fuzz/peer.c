/* All that a node prints, from its greeting to the run that the conductor keeps for it. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ci/fuzz/support/fuzz.h"
#include "tools/gdrcheck/cluster/peer.h"
#include "tools/gdrcheck/merge/saved_run.h"

/* A line "KIND DATA" with a digit for the kind becomes a message, so that its size is right. */
static struct bytes output_for(const char *data, size_t size)
{
    struct bytes output = {0};
    bytes_add(&output, "", 0);
    for (const char *line = data, *end; line < data + size; line = end) {
        end = memchr(line, '\n', (size_t)(data + size - line));
        end = end ? end + 1 : data + size;
        size_t length = (size_t)(end - line);
        if (length == 2 && *line == '0' + MESSAGE_HELLO)
            encode_message(&output, MESSAGE_HELLO, VERSION, strlen(VERSION));
        else if (length > 2 && *line >= '0' && *line <= '9' && line[1] == ' ')
            encode_message(&output, (enum message_kind)(*line - '0'), line + 2, length - 3);
        else
            bytes_add(&output, line, length);
    }
    return output;
}

/* The node is never left out, and one without an answer never passes. */
static void check_kept_run(const struct session *session, const struct peer *peer)
{
    struct texts texts = {0};
    struct saved_run saved;
    char *path = folder_path(&session->folder, NODE_RUN, peer->name);
    HOLDS(!saved_run_read(&saved, &texts, path) && same(saved.run.node, peer->name));
    struct tally sum = tally(saved.run.results.items, saved.run.results.count);
    HOLDS((peer->answered && !peer->status) || sum.of[STATUS_ERROR] || sum.of[STATUS_FAIL]);
    saved_run_free(&saved);
    texts_free(&texts);
    free(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes output = output_for((const char *)data, size);
    tree_clear();
    tree_write("output", output.data, output.size);
    tree_write("nodes/n1.log", "", 0);
    tree_write(".work/n1.json", "", 0);
    char *path = format_text("%s/output", tree_root()), *words[] = {"ssh"};
    struct peer peer = {.name = "n1",
                        .stage = PEER_LAUNCHED,
                        .status = -1,
                        .awaited = 1,
                        .launched.streams = {-1, open(path, O_RDONLY), -1}};
    struct request request = {0};
    struct session session = {.launcher = {.words = {words, 1}, .program = "gdrcheck"},
                              .folder.path = tree_root(),
                              .fabric = size % 2,
                              .peers = {&peer, 1},
                              .in_stage[PEER_LAUNCHED] = 1,
                              .requests = &request,
                              .request_count = 1,
                              .awaited = 1};
    bytes_add(&session.arguments, "", 0);
    bytes_add(&session.expectations, "", 0);
    peer_ended(&session, &peer, 0);
    HOLDS(!session.awaited && session.in_stage[PEER_GONE] == 1);
    check_kept_run(&session, &peer);

    request_free(&request);
    bytes_free(&session.arguments);
    bytes_free(&session.expectations);
    bytes_free(&output);
    free(peer.trouble);
    free(peer.refusal);
    free(path);
    return 0;
}
