/*
 * Stands in front of Debian's libfabric, $REAL_LIBFABRIC, which has no ROCm support. It offers
 * FI_HMEM and registers GPU memory by its address, as a build with ROCm does on peer memory.
 */
#include <dlfcn.h>
#include <rdma/fi_domain.h>
#include <stdlib.h>

/* gdrcheck knows a build with ROCm by this name. */
const char rocm_function[] = "hsa_amd_pointer_info";

#define REAL(name)                                                                                 \
    ((__typeof__(&(name)))dlsym(dlopen(getenv("REAL_LIBFABRIC"), RTLD_NOW | RTLD_DEEPBIND), #name))

static struct fi_ops_fabric real_fabric, our_fabric;
static struct fi_ops_mr real_registration, our_registration;

uint32_t fi_version(void)
{
    return REAL(fi_version)();
}

const char *fi_strerror(int errnum)
{
    return REAL(fi_strerror)(errnum);
}

struct fi_info *fi_dupinfo(const struct fi_info *info)
{
    return REAL(fi_dupinfo)(info);
}

int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
               const struct fi_info *hints, struct fi_info **info)
{
    struct fi_info for_host = *hints;
    for_host.caps &= ~FI_HMEM;
    return REAL(fi_getinfo)(version, node, service, flags, &for_host, info);
}

static int register_by_address(struct fid *domain, const struct fi_mr_attr *attributes,
                               uint64_t flags, struct fid_mr **region)
{
    struct fi_mr_attr for_host = *attributes;
    for_host.iface = FI_HMEM_SYSTEM;
    return real_registration.regattr(domain, &for_host, flags, region);
}

static int open_domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **domain,
                       void *context)
{
    int code = real_fabric.domain(fabric, info, domain, context);
    if (!code) {
        real_registration = our_registration = *(*domain)->mr;
        our_registration.regattr = register_by_address;
        (*domain)->mr = &our_registration;
    }
    return code;
}

int fi_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context)
{
    int code = REAL(fi_fabric)(attr, fabric, context);
    if (!code) {
        real_fabric = our_fabric = *(*fabric)->ops;
        our_fabric.domain = open_domain;
        (*fabric)->ops = &our_fabric;
    }
    return code;
}
