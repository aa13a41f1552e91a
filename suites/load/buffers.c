/* GPU buffers beyond 4 GiB, without a NIC. */
#include "suites/load/load.h"

CASE(load, large_buffer,
     .claim = "A buffer beyond 4 GiB takes copies and fills below, across and above that line.",
     .each = ALL("gpu", "memory:device,vmm"), .needs = ALL("gpu.fill"), HEAVY)
{
    enum { START = 4096, LENGTH = WINDOW - 2 * START };
    struct buffer *buffer = buffer_beyond_4_gib(HERE, this_device(HERE), this_kind(HERE));
    struct windows windows = windows_new(HERE, buffer);
    check_all_windows(HERE, &windows, "copies from the host");

    for (size_t i = 0; i < WINDOWS; i++) {
        size_t opposite = WINDOWS - 1 - i;
        if (opposite == i)
            continue;
        CHECK_OK(buffer_copy(HERE, windows.at[i], START, windows.at[opposite], 0, LENGTH));
        expect_copy(windows.at[i], START, windows.at[opposite], 0, LENGTH);
    }
    check_all_windows(HERE, &windows, "copies within the buffer");

    for (size_t i = 0; i < WINDOWS; i++) {
        unsigned char odd = (unsigned char)(2 * i + 1);
        CHECK_OK(buffer_fill(HERE, windows.at[i], START, odd, LENGTH));
        expect_fill(windows.at[i], START, odd, LENGTH);
    }
    check_all_windows(HERE, &windows, "fills");
    observe_number("size_mib", (intmax_t)(buffer->size / MIB));
}
