#include "tools/sim/launcher/wire.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <time.h>

#include "tools/sim/launcher/network.h"

enum {
    MOST_PORTS = MAX_NODES * MAX_NICS,
    LARGEST_FRAME = 1 << 16,
    MOST_QUEUED_BYTES = 16 << 20, /* for one port; Soft-RoCE has 512 KiB in flight per queue pair */
    NS_PER_SECOND = 1000000000,
    SLOW_NS_PER_BYTE = 2000, /* 4 Mbit/s */
};

struct frame {
    STAILQ_ENTRY(frame) next;
    size_t size;
    uint8_t bytes[];
};

static struct port {
    int socket;
    STAILQ_HEAD(, frame) queue; /* to the NIC */
    size_t queued_bytes;
    int64_t next_in, next_out; /* when a slow cable is free again, in each direction */
} ports[MOST_PORTS];

static struct network network;
static atomic_int wanted_fault;

static int64_t now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static int64_t free_again(int port, size_t size)
{
    bool slow = network.fault == RAIL_SLOW && port == port_count(&network) - 1;
    return slow ? now_ns() + (int64_t)size * SLOW_NS_PER_BYTE : 0;
}

static void enqueue(struct port *port, const uint8_t *bytes, size_t size)
{
    if (port->queued_bytes + size > MOST_QUEUED_BYTES)
        return;
    struct frame *frame = resized(NULL, 1, sizeof *frame + size);
    frame->size = size;
    memcpy(frame->bytes, bytes, size);
    STAILQ_INSERT_TAIL(&port->queue, frame, next);
    port->queued_bytes += size;
}

static void take_frame(int from)
{
    static uint8_t bytes[LARGEST_FRAME];
    ssize_t size = recv(ports[from].socket, bytes, sizeof bytes, MSG_DONTWAIT);
    if (size <= 0)
        return;
    ports[from].next_in = free_again(from, size);
    uint32_t receivers = network_forward(&network, from, bytes, size);
    for (int to = 0; to < port_count(&network); to++)
        if (receivers >> to & 1)
            enqueue(&ports[to], bytes, size);
}

/* The frames for a guest that has ended are dropped. */
static void give_frame(int to)
{
    struct port *port = &ports[to];
    struct frame *frame = STAILQ_FIRST(&port->queue);
    if (send(port->socket, frame->bytes, frame->size, MSG_DONTWAIT) < 0 && errno == EAGAIN)
        return;
    port->next_out = free_again(to, frame->size);
    port->queued_bytes -= frame->size;
    STAILQ_REMOVE_HEAD(&port->queue, next);
    free(frame);
}

/* Otherwise shortens the wait, so that it ends at that time. */
static bool has_come(int64_t time, int64_t now, int64_t *wait)
{
    if (time > now && time - now < *wait)
        *wait = time - now;
    return time <= now;
}

static void wait_for_work(struct pollfd *sources)
{
    int64_t now = now_ns(), wait = NS_PER_SECOND - 1;
    for (int i = 0; i < port_count(&network); i++) {
        sources[i] = (struct pollfd){.fd = ports[i].socket};
        if (has_come(ports[i].next_in, now, &wait))
            sources[i].events |= POLLIN;
        if (ports[i].queued_bytes && has_come(ports[i].next_out, now, &wait))
            sources[i].events |= POLLOUT;
    }
    if (ppoll(sources, port_count(&network), &(struct timespec){.tv_nsec = wait}, NULL) < 0)
        die_unable_to("wait for frames");
}

static void *carry_frames(void *unused)
{
    for (;;) {
        struct pollfd sources[MOST_PORTS] = {0};
        wait_for_work(sources);
        network.fault = wanted_fault;
        for (int i = 0; i < port_count(&network); i++) {
            if (sources[i].revents & ~POLLOUT)
                take_frame(i);
            if (sources[i].revents & POLLOUT)
                give_frame(i);
        }
    }
    return unused;
}

void wire_start(const struct machine *machines, int nodes, int rails)
{
    network = (struct network){.nodes = nodes, .rails = rails};
    for (int i = 0; i < port_count(&network); i++) {
        ports[i].socket = machines[i / rails].cables[i % rails];
        STAILQ_INIT(&ports[i].queue);
    }
    pthread_t thread;
    if ((errno = pthread_create(&thread, NULL, carry_frames, NULL)))
        die_unable_to("start a thread");
}

void wire_set_fault(enum fault fault)
{
    wanted_fault = fault;
}
