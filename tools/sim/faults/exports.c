/* Faults in exporting GPU memory. */
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/sim/faults/injector.h"

static atomic_bool exported;

bool has_exported(void)
{
    return exported;
}

static size_t size_of_block(const void *address)
{
    struct rocr_pointer_info info = {.size = sizeof info};
    REAL(hsa_amd_pointer_info)(address, &info, NULL, NULL, NULL);
    return info.bytes;
}

int hsa_amd_portable_export_dmabuf(const void *address, size_t size, int *fd, uint64_t *offset)
{
    if ((fault(EXPORT_NEEDS_BLOCK) && size_of_block(address) < 2 * MIB) ||
        (fault(EXPORT_SIZE_CAPPED) && size > LARGE))
        return ROCR_INVALID_ALLOCATION;
    if (fault(EXPORT_UNCHECKED))
        size = 1;
    int code = REAL(hsa_amd_portable_export_dmabuf)(address, size, fd, offset);
    if (code)
        return code;

    exported = true;
    if (fault(EXPORT_DROPS_OFFSET))
        *offset %= PAGE;
    if (fault(EXPORT_OFFSET_WRAPS))
        *offset %= LARGE;
    if (fault(EXPORT_OFFSET_32_BITS))
        *offset = (uint32_t)*offset;
    if (fault(EXPORT_ALIGNS_OFFSET))
        *offset -= *offset % PAGE;
    if (fault(EXPORT_NOT_DMABUF)) {
        close(*fd);
        *fd = memfd_create("not a dma-buf", MFD_CLOEXEC);
        return ftruncate(*fd, (off_t)(*offset + size)) ? ROCR_INVALID_ALLOCATION : 0;
    }
    return 0;
}

int hsa_amd_portable_close_dmabuf(int fd)
{
    static atomic_uint calls;
    if (fault(IMPORT_DIES_WITH_FD))
        forget_imports_of(fd);
    if (fault(EXPORT_LEAKS_FD) && ++calls % 100 == 0)
        return 0;
    return REAL(hsa_amd_portable_close_dmabuf)(fd);
}

/* Memory like that of the newest handle, which no program has mapped. */
static void *_Atomic decoy;

int hipMemCreate(void **handle, size_t size, const struct hip_vmm_properties *properties,
                 unsigned long long flags)
{
    void *twin;
    if (fault(EXPORT_WRONG_HANDLE) && !REAL(hipMemCreate)(&twin, size, properties, flags))
        decoy = twin;
    return REAL(hipMemCreate)(handle, size, properties, flags);
}

int hipMemExportToShareableHandle(void *fd, void *handle, int type, unsigned long long flags)
{
    return REAL(hipMemExportToShareableHandle)(fd, decoy ? decoy : handle, type, flags);
}

static void *_Atomic last_mapped;

int hipMemMap(void *address, size_t size, size_t offset, void *handle, unsigned long long flags)
{
    last_mapped = handle;
    return REAL(hipMemMap)(address, size, offset, handle, flags);
}

/* Gives the CPU, and so a NIC, the first handle's memory, and host pages for those after it. */
int hipMemSetAccess(void *address, size_t size, const struct hip_vmm_access *access, size_t count)
{
    static char *_Atomic last_end;
    int code = REAL(hipMemSetAccess)(address, size, access, count), fd = -1;
    if (code || !fault(SEAM_FIRST_HANDLE))
        return code;
    if (atomic_exchange(&last_end, (char *)address + size) != address)
        code = REAL(hipMemExportToShareableHandle)(&fd, last_mapped, HIP_VMM_AS_DESCRIPTOR, 0);
    int flags = MAP_FIXED | MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0);
    if (!code && mmap(address, size, PROT_READ | PROT_WRITE, flags, fd, 0) != address)
        code = HIP_OUT_OF_MEMORY;
    if (fd >= 0)
        close(fd);
    return code;
}

int hipMemRelease(void *handle)
{
    return fault(HANDLE_LEAKS) ? 0 : REAL(hipMemRelease)(handle);
}

static void *_Atomic last_range;

bool was_last_range_exported(const void *address)
{
    return address == last_range;
}

int hipMemGetHandleForAddressRange(void *fd, void *address, size_t size, int type,
                                   unsigned long long flags)
{
    last_range = address;
    if (!fault(RANGE_EXPORT_SHORT))
        return REAL(hipMemGetHandleForAddressRange)(fd, address, size, type, flags);
    /* A small block of VRAM would export the 2 MiB that it was cut from. */
    struct hip_vmm_properties properties = {.type = HIP_VMM_PINNED,
                                            .handle_type = HIP_VMM_AS_DESCRIPTOR,
                                            .location = {HIP_VMM_ON_DEVICE, gpu_holding(address)}};
    void *page;
    int code = REAL(hipMemCreate)(&page, PAGE, &properties, 0);
    return code ? code : REAL(hipMemExportToShareableHandle)(fd, page, HIP_VMM_AS_DESCRIPTOR, 0);
}
