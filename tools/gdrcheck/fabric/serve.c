/*
 * One end of a trial. It writes from its source into the partner's inbox, and reads the partner's
 * source into its own download. Each end makes the other's source again from the seed, and so knows
 * every byte that should have arrived.
 */
#include <errno.h>
#include <stdlib.h>

#include "fixtures/gdr/route.h"
#include "fixtures/memory/bytes.h"
#include "fixtures/verbs/memlock.h"
#include "fixtures/verbs/transfer.h"
#include "framework/inventory.h"
#include "tools/gdrcheck/cluster/conductor.h"
#include "tools/gdrcheck/fabric/node.h"

/* A whole block, since the placement of less cannot be seen. */
enum { BLOCK = 2 * MIB, PROBE_BLOCK = 16 * KIB };

/* A message has the same offset in its source and its target, and guards on both sides. */
struct piece {
    size_t offset, size;
};

/* One packet of each MTU shows which a switch does not carry. */
static const struct piece messages[] = {
    {8 * KIB + 1, 8}, {16 * KIB, 256},  {24 * KIB, 512},         {32 * KIB, 1024},
    {40 * KIB, 2048}, {48 * KIB, 4096}, {56 * KIB + 3, MIB + 5},
};
static const struct piece timed = {4 * KIB, 8}, streamed = {3 * MIB / 2, 64 * KIB};

enum { SOURCE, INBOX, DOWNLOAD, BUFFERS };

struct buffers {
    struct buffer *own[BUFFERS];
    struct buffer *partners_source; /* a copy in host memory */
};

static struct {
    struct nic *nic;
    struct link link;
    struct device partner;
    struct buffers on_gpu, on_host, for_probes; /* each is made when it is first needed */

    /* Of the trial that is open */
    struct order order;
    struct buffers *buffers;
    struct region *regions[BUFFERS], partners_source, partners_inbox;
    uint64_t losses;
    struct progress progress;
} here;

static struct path path(void)
{
    if (here.order.route == FROM_HOST)
        return (struct path){.nic = here.nic};
    return (struct path){this_device(HERE), here.nic, (enum route)here.order.route};
}

static size_t message_count(void)
{
    return here.order.depth == PROBE_ONLY ? 1 : COUNT(messages);
}

/* The queue pair goes first, so that a late packet cannot land in the next trial's bytes. */
static void close_trial(void)
{
    if (here.link.requester)
        endpoint_close(HERE, here.link.requester);
    for (int i = 0; i < BUFFERS; i++)
        if (here.regions[i] && here.regions[i]->mr)
            MUST(deregister(HERE, here.regions[i]));
}

static void take_buffers(void)
{
    const struct device *gpu = path().gpu;
    struct buffers *buffers = here.buffers = gpu                              ? &here.on_gpu
                                             : here.order.depth == PROBE_ONLY ? &here.for_probes
                                                                              : &here.on_host;
    if (buffers->partners_source)
        return;
    size_t size = buffers == &here.for_probes ? PROBE_BLOCK : BLOCK;
    for (int i = 0; i < BUFFERS; i++)
        buffers->own[i] =
            buffer_new(HERE, gpu ? gpu : HOST, gpu ? MEMORY_DEVICE : MEMORY_PLAIN, size);
    buffers->partners_source =
        buffer_window(HERE, buffer_new(HERE, HOST, MEMORY_PLAIN, size), 0, size);
    buffers->partners_source->device = &here.partner;
}

static json_t *open_trial(const json_t *request)
{
    enum { PSN_MASK = 0xffffff };
    close_trial();
    if (!unpack_fields(order_fields, request, &here.order))
        broken_at(HERE, "the conductor's order is not whole");
    if (!here.nic) {
        here.link.nic = here.nic = this_nic(HERE);
        here.partner = *HOST;
        here.partner.name = "the partner";
    }
    struct nic *nic = here.nic;
    MUST(nic_use_port(nic, nic->port));
    if (nic->port_attributes.state != IBV_PORT_ACTIVE)
        return with_ruling(
            NULL, false, "no-link",
            scratch_text(HERE, "the port of %s went down during the test", nic->name));

    take_buffers();
    for (int i = 0; i < BUFFERS; i++)
        prime_from(HERE, here.buffers->own[i], i == SOURCE ? PAYLOAD : BACKGROUND, here.order.seed);
    for (int i = 0; i < BUFFERS; i++) {
        struct buffer *buffer = here.buffers->own[i];
        here.regions[i] = region_over(HERE, nic, buffer, 0, buffer->size);
        if (path().gpu && i == INBOX)
            check_registers_in_place(HERE, path(), here.regions[i]);
        else
            MUST(path_register(HERE, path(), here.regions[i]));
    }

    must_have_memlock(HERE, endpoint_create(HERE, nic, &here.link.requester), QUEUE_MEMORY);
    struct endpoint *endpoint = here.link.requester;
    if (!endpoint_choose_address(endpoint, here.order.scope))
        return with_ruling(NULL, false, "no-route",
                           scratch_text(HERE, "%s has lost its GID", nic->name));
    endpoint->impatient = here.order.depth == PROBE_ONLY;
    /* Separate InfiniBand subnets reuse LIDs, so a probe can come to a stranger's queue pair. */
    endpoint->address.first_psn = hash_text(here.order.seed, nic->name) & PSN_MASK;
    here.losses = count_losses(nic);
    here.progress = (struct progress){0};

    const char *gbit = inventory_property(nic->name, "gbit");
    return pack_fields(card_fields,
                       &(struct card){.address = endpoint->address,
                                      .prefix_length = prefix_length_of(&endpoint->address.gid),
                                      .gbit = gbit ? (uint32_t)strtoul(gbit, NULL, 10) : 0,
                                      .seed = here.order.seed,
                                      .source_key = here.regions[SOURCE]->rkey,
                                      .target_key = here.regions[INBOX]->rkey,
                                      .source = here.regions[SOURCE]->iova,
                                      .target = here.regions[INBOX]->iova});
}

static struct answer connect_trial(const json_t *request)
{
    struct card card;
    if (!unpack_fields(card_fields, request, &card))
        broken_at(HERE, "the partner's address is not whole");
    struct buffer *copy = here.buffers->partners_source;
    prime_from(HERE, copy, PAYLOAD, card.seed);
    here.partners_source =
        (struct region){.buffer = copy, .iova = card.source, .rkey = card.source_key};
    here.partners_inbox =
        (struct region){.buffer = copy, .iova = card.target, .rkey = card.target_key};

    /* The kernel waits only a second for ARP, which one lost packet can take. */
    struct answer answer;
    int tries = here.link.requester->impatient ? 2 : 3;
    do
        answer = endpoint_connect(here.link.requester, &card.address);
    while (answer.code == ETIMEDOUT && is_failed_lookup(answer) && --tries);
    if (is_failed_lookup(answer))
        here.progress.trouble = answer.code == ETIMEDOUT ? UNANSWERED : UNREACHABLE;
    return answer;
}

static struct transfer writing(struct piece message)
{
    return (struct transfer){RDMA_WRITE,           &here.partners_inbox, message.offset,
                             here.regions[SOURCE], message.offset,       message.size};
}

static struct transfer reading(struct piece message)
{
    return (struct transfer){RDMA_READ,      here.regions[DOWNLOAD],
                             message.offset, &here.partners_source,
                             message.offset, message.size};
}

static struct answer write_messages(void)
{
    struct answer answer = {0};
    for (size_t i = 0; i < message_count() && !answer.code; i++) {
        answer = transfer_run(HERE, &here.link, writing(messages[i]));
        *(answer.code ? &here.progress.stuck : &here.progress.largest) = (uint32_t)messages[i].size;
    }
    return answer;
}

static struct answer read_messages(void)
{
    struct answer answer = {0};
    for (size_t i = 0; i < message_count() && !answer.code; i++)
        answer = transfer_run(HERE, &here.link, reading(messages[i]));
    return answer;
}

static void check_arrivals(struct buffer *buffer, struct piece measured, const char *operation)
{
    const struct buffer *source = here.buffers->partners_source;
    for (const struct piece *message = messages; message < messages + message_count(); message++)
        expect_copy(buffer, message->offset, source, message->offset, message->size);
    if (here.order.depth == MEASURE)
        expect_copy(buffer, measured.offset, source, measured.offset, measured.size);
    /* So that a failure counts the wrong bytes of all messages together. */
    buffer->changed_at = 0;
    buffer->changed_size = buffer->size;
    check_bytes_after(HERE, buffer, operation);
}

static void check_trial(void)
{
    check_arrivals(here.buffers->own[INBOX], streamed, "partner's RDMA WRITEs");
    if (here.order.depth != PROBE_ONLY)
        check_arrivals(here.buffers->own[DOWNLOAD], timed, "RDMA READs from the partner");
}

static uint32_t bounded(uint64_t number)
{
    return number < UINT32_MAX ? (uint32_t)number : UINT32_MAX;
}

static struct answer take_step(enum step step, const json_t *request)
{
    struct answer answer = {0};
    intmax_t figure = 0;
    if (!here.link.requester)
        broken_at(HERE, "no trial is open");
    switch (step) {
    case CONNECT:
        return connect_trial(request);
    case WRITE:
        return write_messages();
    case READ:
        return read_messages();
    case TIME:
        answer = transfer_time(HERE, &here.link, reading(timed), &figure);
        here.progress.nanoseconds = bounded((uint64_t)figure);
        return answer;
    case STREAM:
        answer = transfer_stream(HERE, &here.link, writing(streamed), &figure);
        here.progress.mbit = bounded((uint64_t)figure);
        return answer;
    case CHECK_BYTES:
        check_trial();
        return answer;
    default:
        broken_at(HERE, "the conductor asks for an unknown step");
    }
}

json_t *fabric_serve(const struct run *run, const json_t *request)
{
    (void)run;
    enum step step = (enum step)json_integer_value(json_object_get(request, "step"));
    if (step == LIST_ENDS)
        return list_own_ends();
    if (step == PREPARE)
        return prepare_end();
    if (step == OPEN)
        return open_trial(request);
    if (step == RELEASE) {
        close_trial();
        return json_object();
    }

    struct answer answer = take_step(step, request);
    uint64_t losses = count_losses(here.nic);
    here.progress.losses = losses > here.losses ? bounded(losses - here.losses) : 0;
    if (answer.code && !here.progress.trouble)
        here.progress.trouble = step != CONNECT && went_unanswered(answer) ? RETRIES : REFUSED;
    json_t *progress = pack_fields(progress_fields, &here.progress);
    if (!answer.code)
        return progress;
    return with_ruling(progress, false, CAUSE_CHECK,
                       scratch_text(HERE, "%s gave %s", answer.call, answer.name(answer.code)));
}
