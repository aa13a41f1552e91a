#include "tools/sim/channel.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* More than the kernel allows for an argument, a variable or a list of groups. */
enum { LARGEST_MESSAGE = 1 << 20 };

struct header {
    uint32_t type, size;
};

bool write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)data + done, size - done);
        if (written >= 0)
            done += written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static bool read_all(int fd, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = read(fd, (char *)data + done, size - done);
        if (got > 0)
            done += got;
        else if (got == 0 || errno != EINTR)
            return false;
    }
    return true;
}

bool channel_send(int channel, enum message_type type, const void *data, size_t size)
{
    struct header header = {type, size};
    return size <= LARGEST_MESSAGE && write_all(channel, &header, sizeof header) &&
           write_all(channel, data, size);
}

bool channel_send_text(int channel, enum message_type type, const char *text)
{
    return channel_send(channel, type, text, strlen(text) + 1);
}

bool channel_send_texts(int channel, enum message_type type, char **texts)
{
    for (; texts && *texts; texts++)
        if (!channel_send_text(channel, type, *texts))
            return false;
    return true;
}

bool channel_send_int(int channel, enum message_type type, int value)
{
    return channel_send(channel, type, &value, sizeof value);
}

bool channel_receive(int channel, struct message *message)
{
    struct header header;
    if (!read_all(channel, &header, sizeof header) || header.size > LARGEST_MESSAGE)
        return false;
    void *data = calloc(1, (size_t)header.size + 1);
    if (!data || !read_all(channel, data, header.size)) {
        free(data);
        return false;
    }
    *message = (struct message){header.type, header.size, data};
    return true;
}

int message_int(const struct message *message)
{
    return message->size == sizeof(int) ? *(const int *)message->data : -1;
}
