/* The two routes by which a NIC reaches GPU memory: by address (peer memory) and by dma-buf. */
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdlib.h>
#include <string.h>

#include "tools/sim/model/buffer.h"
#include "tools/sim/model/driver.h"
#include "tools/sim/preload/preload.h"

/* The header wraps these in macros of the same names. */
#undef ibv_reg_mr
#undef ibv_reg_mr_iova

#define REAL_VERB(name) ((__typeof__(name) *)find_verb(#name))

/* libibverbs keeps a few private fields after the public ones of a region. */
enum { PRIVATE_REGION_BYTES = 256 };

/* The library is loaded late, and perhaps with RTLD_LOCAL, where RTLD_NEXT cannot see it. */
static void *find_verb(const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    void *library = function ? NULL : dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (library) {
        function = dlsym(library, name);
        dlclose(library);
    }
    if (!function)
        errno = EOPNOTSUPP;
    return function;
}

/*
 * Simulated VRAM is ordinary memory, which any kernel could pin. Real VRAM can be pinned only by
 * a peer-memory client, and only if the BAR shows it.
 */
static bool can_pin(const void *address, size_t length)
{
    const struct settings *settings = driver_settings();
    if (settings->peer_memory && settings->large_bar)
        return true;
    driver_lock();
    bool vram = overlaps_vram((uintptr_t)address, length);
    driver_unlock();
    if (vram)
        errno = EFAULT;
    return !vram;
}

EXPORT struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
    __typeof__(ibv_reg_mr) *real = REAL_VERB(ibv_reg_mr);
    return real && can_pin(addr, length) ? real(pd, addr, length, access) : NULL;
}

EXPORT struct ibv_mr *ibv_reg_mr_iova(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
                                      int access)
{
    __typeof__(ibv_reg_mr_iova) *real = REAL_VERB(ibv_reg_mr_iova);
    return real && can_pin(addr, length) ? real(pd, addr, length, iova, access) : NULL;
}

EXPORT struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
                                       unsigned access)
{
    __typeof__(ibv_reg_mr_iova2) *real = REAL_VERB(ibv_reg_mr_iova2);
    return real && can_pin(addr, length) ? real(pd, addr, length, iova, access) : NULL;
}

/* What libibverbs offers its providers. Newer releases take the last argument; older ignore it. */
int ibv_cmd_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova, int fd,
                          int access, struct ibv_mr *region, void *driver_attributes);

/*
 * The Soft-RoCE provider has no dma-buf entry, so libibverbs refuses without asking the kernel.
 * Where the kernel has the importer, the request is sent on unchecked, as a provider would.
 */
EXPORT struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
                                        uint64_t iova, int fd, int access)
{
    if (!guest_kernels[driver_settings()->guest].imports_dmabuf) {
        __typeof__(ibv_reg_dmabuf_mr) *real = REAL_VERB(ibv_reg_dmabuf_mr);
        return real ? real(pd, offset, length, iova, fd, access) : NULL;
    }

    __typeof__(ibv_cmd_reg_dmabuf_mr) *ask_kernel = REAL_VERB(ibv_cmd_reg_dmabuf_mr);
    struct ibv_mr *region = ask_kernel ? calloc(1, sizeof *region + PRIVATE_REGION_BYTES) : NULL;
    if (!region)
        return NULL;
    int error = ask_kernel(pd, offset, length, iova, fd, access, region, NULL);
    if (error) {
        free(region);
        errno = error;
        return NULL;
    }
    driver_lock();
    buffer_imported_by_nic(iova);
    driver_unlock();
    region->context = pd->context;
    region->pd = pd;
    region->addr = (void *)offset;
    region->length = length;
    return region;
}

/* RCCL looks its verbs up in the library's own handle, which would pass these wrappers by. */
EXPORT void *dlvsym(void *library, const char *name, const char *version)
{
    bool wrapped = library != RTLD_NEXT && !strncmp(name, "ibv_reg_", strlen("ibv_reg_"));
    void *function = REAL(dlvsym)(library, name, version);
    void *wrapper = function && wrapped ? dlsym(RTLD_DEFAULT, name) : NULL;
    return wrapper ? wrapper : function;
}
