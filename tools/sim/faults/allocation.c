/* Faults in allocating and freeing device memory. */
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>

#include "tools/sim/faults/injector.h"

enum { ALIGNMENT = 256, MISALIGNMENT = 16, SMALL = 64 };

/* For BLOCK_GIVEN_TWICE: a live block with room, and the piece that was cut from it. */
static char *_Atomic roomy_block, *_Atomic cut_piece;

static size_t size_to_allocate(size_t size)
{
    if (fault(ZERO_SIZE_ALLOCATES) && !size)
        return 1;
    if (fault(BLOCK_MISALIGNED) && size)
        return size + MISALIGNMENT;
    if (fault(BLOCK_SHORT) && size > PAGE)
        return size - size % PAGE;
    return fault(BLOCK_PADDED) && size >= LARGE ? size + 2 * MIB : size;
}

static int allocate_on_first_gpu(void **address, size_t size)
{
    int current = 0;
    REAL(hipGetDevice)(&current);
    REAL(hipSetDevice)(0);
    int code = REAL(hipMalloc)(address, size);
    REAL(hipSetDevice)(current);
    return code;
}

static void after_allocation(void **address, size_t size)
{
    if (fault(BLOCK_MISALIGNED) && size)
        *address = (char *)*address + MISALIGNMENT;
    if (fault(BLOCK_GIVEN_TWICE) && size >= PAGE && !roomy_block)
        roomy_block = *address;
    if (fault(BLOCK_LEAKS_FD))
        (void)open("/dev/null", O_RDONLY | O_CLOEXEC);
}

int hipMalloc(void **address, size_t size)
{
    static atomic_bool has_failed;
    if (fault(OOM_STICKS) && has_failed)
        return HIP_OUT_OF_MEMORY;
    if (roomy_block && !cut_piece && size && size <= SMALL) {
        *address = roomy_block + ALIGNMENT;
        cut_piece = *address;
        return 0;
    }

    int code = fault(ALLOCATES_ON_FIRST_GPU) ? allocate_on_first_gpu(address, size)
                                             : REAL(hipMalloc)(address, size_to_allocate(size));
    if (!code)
        after_allocation(address, size);
    if (code != HIP_OUT_OF_MEMORY)
        return code;
    has_failed = true;
    if (fault(OOM_KEEPS_BLOCK))
        REAL(hipMalloc)(&(void *){0}, MIB);
    return fault(OOM_MISNAMED) ? HIP_INVALID_VALUE : code;
}

int hipExtMallocWithFlags(void **address, size_t size, unsigned flags)
{
    return REAL(hipExtMallocWithFlags)(address, size, fault(GRAIN_IGNORED) ? 0 : flags);
}

int hipMallocPitch(void **address, size_t *pitch, size_t width, size_t rows)
{
    int code = REAL(hipMallocPitch)(address, pitch, width, rows);
    if (!code && fault(PITCH_SHORT) && width > ALIGNMENT)
        *pitch = width - width % ALIGNMENT;
    if (!code && fault(PITCH_OVERSTATED))
        *pitch *= 2;
    return code;
}

static bool free_is_lost(void *address)
{
    static atomic_uint frees;
    void *base;
    size_t size;
    if (fault(RANGE_EXPORT_LEAKS))
        return was_last_range_exported(address);
    if (fault(FREE_LOST))
        return !REAL(hipMemGetAddressRange)(&base, &size, address) && size < MIB;
    return fault(FREE_RACES) && !in_main_thread() && ++frees % 16 == 0;
}

static void *block_to_free(char *address)
{
    static void *_Atomic postponed;
    if (fault(FREE_LATE))
        return atomic_exchange(&postponed, address);
    if (fault(BLOCK_MISALIGNED) && (uintptr_t)address % ALIGNMENT == MISALIGNMENT)
        return address - MISALIGNMENT;
    if (address == roomy_block)
        roomy_block = NULL;
    if (address != cut_piece)
        return address;
    cut_piece = NULL;
    return NULL;
}

int hipFree(void *address)
{
    if (fault(EXPORT_THEN_CRASH) && has_exported())
        raise(SIGSEGV);
    if (fault(FREE_SWITCHES_GPU) && gpu_holding(address) != NO_GPU)
        REAL(hipSetDevice)(gpu_holding(address));
    if (fault(FREE_NULL_ALLOCATES) && !address)
        REAL(hipMalloc)(&address, MIB);
    return address && free_is_lost(address) ? 0 : REAL(hipFree)(block_to_free(address));
}
