#include "tools/gdrcheck/cluster/exchange.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/gdrcheck/values.h"

#define MARK "@gdrcheck "

enum { LONGEST_HEADER = 64 };

static const char *const kind_names[MESSAGE_NOISE] = {
    [MESSAGE_HELLO] = "hello",         [MESSAGE_ALIVE] = "alive",   [MESSAGE_READY] = "ready",
    [MESSAGE_ANSWER] = "answer",       [MESSAGE_RUN] = "run",       [MESSAGE_STATUS] = "status",
    [MESSAGE_ARGUMENTS] = "arguments", [MESSAGE_EXPECT] = "expect", [MESSAGE_START] = "start",
    [MESSAGE_REQUEST] = "request",     [MESSAGE_RESULT] = "result", [MESSAGE_FINISH] = "finish",
};

void bytes_add(struct bytes *bytes, const char *data, size_t size)
{
    if (bytes->size + size >= bytes->capacity) {
        bytes->capacity = 2 * bytes->size + size + 1;
        char *larger = allocate(bytes->capacity);
        if (bytes->data)
            memcpy(larger, bytes->data, bytes->size);
        free(bytes->data);
        bytes->data = larger;
    }
    if (size)
        memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
    bytes->data[bytes->size] = '\0';
}

void bytes_free(struct bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct bytes){0};
}

void encode_message(struct bytes *out, enum message_kind kind, const char *data, size_t size)
{
    for (;; data += LARGEST_MESSAGE, size -= LARGEST_MESSAGE) {
        size_t part = size < LARGEST_MESSAGE ? size : LARGEST_MESSAGE;
        /* The first line end closes a banner that has none. The last makes srun pass it on. */
        char header[LONGEST_HEADER];
        int length = snprintf(header, sizeof header, "\n" MARK "%s %zu\n", kind_names[kind], part);
        bytes_add(out, header, (size_t)length);
        bytes_add(out, data, part);
        bytes_add(out, "\n", 1);
        if (part == size)
            return;
    }
}

void decoder_add(struct decoder *decoder, const char *data, size_t size)
{
    struct bytes *held = &decoder->held;
    if (decoder->taken) {
        held->size -= decoder->taken;
        memmove(held->data, held->data + decoder->taken, held->size);
        decoder->taken = 0;
    }
    bytes_add(held, data, size);
}

/* Takes the words after the mark. */
static enum message_kind read_header(const char *text, size_t length, unsigned *size)
{
    char header[LONGEST_HEADER] = "";
    memcpy(header, text, length);
    char *space = strchr(header, ' ');
    if (!space || strlen(header) != length)
        return MESSAGE_DAMAGED;
    *space = '\0';
    char *problem = parse_number(space + 1, 0, LARGEST_MESSAGE, size);
    enum message_kind found = MESSAGE_DAMAGED;
    for (enum message_kind kind = 0; !problem && kind < MESSAGE_NOISE; kind++)
        if (same(header, kind_names[kind]))
            found = kind;
    free(problem);
    return found;
}

bool decoder_next(struct decoder *decoder, struct message *message)
{
    struct bytes *held = &decoder->held;
    while (!decoder->in_noise && decoder->taken < held->size && held->data[decoder->taken] == '\n')
        decoder->taken++;
    size_t left = held->size - decoder->taken;
    if (!left) {
        bytes_free(held);
        decoder->taken = 0;
        return false;
    }

    char *start = held->data + decoder->taken, *line_end = memchr(start, '\n', left);
    size_t line = line_end ? (size_t)(line_end - start) + 1 : left;
    if (decoder->in_noise || memcmp(start, MARK, left < strlen(MARK) ? left : strlen(MARK)) != 0) {
        *message = (struct message){MESSAGE_NOISE, start, line};
        decoder->in_noise = !line_end;
        decoder->taken += line;
        return true;
    }
    if (!line_end && line < LONGEST_HEADER)
        return false;

    unsigned size = 0;
    enum message_kind kind = line_end && line <= LONGEST_HEADER
                                 ? read_header(start + strlen(MARK), line - strlen(MARK) - 1, &size)
                                 : MESSAGE_DAMAGED;
    if (kind != MESSAGE_DAMAGED && left <= line + size)
        return false;
    if (kind == MESSAGE_DAMAGED || start[line + size] != '\n') {
        *message = (struct message){MESSAGE_DAMAGED, "", 0};
        decoder->in_noise = true;
        return true;
    }
    start[line + size] = '\0';
    *message = (struct message){kind, start + line, size};
    decoder->taken += line + size + 1;
    return true;
}
