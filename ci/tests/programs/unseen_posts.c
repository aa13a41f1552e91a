/*
 * Preloaded, it hides a library's work requests from gdrcheck, as rc_mlx5 does by writing them to
 * the NIC itself: each queue pair gets its provider's own post_send back.
 */
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <stdlib.h>

static __typeof__(((struct ibv_context *)0)->ops.post_send) providers;

/* UCX loads libibverbs out of RTLD_NEXT's sight. */
#define NEXT(name) ((__typeof__(name) *)dlsym(dlopen("libibverbs.so.1", RTLD_LAZY), #name))

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
    struct ibv_context *context = NEXT(ibv_open_device)(device);
    if (context)
        providers = context->ops.post_send;
    return context;
}

/* gdrcheck hooks a context at each registration, so the queue pair gets a copy of its own. */
int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attributes, int mask)
{
    int error = NEXT(ibv_modify_qp)(qp, attributes, mask);
    struct verbs_context *unhooked =
        !error && qp->state == IBV_QPS_RTS ? malloc(sizeof *unhooked) : NULL;
    if (unhooked) {
        *unhooked = *verbs_get_ctx(qp->context);
        unhooked->context.ops.post_send = providers;
        qp->context = &unhooked->context;
    }
    return error;
}
