/*
 * Data, and then a signal on the same queue pair. The verbs specification promises that the data is
 * in place once a later send or write with immediate has completed at the receiver. It promises
 * nothing for a flag that the receiver polls, and a GPU may need a flush even after a completion.
 */
#include "fixtures/gdr/route.h"
#include "fixtures/memory/bytes.h"
#include "fixtures/verbs/transfer.h"
#include "framework/util.h"

enum { DATA = 32 * KIB, FLAG = 8, SIZE = DATA + FLAG };

static const struct signal {
    const char *key, *words;
    enum ibv_wr_opcode opcode;
    bool relaxed;
} signals[] = {
    {"flag", "a flag", IBV_WR_RDMA_WRITE, false},
    {"relaxed_flag", "a flag with relaxed ordering", IBV_WR_RDMA_WRITE, true},
    {"immediate", "a write with immediate", IBV_WR_RDMA_WRITE_WITH_IMM, false},
    {"send", "a send", IBV_WR_SEND, false},
};

struct channel {
    struct link *link, *flusher;
    struct region *from, *to, *relaxed, *inbox;
    struct buffer *flag;
};

/* One call for both, so that they go out as close together as they can. */
static void post_data_and_signal(const struct channel *channel, const struct signal *signal)
{
    const struct region *from = channel->from,
                        *to = signal->relaxed ? channel->relaxed : channel->to;
    struct ibv_sge data = {from->iova, DATA, from->lkey},
                   flag = {from->iova + DATA, FLAG, from->lkey},
                   inbox = {channel->inbox->iova, FLAG, channel->inbox->lkey};
    struct ibv_recv_wr *not_received, receive = {.sg_list = &inbox, .num_sge = 1};
    struct ibv_send_wr second = {.sg_list = &flag,
                                 .num_sge = 1,
                                 .opcode = signal->opcode,
                                 .send_flags = IBV_SEND_SIGNALED,
                                 .wr.rdma = {to->iova + DATA, to->rkey}};
    struct ibv_send_wr *not_sent, first = {.next = &second,
                                           .sg_list = &data,
                                           .num_sge = 1,
                                           .opcode = IBV_WR_RDMA_WRITE,
                                           .send_flags = IBV_SEND_SIGNALED,
                                           .wr.rdma = {to->iova, to->rkey}};
    if (signal->opcode != IBV_WR_RDMA_WRITE)
        MUST(verbs_answer("ibv_post_recv",
                          ibv_post_recv(channel->link->responder->qp, &receive, &not_received)));
    MUST(verbs_answer("ibv_post_send",
                      ibv_post_send(channel->link->requester->qp, &first, &not_sent)));
}

/* False if it is slow to come, and then the sender's completions will say why. */
static bool poll_flag(const struct channel *channel)
{
    const double deadline = monotonic_seconds() + 1;
    channel->flag->expected = channel->from->buffer->expected + DATA;
    do {
        if (has_copy(HERE, channel->flag, 0, channel->from->buffer, DATA, FLAG))
            return true;
    } while (monotonic_seconds() < deadline);
    return false;
}

/* As a receiver does it: a read over a connection of its own. */
static void check_after_flush(const struct channel *channel, const char *what)
{
    MUST(transfer_flush(HERE, channel->flusher,
                        &(struct transfer){.to = channel->to, .size = DATA}));
    check_bytes_after(HERE, channel->to->buffer, what);
}

enum order { IN_ORDER, OVERTAKES, NOT_SEEN, ORDER_COUNT };

/* Whether the GPU, without a flush, had the data as soon as the signal was seen. */
static enum order run_round(const struct channel *channel, const struct signal *signal,
                            enum role role)
{
    const bool promised = signal->opcode != IBV_WR_RDMA_WRITE;
    prime(HERE, channel->from->buffer, role);
    expect_copy(channel->to->buffer, 0, channel->from->buffer, 0,
                signal->opcode == IBV_WR_SEND ? DATA : SIZE);
    post_data_and_signal(channel, signal);

    if (promised)
        CHECK_OK(await_completion(channel->link->responder, signal->words));
    enum order order = NOT_SEEN;
    if (promised || poll_flag(channel))
        order = has_copy(HERE, channel->to->buffer, 0, channel->from->buffer, 0, DATA) ? IN_ORDER
                                                                                       : OVERTAKES;
    if (promised)
        check_after_flush(channel, "receiver's completion and a flush");
    CHECK_OK(await_completion(channel->link->requester, "the write of the data"));
    CHECK_OK(await_completion(channel->link->requester, signal->words));
    if (!promised)
        check_after_flush(channel, "sender's completions and a flush");
    return order;
}

/* NULL if the library or the NIC does not know the flag, which verbs.relaxed_ordering judges. */
static struct region *relaxed_region(struct path path, struct buffer *buffer)
{
    struct region *region = region_over(HERE, path.nic, buffer, 0, SIZE);
    region->access |= IBV_ACCESS_RELAXED_ORDERING;
    return verbs.reg_mr_iova2 && !path_register(HERE, path, region).code ? region : NULL;
}

CASE(gdr, ordering,
     .claim =
         "Once a later write with immediate or send has arrived, a flush finds the data in GPU "
         "memory. Whether a polled flag keeps that order is recorded.",
     ON_EACH_PATH)
{
    enum { FEWEST_ROUNDS = 4, MOST_ROUNDS = 1000 };
    const double seconds_each = 0.1;
    struct path path = this_path(HERE);
    struct buffer *target = target_new(HERE, path.gpu, MEMORY_DEVICE, SIZE);
    struct channel channel = {.flag = buffer_window(HERE, target, DATA, FLAG)};
    channel.from = region_new(HERE, path.nic, buffer_new(HERE, HOST, MEMORY_PLAIN, SIZE));
    channel.inbox = region_new(HERE, path.nic, buffer_new(HERE, HOST, MEMORY_PLAIN, FLAG));
    channel.to = path_region(HERE, path, target);
    channel.relaxed = relaxed_region(path, target);
    channel.link = link_new(HERE, path.nic);
    channel.flusher = link_new(HERE, path.nic);

    const char *remarks = "";
    size_t total = 0;
    for (const struct signal *signal = signals; signal < signals + COUNT(signals); signal++) {
        if (signal->relaxed && !channel.relaxed)
            continue;
        size_t rounds = 0, count[ORDER_COUNT] = {0};
        const double end = monotonic_seconds() + seconds_each;
        while (rounds < FEWEST_ROUNDS || (rounds < MOST_ROUNDS && monotonic_seconds() < end)) {
            during("round %zu of data and then %s", ++rounds, signal->words);
            /* The roles alternate, so that every byte changes. */
            count[run_round(&channel, signal, total++ % 2 ? BACKGROUND : PAYLOAD)]++;
        }
        observe_text(signal->key, count[OVERTAKES]  ? "overtakes"
                                  : count[IN_ORDER] ? "in-order"
                                                    : "not-seen");
        if (count[OVERTAKES])
            remarks =
                scratch_text(HERE, "%s; without a flush, %s came before its data in %zu of %zu",
                             remarks, signal->words, count[OVERTAKES], rounds);
        if (count[NOT_SEEN])
            remarks = scratch_text(HERE, "%s; %s was not seen within a second in %zu of %zu",
                                   remarks, signal->words, count[NOT_SEEN], rounds);
    }
    remark("%zu rounds%s", total, remarks);
}
