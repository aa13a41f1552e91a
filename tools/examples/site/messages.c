/* Our solver sends each tile behind a 24-byte header, so no tile is aligned. */
#include "gdrcheck.h"

enum { HEADER = 24, TILE = 96 * KIB };

CASE(site, tile_copied, .claim = "The runtime copies a tile to an odd place in the GPU.",
     .each = ALL("gpu"))
{
    CHECK_COPY(GPU_BUFFER(MIB), HEADER, HOST_BUFFER(TILE), 0, TILE);
}

CASE(site, tiles_arrive, .claim = "The NIC writes tiles into the GPU, and reads them back.",
     EACH_GDR_PATH)
{
    struct buffer *gpu = GPU_BUFFER(MIB), *host = HOST_BUFFER(TILE);

    for (size_t tile = 0; tile < 4; tile++) {
        size_t offset = tile * (HEADER + TILE) + HEADER;
        during("tile %zu", tile);
        CHECK_RDMA_WRITE(gpu, offset, host, 0, TILE);
        CHECK_RDMA_READ(host, 0, gpu, offset, TILE);
    }
}
