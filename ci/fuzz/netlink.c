/* The kernel's rules and routes. The first byte says how many words of the rest are the rules. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "ci/fuzz/support/fuzz.h"
#include "fixtures/node/network.h"

static struct answer_to_dump {
    const uint8_t *data;
    size_t size;
} answers[2], pending;
static size_t requests;

/* These three take the place of the C library's, so no socket is opened. */
int socket(int domain, int type, int protocol)
{
    (void)domain, (void)type, (void)protocol;
    return open("/dev/null", O_RDONLY | O_CLOEXEC);
}

ssize_t send(int fd, const void *buf, size_t n, int flags)
{
    (void)fd, (void)buf, (void)flags;
    pending = answers[requests++ % COUNT(answers)];
    return (ssize_t)n;
}

ssize_t recv(int fd, void *buf, size_t n, int flags)
{
    (void)fd, (void)flags;
    size_t size = pending.size < n ? pending.size : n;
    memcpy(buf, pending.data, size);
    pending.size = 0;
    return (ssize_t)size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t rules = size ? data[0] * sizeof(uint32_t) : 0;
    if (rules >= size)
        return 0;
    answers[0] = (struct answer_to_dump){data + 1, rules};
    answers[1] = (struct answer_to_dump){data + 1 + rules, size - 1 - rules};
    struct ip_routes routes = {.known = true};
    add_routes_of_rules(&routes);
    FOR_EACH(route, routes.list)
        HOLDS(*route->interface);
    free(routes.list.items);
    return 0;
}
