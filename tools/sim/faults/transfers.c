/* Faults in work requests and completions. Those calls are inline, so the provider's are wrapped.
 */
#include <stdatomic.h>

#include "tools/sim/faults/regions.h"

/* Every NIC of the guest has the same provider. */
static struct ibv_context_ops provider;
static int (*provider_query)(struct ibv_context *context,
                             const struct ibv_query_device_ex_input *input,
                             struct ibv_device_attr_ex *attributes, size_t size);

enum { FITS_IN_COMPLETION = 64, RARE = 300, FEW_QUEUE_PAIRS = 50 };

static bool moves_nothing(const struct ibv_send_wr *request, int local_gpu, int remote_gpu)
{
    if (fault(WRITE_LOST))
        return request->opcode == IBV_WR_RDMA_WRITE;
    if (fault(GPU_READ_LOST))
        return request->opcode == IBV_WR_RDMA_READ && remote_gpu != NO_GPU;
    return fault(GPU_TO_GPU_LOST) && local_gpu != NO_GPU && remote_gpu != NO_GPU &&
           local_gpu != remote_gpu;
}

static void spoil_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_sge *piece)
{
    if (request->opcode == IBV_WR_SEND && fault(SEND_SHORT) && piece->length)
        piece->length--;
    if (request->opcode == IBV_WR_RDMA_WRITE && fault(LONG_WRITE_SHORT) && piece->length >= MIB)
        piece->length--;
    if (request->opcode != IBV_WR_RDMA_WRITE && request->opcode != IBV_WR_RDMA_READ)
        return;
    struct region remote = region_with_key(qp->context, request->wr.rdma.rkey);
    if (remote.mr && fault(KEY_UNCHECKED))
        request->wr.rdma.rkey = remote.mr->rkey;
    if (remote.broken ||
        (fault(GPU_READ_REFUSED) && request->opcode == IBV_WR_RDMA_READ && remote.gpu != NO_GPU))
        request->wr.rdma.rkey ^= UINT8_MAX;
    if (remote.mr && fault(remote.gpu == NO_GPU ? HOST_MR_WRAPS : GPU_MR_WRAPS))
        request->wr.rdma.remote_addr =
            remote.asked.iova + (uint32_t)(request->wr.rdma.remote_addr - remote.asked.iova);
    static atomic_uint writes;
    if (fault(RARE_WRITE_SHORT) && request->opcode == IBV_WR_RDMA_WRITE && remote.gpu != NO_GPU &&
        ++writes == RARE)
        piece->length--;
    if (moves_nothing(request, region_with_key(qp->context, piece->lkey).gpu, remote.gpu))
        request->num_sge = 0;
}

/* A write that waits until its sender next looks for a completion. */
static struct {
    struct ibv_qp *qp;
    struct ibv_send_wr request;
    struct ibv_sge piece;
} overtaken;

static bool is_on_gpu(const struct ibv_qp *qp, uint32_t key)
{
    return region_with_key(qp->context, key).gpu != NO_GPU;
}

static bool hold_back(struct ibv_qp *qp, const struct ibv_send_wr *request)
{
    if (!fault(SIGNAL_OVERTAKES) || !request->next || request->opcode != IBV_WR_RDMA_WRITE ||
        request->num_sge != 1 || !is_on_gpu(qp, request->wr.rdma.rkey))
        return false;
    overtaken.qp = qp;
    overtaken.piece = *request->sg_list;
    overtaken.request = *request;
    overtaken.request.sg_list = &overtaken.piece;
    overtaken.request.next = NULL;
    return true;
}

/* False if it is never sent. */
static bool spoil_atomic(const struct ibv_qp *qp, struct ibv_send_wr *request)
{
    bool adds = request->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
    if ((!adds && request->opcode != IBV_WR_ATOMIC_CMP_AND_SWP) ||
        !is_on_gpu(qp, request->wr.atomic.rkey))
        return true;
    if (adds && fault(GPU_ADD_32_BITS))
        request->wr.atomic.compare_add &= UINT32_MAX;
    return !fault(GPU_ATOMIC_HANGS);
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **refused)
{
    for (; request; request = request->next) {
        struct ibv_send_wr spoilt = *request;
        struct ibv_sge piece;
        spoilt.next = NULL;
        if (hold_back(qp, request) || !spoil_atomic(qp, &spoilt))
            continue;
        if (request->num_sge == 1) {
            piece = *request->sg_list;
            spoilt.sg_list = &piece;
            spoil_send(qp, &spoilt, &piece);
        }
        int error = provider.post_send(qp, &spoilt, refused);
        if (error) {
            *refused = request;
            return error;
        }
    }
    return 0;
}

/* As with scatter-to-CQE, the bytes go to the host, and here nobody passes them on. */
static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **refused)
{
    static char bounce[FITS_IN_COMPLETION];
    if (!fault(GPU_SMALL_RECEIVE_LOST) || request->next || request->num_sge != 1 ||
        request->sg_list->length > sizeof bounce ||
        region_with_key(qp->context, request->sg_list->lkey).gpu == NO_GPU)
        return provider.post_recv(qp, request, refused);

    struct ibv_mr *mr = REAL(ibv_reg_mr_iova2)(qp->pd, bounce, sizeof bounce, (uintptr_t)bounce,
                                               IBV_ACCESS_LOCAL_WRITE);
    *refused = request;
    if (!mr)
        return errno;
    region_remember((struct region){.mr = mr, .asked.pd = qp->pd, .gpu = NO_GPU, .released = true});
    struct ibv_sge piece = {(uintptr_t)bounce, request->sg_list->length, mr->lkey};
    struct ibv_recv_wr diverted = {.wr_id = request->wr_id, .sg_list = &piece, .num_sge = 1};
    return provider.post_recv(qp, &diverted, &(struct ibv_recv_wr *){0});
}

static int poll_cq(struct ibv_cq *cq, int room, struct ibv_wc *completions)
{
    if (overtaken.qp && overtaken.qp->send_cq == cq) {
        provider.post_send(overtaken.qp, &overtaken.request, &(struct ibv_send_wr *){0});
        overtaken.qp = NULL;
    }
    int count = provider.poll_cq(cq, room, completions);
    return fault(COMPLETION_LOST) ? 0 : count;
}

static int claim_paging(struct ibv_context *context, const struct ibv_query_device_ex_input *input,
                        struct ibv_device_attr_ex *attributes, size_t size)
{
    int error = provider_query(context, input, attributes, size);
    if (!error && size >= offsetof(struct ibv_device_attr_ex, completion_timestamp_mask)) {
        attributes->odp_caps.general_caps |= IBV_ODP_SUPPORT;
        attributes->odp_caps.per_transport_caps.rc_odp_caps |= IBV_ODP_SUPPORT_WRITE;
    }
    return error;
}

EXPORT struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
    static atomic_uint made;
    if (fault(QPS_FEW) && ++made > FEW_QUEUE_PAIRS) {
        errno = ENOMEM;
        return NULL;
    }
    return REAL(ibv_create_qp)(pd, qp_init_attr);
}

EXPORT struct ibv_context *ibv_open_device(struct ibv_device *device)
{
    struct ibv_context *context = REAL(ibv_open_device)(device);
    if (!context)
        return NULL;
    provider = context->ops;
    context->ops.post_send = post_send;
    context->ops.post_recv = post_recv;
    context->ops.poll_cq = poll_cq;

    struct verbs_context *extended = verbs_get_ctx_op(context, query_device_ex);
    if (extended && fault(ON_DEMAND_PINS)) {
        provider_query = extended->query_device_ex;
        extended->query_device_ex = claim_paging;
    }
    return context;
}
