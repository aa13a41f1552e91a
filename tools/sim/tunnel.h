/*
 * Carries any number of byte streams over one channel, as the same code at both ends. A stream
 * sends its next piece only when the last was delivered, so a slow reader holds up no other.
 */
#ifndef SIM_TUNNEL_H
#define SIM_TUNNEL_H

#include <stdint.h>

enum packet_type { PACKET_OPEN, PACKET_DATA, PACKET_DELIVERED, PACKET_CLOSE };

struct packet_header {
    uint32_t stream;
    uint16_t type, size;
};

/*
 * Returns when the channel ends or makes no sense, with every stream closed. SIGPIPE must be
 * ignored. With a listener, new_stream() is called to accept from it. With -1 it is called when the
 * other end opens a stream. It gives a socket, or -1 to refuse.
 */
void tunnel_run(int channel, int listener, int (*new_stream)(int listener));

#endif
