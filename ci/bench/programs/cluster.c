/*
 * gdrcheck for ci/bench/cluster. As the conductor it is unchanged, but prints what it used. As a
 * node it is one small process that runs nothing: it has 8 GPUs, 8 NICs and 500 passes, and it
 * answers each request of --fabric at once. The node in SLOW_NODE has one slow rail.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "framework/report/formats.h"
#include "tools/gdrcheck/cluster/payloads.h"
#include "tools/gdrcheck/fabric/protocol.h"

enum { RAILS = 8, OWN_RESULTS = 500, MBIT = 390000, SLOW_RAIL = 3 };

/* The linker's --wrap sends the call here. */
int __wrap_serve_command(char **argv);

static struct run run = {.version = VERSION, .complete = true};
static struct texts texts;
static bool with_fabric;

/* Its launchers and nodes are not counted. */
__attribute__((destructor)) static void print_usage(void)
{
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    fprintf(stderr, "%ld %ld\n",
            (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000 +
                (used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1000,
            used.ru_maxrss);
}

static void tell(enum message_kind kind, const char *text)
{
    struct bytes bytes = {0};
    encode_message(&bytes, kind, text, strlen(text));
    fwrite(bytes.data, 1, bytes.size, stdout);
    bytes_free(&bytes);
}

static const char *numbered(const char *stem, int number)
{
    return texts_take(&texts, format_text("%s%d", stem, number));
}

static json_t *answer_to(const struct request *request)
{
    json_t *ends = NULL;
    bool slow = same(run.node, getenv("SLOW_NODE")) &&
                same(cell_value(&request->cell, "nic"), numbered("mlx5_", SLOW_RAIL));
    switch (json_integer_value(json_object_get(request->body, "step"))) {
    case LIST_ENDS:
        ends = json_array();
        for (int i = 0; i < RAILS; i++)
            json_array_append_new(ends, json_pack("{ss ss ss}", "gpu", numbered("rocm", i), "nic",
                                                  numbered("mlx5_", i), "pci",
                                                  numbered("0000:06:00.", i)));
        return json_pack("{so}", "ends", ends);
    case PREPARE:
        return json_pack("{si}", "routes", 1);
    case OPEN:
        return pack_fields(card_fields, &(struct card){.address.mtu = IBV_MTU_4096, .gbit = 400});
    default:
        return pack_fields(progress_fields, &(struct progress){.largest = MIB,
                                                               .mbit = slow ? MBIT / 5 : MBIT,
                                                               .nanoseconds = 4000});
    }
}

static _Noreturn void report(void)
{
    for (int i = 0; i < OWN_RESULTS; i++) {
        struct cell cell = {2, {{"gpu", numbered("rocm", i % RAILS)}, {"memory", "device"}}};
        result_settle(run_add(&run, "memory", numbered("case_", i / RAILS), &cell), STATUS_PASS,
                      NULL, NULL);
    }
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    write_json(out, &run);
    fclose(out);
    tell(MESSAGE_RUN, text);
    tell(MESSAGE_STATUS, "0");
    _exit(fflush(stdout) != 0);
}

static void take(const struct message *message)
{
    struct request request;
    size_t number;
    if (message->kind == MESSAGE_ARGUMENTS && !run.node) {
        run.node = copy_text(message->data + strlen("--node="));
    } else if (message->kind == MESSAGE_ARGUMENTS) {
        with_fabric = memmem(message->data, message->size, "--fabric", sizeof "--fabric");
    } else if (message->kind == MESSAGE_START && with_fabric) {
        tell(MESSAGE_READY, "");
    } else if (message->kind == MESSAGE_START || message->kind == MESSAGE_FINISH) {
        report();
    } else if (message->kind == MESSAGE_RESULT) {
        result_from_text(&run, &texts, message);
    } else if (request_from_text(&request, &number, &(double){0}, &texts, message)) {
        request.answer = answer_to(&request);
        char *text = answer_as_text(&request, number);
        tell(MESSAGE_ANSWER, text);
        free(text);
        request_free(&request);
    }
}

int __wrap_serve_command(char **argv)
{
    static char data[64 * KIB];
    static struct decoder decoder;
    (void)argv;
    tell(MESSAGE_HELLO, VERSION);
    for (ssize_t got; fflush(stdout) == 0 && (got = read(STDIN_FILENO, data, sizeof data)) > 0;) {
        decoder_add(&decoder, data, (size_t)got);
        for (struct message message; decoder_next(&decoder, &message);)
            take(&message);
    }
    _exit(EXIT_TROUBLE);
}
