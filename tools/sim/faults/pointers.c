/* Faults in what is said of an address, and in sharing one between processes. */
#include "tools/sim/faults/injector.h"

static bool is_known(const void *address)
{
    return !REAL(hipMemGetAddressRange)(&(void *){0}, &(size_t){0}, (void *)address);
}

int hipPointerGetAttributes(struct hip_pointer_attributes *attributes, const void *address)
{
    static const char nothing_of_hip;
    if (fault(POINTER_ONE_THREAD) && !in_main_thread())
        address = &nothing_of_hip;
    if (fault(POINTER_PAST_END) && address && !is_known(address))
        address = (const char *)address - 1;
    if (fault(POINTER_FOREIGN_IS_HOST) && address && !is_known(address)) {
        *attributes = (struct hip_pointer_attributes){.type = hip_host_type()};
        return 0;
    }

    int code = REAL(hipPointerGetAttributes)(attributes, address);
    if (!code && fault(POINTER_ON_FIRST_GPU))
        attributes->device = 0;
    if (!code && fault(POINTER_ON_CURRENT_GPU))
        REAL(hipGetDevice)(&attributes->device);
    return code;
}

int hipMemGetAddressRange(void **base, size_t *size, void *address)
{
    int code = REAL(hipMemGetAddressRange)(base, size, address);
    if (!code && base && fault(RANGE_FROM_POINTER))
        *base = address;
    if (!code || !base || !fault(RANGE_UNBOUNDED))
        return code;
    *base = (void *)PAGE;
    *size = SIZE_MAX;
    return 0;
}

int hipPointerGetAttribute(void *value, int attribute, void *address)
{
    int code = REAL(hipPointerGetAttribute)(value, attribute, address);
    if (!code && fault(BUFFER_ID_REUSED) && attribute == HIP_BUFFER_ID)
        *(uint32_t *)value = 1;
    return code;
}

int hsa_amd_pointer_info(const void *address, struct rocr_pointer_info *info,
                         void *(*allocate)(size_t), uint32_t *count, struct rocr_handle **agents)
{
    int code = REAL(hsa_amd_pointer_info)(address, info, allocate, count, agents);
    if (!code && fault(INTERIOR_UNKNOWN) && (uintptr_t)address % PAGE)
        info->type = 0;
    return code;
}

int hipIpcGetMemHandle(struct hip_ipc_handle *handle, void *address)
{
    return fault(IPC_REFUSED) ? HIP_INVALID_VALUE : REAL(hipIpcGetMemHandle)(handle, address);
}

int hipIpcOpenMemHandle(void **address, struct hip_ipc_handle handle, unsigned flags)
{
    int code = REAL(hipIpcOpenMemHandle)(address, handle, flags);
    if (code || !fault(IPC_COPIES))
        return code;
    void *shared = *address;
    size_t size = 0;
    REAL(hipMemGetAddressRange)(&(void *){0}, &size, shared);
    code = REAL(hipMalloc)(address, size);
    if (!code)
        code = REAL(hipMemcpy)(*address, shared, size, HIP_COPY_DEVICE_TO_DEVICE);
    REAL(hipDeviceSynchronize)();
    REAL(hipIpcCloseMemHandle)(shared);
    return code;
}

int hipIpcCloseMemHandle(void *address)
{
    return fault(IPC_COPIES) ? REAL(hipFree)(address) : REAL(hipIpcCloseMemHandle)(address);
}
