/*
 * Preloaded above the real HIP and libibverbs, it makes them answer as other sound stacks do, in
 * the one way that QUIRK names. Defects are for gdrcheck-sim --fault.
 */
#include <dlfcn.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fixtures/memory/rocm/abi.h"

#undef ibv_reg_mr

#define DECLARE(name, ...) int name(__VA_ARGS__);
HIP_FUNCTIONS(DECLARE)
HIP_5_7_FUNCTIONS(DECLARE)
HIP_7_FUNCTIONS(DECLARE)
HSA_DMABUF_FUNCTIONS(DECLARE)

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

enum { MIB = 1 << 20 };
enum { RIGHTS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ };

static bool quirk(const char *name)
{
    const char *chosen = getenv("QUIRK");
    return chosen && !strcmp(chosen, name);
}

/* HIP_VERSION is MAJOR.MINOR. */
int hipRuntimeGetVersion(int *version)
{
    int code = REAL(hipRuntimeGetVersion)(version);
    char *minor = getenv("HIP_VERSION");
    if (quirk("version") && minor) {
        long major = strtol(minor, &minor, 10);
        *version = (int)(major * 10000000 + strtol(minor + 1, NULL, 10) * 100000);
    }
    return code;
}

int hipMemGetInfo(size_t *available, size_t *total)
{
    int code = REAL(hipMemGetInfo)(available, total);
    if (quirk("full") || quirk("busy"))
        *available = quirk("full") ? 0 : 300 * MIB;
    return code;
}

/* Lets mapped handles be registered by address, for gdr.seam. */
int hipMemMap(void *address, size_t size, size_t offset, void *handle, unsigned long long flags)
{
    int code = REAL(hipMemMap)(address, size, offset, handle, flags), fd;
    if (!code && quirk("pinnable-vmm") &&
        !REAL(hipMemExportToShareableHandle)(&fd, handle, HIP_VMM_AS_DESCRIPTOR, 0)) {
        code =
            mmap(address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) != address;
        close(fd);
    }
    /* As ROCm 6.3 does, which leaves a NIC with other pages than the GPU's. */
    if (!code && quirk("vmm-host-pages"))
        code = mmap(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                    -1, 0) != address;
    return code;
}

FILE *fopen(const char *path, const char *mode)
{
    return REAL(fopen)(quirk("no-accounts") && strstr(path, "/fdinfo/") ? "/dev/null" : path, mode);
}

/* To a NIC, the range that was last exported by HIP's own call seems to start its dma-buf. */
static int range_fd = -1;
static uint64_t range_offset;

int hipMemGetHandleForAddressRange(void *fd, void *address, size_t size, int type,
                                   unsigned long long flags)
{
    if (!quirk("exact-ranges"))
        return REAL(hipMemGetHandleForAddressRange)(fd, address, size, type, flags);
    int code = REAL(hsa_amd_portable_export_dmabuf)(address, size, fd, &range_offset);
    range_fd = code ? -1 : *(int *)fd;
    return code;
}

struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova,
                                 int fd, int access)
{
    if (quirk("imports-nothing") && fd >= 0) {
        errno = EOPNOTSUPP;
        return NULL;
    }
    if (quirk("small-window") && length >= 16 * MIB) {
        errno = ENOMEM;
        return NULL;
    }
    if (fd == range_fd) {
        offset += range_offset;
        range_fd = -1;
    }
    return REAL(ibv_reg_dmabuf_mr)(pd, offset, length, iova, fd, access);
}

/* The caller keeps its structure, so the new region and the old one change places. */
int ibv_rereg_mr(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *address, size_t length,
                 int access)
{
    if (!quirk("capable-nic"))
        return REAL(ibv_rereg_mr)(mr, flags, pd, address, length, access);
    struct ibv_mr *other = REAL(ibv_reg_mr)(mr->pd, address, length, RIGHTS), old = *mr;
    if (!other)
        return IBV_REREG_MR_ERR_INPUT;
    *mr = *other;
    *other = old;
    return REAL(ibv_dereg_mr)(other);
}

/* On-demand paging for one region, which is pinned only when a request first names it. */
static struct ibv_mr on_demand, *paged_in;
static struct ibv_context_ops provider;
static __typeof__(((struct verbs_context *)NULL)->query_device_ex) provider_query;

static int page_in_and_post(struct ibv_qp *qp, struct ibv_send_wr *request,
                            struct ibv_send_wr **refused)
{
    if (on_demand.pd && request->wr.rdma.rkey == on_demand.rkey) {
        if (!paged_in)
            paged_in = REAL(ibv_reg_mr)(on_demand.pd, on_demand.addr, on_demand.length, RIGHTS);
        request->wr.rdma.rkey = paged_in->rkey;
    }
    return provider.post_send(qp, request, refused);
}

static int offer_paging(struct ibv_context *context, const struct ibv_query_device_ex_input *input,
                        struct ibv_device_attr_ex *attributes, size_t size)
{
    int error = provider_query(context, input, attributes, size);
    if (size == sizeof *attributes) {
        attributes->odp_caps.general_caps |= IBV_ODP_SUPPORT;
        attributes->odp_caps.per_transport_caps.rc_odp_caps |= IBV_ODP_SUPPORT_WRITE;
    }
    return error;
}

/* A write that is posted behind another request waits until a completion is looked for. */
static struct {
    struct ibv_qp *qp;
    struct ibv_send_wr request;
    struct ibv_sge piece;
} held;

static int post_all_but_flag(struct ibv_qp *qp, struct ibv_send_wr *request,
                             struct ibv_send_wr **refused)
{
    struct ibv_send_wr first = *request;
    if (first.next && first.next->opcode == IBV_WR_RDMA_WRITE) {
        held.qp = qp;
        held.request = *first.next;
        held.piece = *first.next->sg_list;
        held.request.sg_list = &held.piece;
        first.next = NULL;
    }
    int error = provider.post_send(qp, &first, refused);
    *refused = request;
    return error;
}

static int post_flag_and_poll(struct ibv_cq *cq, int room, struct ibv_wc *completions)
{
    if (held.qp)
        provider.post_send(held.qp, &held.request, &(struct ibv_send_wr *){0});
    held.qp = NULL;
    return provider.poll_cq(cq, room, completions);
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
    struct ibv_context *context = REAL(ibv_open_device)(device);
    if (context && quirk("capable-nic")) {
        provider = context->ops;
        provider_query = verbs_get_ctx(context)->query_device_ex;
        context->ops.post_send = page_in_and_post;
        verbs_get_ctx(context)->query_device_ex = offer_paging;
    }
    if (context && quirk("late-flags")) {
        provider = context->ops;
        context->ops.post_send = post_all_but_flag;
        context->ops.poll_cq = post_flag_and_poll;
    }
    return context;
}

int ibv_dereg_mr(struct ibv_mr *mr)
{
    if (mr != &on_demand)
        return REAL(ibv_dereg_mr)(mr);
    struct ibv_mr *pinned = paged_in;
    on_demand.pd = NULL;
    paged_in = NULL;
    return pinned ? REAL(ibv_dereg_mr)(pinned) : 0;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access)
{
    if (quirk("capable-nic") && access & IBV_ACCESS_ON_DEMAND) {
        on_demand = (struct ibv_mr){pd->context, pd, address, length, .rkey = UINT32_MAX};
        return &on_demand;
    }
    struct ibv_mr *region = REAL(ibv_reg_mr)(pd, address, length, access);
    if (!region && errno == ENOMEM && quirk("efault-for-memlock"))
        errno = EFAULT;
    return region;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *device_attr)
{
    int error = REAL(ibv_query_device)(context, device_attr);
    if (quirk("modest-nic")) {
        device_attr->atomic_cap = IBV_ATOMIC_NONE;
        device_attr->max_mr = device_attr->max_qp = 64;
    }
    return error;
}
