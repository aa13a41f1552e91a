/* What the cases of the load suite share: how much they take, and where they look. */
#ifndef SUITES_LOAD_LOAD_H
#define SUITES_LOAD_LOAD_H

#include "fixtures/gdr/route.h"
#include "fixtures/memory/bytes.h"

#define GIB (1024 * MIB)
#define BEYOND_4_GIB (4 * GIB + 64 * MIB)

/* In CASE(). Pinning many GiB takes minutes behind some IOMMUs. */
#define HEAVY .timeout_s = 600

/* What a case may register of the path's GPU, or of the host if it has none. A BAR limits it too.
 */
size_t registrable_bytes(struct site at, struct path path);
/* Skips unless the GPU can spare a buffer beyond 4 GiB. */
struct buffer *buffer_beyond_4_gib(struct site at, const struct device *gpu, enum memory_kind kind);

/*
 * Parts of such a buffer: across 2 GiB and 4 GiB, above 4 GiB, and wherever those would fall if
 * their offsets were cut to 32 bits.
 */
enum { WINDOW = 128 * KIB, WINDOWS = 7 };
extern const size_t window_offsets[WINDOWS];
struct windows {
    struct buffer *at[WINDOWS];
};
/* Primes them all before any is read, so that two which are really one are seen. */
struct windows windows_new(struct site at, const struct buffer *buffer);
void check_all_windows(struct site at, const struct windows *windows, const char *after);

/* Ends the case over a NIC that refused more when it held that much, for that likely cause. */
_Noreturn void stop_below_limit(struct site at, const struct nic *nic, struct answer refusal,
                                const char *held, const char *cause);

#endif
