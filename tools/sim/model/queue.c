/* A doorbell is rung with a plain store, which nothing can intercept: the rings are polled. */
#include "tools/sim/model/queue.h"

#include <errno.h>
#include <linux/kfd_ioctl.h>
#include <signal.h>

#include "tools/sim/model/buffer.h"
#include "tools/sim/model/driver.h"
#include "tools/sim/model/memory.h"
#include "tools/sim/model/packet.h"

#define DOORBELL_OFFSET (UINT64_C(1) << 60)

enum { MAX_QUEUES = 256, SHORTEST_NAP_NS = 10000, LONGEST_NAP_NS = 1000000, NAP_GROWTH = 8 };

static struct queue {
    bool exists, active;
    int gpu;
    enum progress (*run_packet)(const struct ring *ring);
    uint64_t ring_size;
    uint64_t ring, read_position, write_position; /* GPU addresses */
} queues[MAX_QUEUES];

static pthread_cond_t engine_wanted = PTHREAD_COND_INITIALIZER;

static enum progress run_next_packet(const struct queue *queue)
{
    uint64_t *read = gpu_bytes(queue->gpu, queue->read_position, sizeof *read);
    uint64_t *written = gpu_bytes(queue->gpu, queue->write_position, sizeof *written);
    if (!read || !written)
        return PACKET_FAULTED;
    if (*read >= LOAD_SHARED(written))
        return PACKET_WAITING;
    struct ring ring = {queue->gpu, gpu_bytes(queue->gpu, queue->ring, queue->ring_size),
                        queue->ring_size, read};
    buffers_restore();
    return ring.bytes ? queue->run_packet(&ring) : PACKET_FAULTED;
}

/* Tells whether there was anything to do. */
static bool drain(struct queue *queue)
{
    bool worked = false;
    enum progress progress;
    while ((progress = run_next_packet(queue)) == PACKET_DONE)
        worked = true;
    queue->active = progress != PACKET_FAULTED;
    return worked;
}

static void *run_engine(void *unused)
{
    uint64_t nap = SHORTEST_NAP_NS;
    driver_lock();
    for (;;) {
        nap = smaller(nap + nap / NAP_GROWTH, LONGEST_NAP_NS);
        for (size_t i = 0; i < MAX_QUEUES; i++)
            if (queues[i].active && drain(&queues[i]))
                nap = SHORTEST_NAP_NS;
        driver_wait(&engine_wanted, now_ns() + nap);
    }
    return unused;
}

static bool start_engine(void)
{
    static bool running;
    if (running)
        return true;
    /* The program's signals are not for this thread. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    running = pthread_create(&thread, NULL, run_engine, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (running)
        pthread_detach(thread);
    return running;
}

void queue_wake_engine(void)
{
    pthread_cond_signal(&engine_wanted);
}

bool is_doorbell_offset(uint64_t mmap_offset)
{
    return mmap_offset & DOORBELL_OFFSET;
}

int kfd_create_queue(void *argument)
{
    struct kfd_ioctl_create_queue_args *args = argument;
    int gpu = gpu_with_id(args->gpu_id);
    if (gpu < 0 || !args->ring_size || args->queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE)
        return -EINVAL;
    uint32_t id = 0;
    while (id < MAX_QUEUES && queues[id].exists)
        id++;
    if (id == MAX_QUEUES || !start_engine())
        return -ENOMEM;

    bool aql = args->queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL;
    queues[id] = (struct queue){
        .exists = true,
        .active = true,
        .gpu = gpu,
        .run_packet = aql ? aql_run_packet : sdma_run_packet,
        .ring_size = args->ring_size,
        .ring = args->ring_base_address,
        .read_position = args->read_pointer_address,
        .write_position = args->write_pointer_address,
    };
    args->queue_id = id;
    args->doorbell_offset = DOORBELL_OFFSET + id * sizeof(uint64_t);
    trace(TRACE_WORK, "%s queue %u on GPU %d", aql ? "AQL" : "SDMA", id, gpu);
    return 0;
}

static struct queue *queue_with_id(uint32_t id)
{
    return id < MAX_QUEUES && queues[id].exists ? &queues[id] : NULL;
}

int kfd_update_queue(void *argument)
{
    const struct kfd_ioctl_update_queue_args *args = argument;
    struct queue *queue = queue_with_id(args->queue_id);
    if (!queue)
        return -EINVAL;
    queue->active = args->queue_percentage && args->ring_base_address;
    return 0;
}

int kfd_destroy_queue(void *argument)
{
    const struct kfd_ioctl_destroy_queue_args *args = argument;
    struct queue *queue = queue_with_id(args->queue_id);
    if (!queue)
        return -EINVAL;
    *queue = (struct queue){0};
    return 0;
}
