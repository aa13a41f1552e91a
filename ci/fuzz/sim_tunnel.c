/* The packets of the tunnel into a guest. Every stream that they open must be closed at the end. */
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "ci/fuzz/support/fuzz.h"
#include "tools/sim/channel.h"
#include "tools/sim/tunnel.h"

enum { MOST_STREAMS = 16, LARGEST_INPUT = 1 << 16 };

static int streams[MOST_STREAMS], count;

/* Some streams end at once, and the others never do. */
static int new_stream(int no_listener)
{
    (void)no_listener;
    if (count == MOST_STREAMS)
        return -1;
    streams[count] = open(count % 2 ? "/dev/null" : "/dev/zero", O_RDWR);
    return streams[count++];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int ends[2];
    if (size > LARGEST_INPUT)
        return 0;
    signal(SIGPIPE, SIG_IGN);
    HOLDS(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    HOLDS(write_all(ends[0], data, size) && !shutdown(ends[0], SHUT_WR));
    count = 0;
    tunnel_run(ends[1], -1, new_stream);
    for (int i = 0; i < count; i++)
        HOLDS(fcntl(streams[i], F_GETFD) < 0);
    close(ends[0]);
    close(ends[1]);
    return 0;
}
