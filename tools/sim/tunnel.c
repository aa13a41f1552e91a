#include "tools/sim/tunnel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/sim/util.h"

enum { MOST_DATA = UINT16_MAX };
enum { CHANNEL, LISTENER, FIRST_STREAM }; /* in the list for poll() */

struct queue {
    char *bytes;
    size_t size;
};

struct stream {
    uint32_t id;
    int socket;   /* -1 once it is closed */
    bool waiting; /* for PACKET_DELIVERED */
    struct queue undelivered;
};

struct tunnel {
    int channel, listener;
    int (*new_stream)(int listener);
    struct queue received, unsent;
    struct stream *streams;
    size_t count;
    uint32_t last_id;
};

static void queue_add(struct queue *queue, const void *data, size_t size)
{
    if (!size)
        return;
    queue->bytes = resized(queue->bytes, queue->size + size, 1);
    memcpy(queue->bytes + queue->size, data, size);
    queue->size += size;
}

static void queue_drop(struct queue *queue, size_t size)
{
    queue->size -= size;
    memmove(queue->bytes, queue->bytes + size, queue->size);
}

/* Writes as much as there is room for. False if the reader has gone. */
static bool queue_write(struct queue *queue, int fd)
{
    ssize_t written = queue->size ? write(fd, queue->bytes, queue->size) : 0;
    if (written > 0)
        queue_drop(queue, written);
    return written >= 0 || errno == EAGAIN;
}

static void send_packet(struct tunnel *tunnel, struct packet_header header, const void *data)
{
    queue_add(&tunnel->unsent, &header, sizeof header);
    queue_add(&tunnel->unsent, data, header.size);
}

static void tell(struct tunnel *tunnel, uint32_t id, enum packet_type type)
{
    send_packet(tunnel, (struct packet_header){id, type, 0}, NULL);
}

static bool open_stream(struct tunnel *tunnel, uint32_t id)
{
    int socket = tunnel->new_stream(tunnel->listener);
    if (socket < 0)
        return false;
    fcntl(socket, F_SETFL, O_NONBLOCK);
    tunnel->streams = resized(tunnel->streams, tunnel->count + 1, sizeof *tunnel->streams);
    tunnel->streams[tunnel->count++] = (struct stream){.id = id, .socket = socket};
    return true;
}

static void close_stream(struct stream *stream)
{
    close(stream->socket);
    free(stream->undelivered.bytes);
    *stream = (struct stream){.socket = -1};
}

static void forget_closed_streams(struct tunnel *tunnel)
{
    size_t kept = 0;
    for (size_t i = 0; i < tunnel->count; i++)
        if (tunnel->streams[i].socket >= 0)
            tunnel->streams[kept++] = tunnel->streams[i];
    tunnel->count = kept;
}

/* What a closed socket cannot take is dropped. Its own last words are still to be read. */
static void deliver(struct tunnel *tunnel, struct stream *stream)
{
    if (!queue_write(&stream->undelivered, stream->socket))
        stream->undelivered.size = 0;
    if (!stream->undelivered.size)
        tell(tunnel, stream->id, PACKET_DELIVERED);
}

static void collect(struct tunnel *tunnel, struct stream *stream)
{
    char data[MOST_DATA];
    ssize_t size = read(stream->socket, data, sizeof data);
    if (size > 0) {
        send_packet(tunnel, (struct packet_header){stream->id, PACKET_DATA, size}, data);
        stream->waiting = true;
    } else if (size == 0 || errno != EAGAIN) {
        tell(tunnel, stream->id, PACKET_CLOSE);
        close_stream(stream);
    }
}

static struct stream *stream_with_id(const struct tunnel *tunnel, uint32_t id)
{
    for (size_t i = 0; i < tunnel->count; i++)
        if (tunnel->streams[i].socket >= 0 && tunnel->streams[i].id == id)
            return &tunnel->streams[i];
    return NULL;
}

/* A packet may cross the closing of its stream, and is then dropped. */
static bool obey(struct tunnel *tunnel, struct packet_header header, const char *data)
{
    struct stream *stream = stream_with_id(tunnel, header.stream);
    switch (header.type) {
    case PACKET_OPEN:
        if (stream || tunnel->listener >= 0)
            return false;
        if (!open_stream(tunnel, header.stream))
            tell(tunnel, header.stream, PACKET_CLOSE);
        return true;
    case PACKET_DATA:
        if (stream) {
            queue_add(&stream->undelivered, data, header.size);
            deliver(tunnel, stream);
        }
        return true;
    case PACKET_DELIVERED:
        if (stream)
            stream->waiting = false;
        return true;
    case PACKET_CLOSE:
        if (stream)
            close_stream(stream);
        return true;
    default:
        return false;
    }
}

static bool receive(struct tunnel *tunnel)
{
    char data[MOST_DATA];
    ssize_t size = read(tunnel->channel, data, sizeof data);
    if (size <= 0)
        return size < 0 && errno == EAGAIN;
    struct queue *received = &tunnel->received;
    queue_add(received, data, size);
    for (struct packet_header header; received->size >= sizeof header;) {
        memcpy(&header, received->bytes, sizeof header);
        if (received->size < sizeof header + header.size)
            break;
        if (!obey(tunnel, header, received->bytes + sizeof header))
            return false;
        queue_drop(received, sizeof header + header.size);
    }
    return true;
}

/* A descriptor of which nothing is wanted is left out, since poll() would report its hang-up. */
static struct pollfd watch(int fd, bool reads, bool writes)
{
    return (struct pollfd){.fd = reads || writes ? fd : -1,
                           .events = (short)((reads ? POLLIN : 0) | (writes ? POLLOUT : 0))};
}

static bool take_turn(struct tunnel *tunnel, struct pollfd *sources)
{
    sources[CHANNEL] = watch(tunnel->channel, true, tunnel->unsent.size);
    sources[LISTENER] = watch(tunnel->listener, true, false);
    for (size_t i = 0; i < tunnel->count; i++) {
        const struct stream *stream = &tunnel->streams[i];
        sources[FIRST_STREAM + i] =
            watch(stream->socket, !stream->waiting, stream->undelivered.size);
    }
    if (poll(sources, FIRST_STREAM + tunnel->count, -1) < 0)
        die_unable_to("wait for the tunnel");

    for (size_t i = 0; i < tunnel->count; i++) {
        struct stream *stream = &tunnel->streams[i];
        if (sources[FIRST_STREAM + i].revents && stream->undelivered.size)
            deliver(tunnel, stream);
        if (sources[FIRST_STREAM + i].revents && !stream->waiting)
            collect(tunnel, stream);
    }
    if (sources[LISTENER].revents && open_stream(tunnel, ++tunnel->last_id))
        tell(tunnel, tunnel->last_id, PACKET_OPEN);
    bool alive = !sources[CHANNEL].revents || receive(tunnel);
    forget_closed_streams(tunnel);
    return alive && queue_write(&tunnel->unsent, tunnel->channel);
}

void tunnel_run(int channel, int listener, int (*new_stream)(int listener))
{
    struct tunnel tunnel = {.channel = channel, .listener = listener, .new_stream = new_stream};
    struct pollfd *sources = NULL;
    /* If either end could block, both might, each waiting for the other to read. */
    fcntl(channel, F_SETFL, O_NONBLOCK);
    do
        sources = resized(sources, FIRST_STREAM + tunnel.count, sizeof *sources);
    while (take_turn(&tunnel, sources));

    for (size_t i = 0; i < tunnel.count; i++)
        close_stream(&tunnel.streams[i]);
    free(tunnel.streams);
    free(tunnel.received.bytes);
    free(tunnel.unsent.bytes);
    free(sources);
}
