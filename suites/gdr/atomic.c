/* Atomic operations, with which libraries signal and count in GPU memory. */
#include <string.h>

#include "fixtures/gdr/route.h"
#include "fixtures/memory/bytes.h"
#include "fixtures/verbs/transfer.h"

enum { SIZE = 8 * KIB, AT = 4 * KIB + 8, WORD = sizeof(uint64_t), RIVALS = 2, ADDS = 16 };

struct target {
    struct link links[RIVALS];
    struct region *words, *replies;
    uint64_t value; /* what the word should hold */
    bool swaps;     /* the NIC gives the old value in the other byte order, as some do */
    const char *hint;
};

static void post(struct target *target, size_t link, size_t reply, enum ibv_wr_opcode opcode,
                 uint64_t compare_add, uint64_t swap)
{
    struct ibv_sge old = {target->replies->iova + reply * WORD, WORD, target->replies->lkey};
    struct ibv_send_wr *refused,
        request = {.sg_list = &old,
                   .num_sge = 1,
                   .opcode = opcode,
                   .send_flags = IBV_SEND_SIGNALED,
                   .wr.atomic = {target->words->iova + AT, compare_add, swap, target->words->rkey}};
    MUST(verbs_answer("ibv_post_send",
                      ibv_post_send(target->links[link].requester->qp, &request, &refused)));
}

static void complete(const struct target *target, size_t link, const char *operation)
{
    STEP(operation);
    struct answer answer = await_completion(target->links[link].requester, operation);
    CHECK_THAT(!answer.code, "a %s on memory of %s gave %s with %s%s", operation,
               target->words->buffer->device->name, answer.name(answer.code),
               target->words->nic->name, target->hint);
}

static uint64_t reply(const struct target *target, size_t index)
{
    uint64_t old = ((const uint64_t *)(void *)target->replies->buffer->address)[index];
    return target->swaps ? __builtin_bswap64(old) : old;
}

/* The word is in the byte order of the host that holds it. */
static void check_word(struct target *target, uint64_t value, const char *operation)
{
    struct transfer written = {.to = target->words, .to_offset = AT, .size = WORD};
    struct buffer word = {.size = WORD, .expected = (unsigned char *)&value};
    MUST(transfer_flush(HERE, target->links, &written));
    expect_copy(target->words->buffer, AT, &word, 0, WORD);
    check_bytes_after(HERE, target->words->buffer, operation);
    target->value = value;
}

static void check_one(struct target *target, enum ibv_wr_opcode opcode, uint64_t compare_add,
                      uint64_t swap)
{
    const bool adds = opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
    const char *name = adds ? "fetch-and-add" : "compare-and-swap";
    const uint64_t old = target->value;
    prime(HERE, target->replies->buffer, PAYLOAD);
    post(target, 0, 0, opcode, compare_add, swap);
    complete(target, 0, name);
    /* Host memory comes first, and shows which order to expect. */
    if (target->words->buffer->kind == MEMORY_PLAIN && reply(target, 0) != old)
        target->swaps = true;
    CHECK_THAT(reply(target, 0) == old, "a %s on memory of %s returned %#jx, not %#jx", name,
               target->words->buffer->device->name, (uintmax_t)reply(target, 0), (uintmax_t)old);
    check_word(target, adds ? old + compare_add : old == compare_add ? swap : old, name);
}

/* Among the queue pairs of one NIC, every NIC that has atomics promises that none is lost. */
static void check_rivals(struct target *target)
{
    enum { TOTAL = RIVALS * ADDS };
    bool returned[TOTAL] = {false};
    prime(HERE, target->replies->buffer, PAYLOAD);
    for (size_t i = 0; i < TOTAL; i++)
        post(target, i % RIVALS, i, IBV_WR_ATOMIC_FETCH_AND_ADD, 1, 0);
    for (size_t i = 0; i < TOTAL; i++)
        complete(target, i % RIVALS, "fetch-and-add");
    for (size_t i = 0; i < TOTAL; i++) {
        uint64_t turn = reply(target, i) - target->value;
        CHECK_THAT(turn < TOTAL && !returned[turn],
                   "of %d additions from %d queue pairs at once, one returned %#jx, which is "
                   "out of turn after %#jx",
                   TOTAL, RIVALS, (uintmax_t)reply(target, i), (uintmax_t)target->value);
        returned[turn] = true;
    }
    check_word(target, target->value + TOTAL, "additions from two queue pairs");
}

static void check_atomics(struct target *target, struct path path, struct buffer *buffer)
{
    target->words = region_over(HERE, path.nic, buffer, 0, SIZE);
    target->words->access |= IBV_ACCESS_REMOTE_ATOMIC;
    during("in memory of %s, registered for atomics", buffer->device->name);
    CHECK_OK(path_register(HERE, path, target->words));
    memcpy(&target->value, buffer->expected + AT, WORD);

    const uint64_t near_carry = 0x01234567fffffff0;
    check_one(target, IBV_WR_ATOMIC_CMP_AND_SWP, target->value, near_carry);
    check_one(target, IBV_WR_ATOMIC_CMP_AND_SWP, near_carry ^ UINT64_C(1) << 63, 0);
    check_one(target, IBV_WR_ATOMIC_FETCH_AND_ADD, 0x11, 0);
    check_one(target, IBV_WR_ATOMIC_FETCH_AND_ADD, UINT64_MAX, 0);
    check_rivals(target);
}

CASE(gdr, atomic,
     .claim = "Fetch-and-add and compare-and-swap change one word of GPU memory and return its old "
              "value, also from two queue pairs at once.",
     ON_EACH_PATH)
{
    struct path path = this_path(HERE);
    enum ibv_atomic_cap level = path.nic->device_attributes.atomic_cap;
    observe_text("atomics", level == IBV_ATOMIC_NONE   ? "none"
                            : level == IBV_ATOMIC_GLOB ? "global"
                                                       : "nic");
    if (level == IBV_ATOMIC_NONE)
        skip("unsupported",
             "%s offers no atomics, so a library that asks for them may get EINVAL "
             "when it registers memory",
             path.nic->name);

    struct target target = {.hint = ""};
    for (size_t i = 0; i < RIVALS; i++) {
        target.links[i] = (struct link){.nic = path.nic, .carries_atomics = true};
        MUST(link_try(HERE, &target.links[i]));
    }
    target.replies = region_new(HERE, path.nic, buffer_new(HERE, HOST, MEMORY_PLAIN, KIB));
    check_atomics(&target, path, target_new(HERE, HOST, MEMORY_PLAIN, SIZE));
    observe_text("reply_order", target.swaps ? "swapped" : "host");
    target.hint = ", though it works on host memory; if the NIC uses PCIe atomics, the GPU and "
                  "every bridge between them must support those (AtomicOpsCap in lspci -vv)";
    check_atomics(&target, path, target_new(HERE, path.gpu, MEMORY_DEVICE, SIZE));
}
