#include "tools/sim/model/memory.h"

#include <errno.h>
#include <string.h>

#include "tools/sim/model/driver.h"
#include "tools/sim/model/event.h"
#include "tools/sim/model/page_table.h"

enum { WRAP_BYTES = 64 << 20, FLIPPING_BYTES = 256 << 10 };

static struct page_table page_tables[MAX_GPUS];
static struct svm svm;
static unsigned flips; /* each in a new place, or the way back would undo the way in */

int gpu_map(int gpu, const struct buffer *buffer, uint64_t address, uint64_t offset, uint64_t size)
{
    if (offset > buffer->backing.size || size > buffer->backing.size - offset)
        return -EINVAL;
    struct mapping wanted = {.buffer = buffer, .address = address, .size = size, .offset = offset};
    return page_table_map(&page_tables[gpu], wanted);
}

void gpu_unmap(int gpu, const struct buffer *buffer, uint64_t address)
{
    page_table_unmap(&page_tables[gpu], buffer, address);
}

int release_buffer(uint64_t handle)
{
    struct buffer *buffer = buffer_with_handle(handle);
    if (!buffer)
        return -EINVAL;
    trace(TRACE_WORK, "free buffer %u", buffer->handle);
    for (int gpu = 0; gpu < MAX_GPUS; gpu++)
        page_table_unmap_all(&page_tables[gpu], buffer);
    if (!driver_has(VRAM_LEAKS) || !(buffer->backing.flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM))
        buffer_destroy(buffer);
    return 0;
}

struct svm *process_svm(void)
{
    return &svm;
}

struct span gpu_span(int gpu, uint64_t address)
{
    const struct mapping *mapping = page_table_find(&page_tables[gpu], address);
    if (mapping && mapping->buffer->bytes) {
        uint64_t before = address - mapping->address, after = mapping->size - before;
        if (driver_has(BLOCK_WRAPS) || driver_has(BLOCK_WRAPS_AT_4_GIB)) {
            uint64_t wrap = driver_has(BLOCK_WRAPS) ? WRAP_BYTES : UINT64_C(1) << 32;
            before %= wrap;
            after = smaller(after, wrap - before);
        }
        return (struct span){mapping->buffer->bytes + mapping->offset + before, before, after};
    }
    const struct svm_range *range = svm_accessible(&svm, gpu, address);
    if (range)
        return (struct span){(char *)address, address - range->start, range->end - address};
    event_raise_memory_fault(gpu, address);
    return (struct span){0};
}

void *gpu_bytes(int gpu, uint64_t address, uint64_t size)
{
    struct span span = gpu_span(gpu, address);
    if (span.bytes && span.after < size) {
        event_raise_memory_fault(gpu, address + span.after);
        return NULL;
    }
    return span.bytes;
}

bool gpu_copy(int gpu, uint64_t to, uint64_t from, uint64_t size)
{
    for (uint64_t done = 0; done < size;) {
        struct span source = gpu_span(gpu, from + done);
        if (!source.bytes)
            return false;
        struct span target = gpu_span(gpu, to + done);
        if (!target.bytes)
            return false;
        uint64_t piece = smaller(size - done, smaller(source.after, target.after));
        memmove(target.bytes, source.bytes, piece);
        if (driver_has(COPY_FLIPS_BIT) && piece >= FLIPPING_BYTES)
            target.bytes[flips++ % FLIPPING_BYTES] ^= 1;
        done += piece;
    }
    return true;
}

bool gpu_fill(int gpu, uint64_t to, uint64_t size, const void *pattern, uint64_t pattern_size)
{
    if (!pattern || !pattern_size)
        return size == 0;
    for (uint64_t done = 0; done < size;) {
        struct span target = gpu_span(gpu, to + done);
        if (!target.bytes)
            return false;
        uint64_t piece = smaller(size - done, target.after);
        uint64_t filled = smaller(piece, pattern_size);
        for (uint64_t i = 0; i < filled; i++)
            target.bytes[i] = ((const char *)pattern)[(done + i) % pattern_size];
        for (; filled < piece; filled *= 2)
            memcpy(target.bytes + filled, target.bytes, smaller(filled, piece - filled));
        done += piece;
    }
    return true;
}

static uint64_t row_start(struct surface surface, uint64_t row, uint64_t slice)
{
    return surface.start + row * surface.row_pitch + slice * surface.slice_pitch;
}

bool gpu_copy_box(int gpu, struct surface to, struct surface from, uint64_t row_size, uint64_t rows,
                  uint64_t slices)
{
    for (uint64_t slice = 0; slice < slices; slice++)
        for (uint64_t row = 0; row < rows; row++)
            if (!gpu_copy(gpu, row_start(to, row, slice), row_start(from, row, slice), row_size))
                return false;
    return true;
}
