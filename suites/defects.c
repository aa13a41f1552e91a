/*
 * The defects of runtimes and libraries that the cases are known to find. No change to a node mends
 * them, so they fail none. Keep each message narrow: whatever it matches is excused.
 */
#include "framework/defects.h"

/*
 * What follows when UCX takes device memory for the host's: the NIC refuses its address, the CPU
 * faults on it, or UCX copies it. Wrong bytes and hangs do not follow.
 */
#define TAKEN_FOR_HOST_MEMORY                                                                      \
    "HSA does not know this device memory, so UCX will take it|"                                   \
    "(ucp_[a-z_]+: expected Success.* refused to register the buffer by peermem|"                  \
    "killed by SIG(SEGV|BUS); last step: ucp_|UCX stages through the host)"                        \
    ".*; HSA does not know this device memory"

static const struct known_defect defects[] = {
    {.name = "range-export-offset",
     .component = "hip",
     .since = "7.0",
     .results = ALL("dmabuf.range_handle[rocm*", "dmabuf.range_shared_block[rocm*",
                    "gdr.range_interior[rocm*", "gdr.range_shared_block[rocm*"),
     .message = "the dma-buf starts before the range|"
                "after the RDMA READ .* wrong bytes .* in a dma-buf of 2097152\\)",
     .what = "hipMemGetHandleForAddressRange exports the whole block around a range and gives no "
             "offset, so a NIC reads and writes other bytes, even another allocation's.",
     .workaround = "Export with hsa_amd_portable_export_dmabuf, and register at the offset that it "
                   "gives.",
     .reference = "https://github.com/ROCm/mori/pull/509"},
    {.name = "range-export-one-handle",
     .component = "hip",
     .since = "7.0",
     .results = ALL("dmabuf.range_two_handles[rocm*", "gdr.range_seam[rocm*"),
     .message = "which is one handle|ibv_reg_dmabuf_mr.* got EINVAL .* in a dma-buf of 2097152\\)",
     .what = "hipMemGetHandleForAddressRange accepts a range over several VMM handles, and exports "
             "only the first.",
     .workaround = "Export and register each handle on its own."},
    {.name = "range-export-leak",
     .component = "hip",
     .since = "7.0",
     .results = ALL("dmabuf.range_returned[rocm*,vmm]"),
     .message = "did not get back the 16 MiB of vmm memory",
     .what = "hipMemGetHandleForAddressRange keeps the VMM handle that it exports, so its memory "
             "is never freed.",
     .workaround = "Export the handle with hipMemExportToShareableHandle.",
     .reference = "https://github.com/ROCm/rocm-systems/pull/10613"},
    {.name = "pool-gap-range",
     .component = "hip",
     .since = "7.0",
     .results = ALL("pointer.between[rocm*,pool]"),
     .message = "lie in 18446744073709551615 bytes at 0x100",
     .what =
         "Between the allocations of a pool, hipMemGetAddressRange succeeds with base 0x100 and "
         "size SIZE_MAX.",
     .workaround = "Take a size of SIZE_MAX for an unknown address, or set "
                   "DEBUG_HIP_MEM_POOL_VMHEAP=0."},
    {.name = "pool-unknown-to-hsa",
     .component = "hip",
     .since = "7.0",
     .results = ALL("pointer.hsa_agrees[rocm*,pool]", "library.ucx[rocm*,pool]"),
     .message = TAKEN_FOR_HOST_MEMORY,
     .what = "HSA does not count memory from hipMallocAsync as its own, so UCX takes it for host "
             "memory.",
     .workaround = "Set DEBUG_HIP_MEM_POOL_VMHEAP=0, or give UCX only memory from hipMalloc."},
    {.name = "vmm-unknown-to-hsa",
     .component = "hip",
     .since = "6.1",
     .results = ALL("pointer.hsa_agrees[rocm*,vmm]", "library.ucx[rocm*,vmm]"),
     .message = TAKEN_FOR_HOST_MEMORY,
     .what =
         "HSA does not count memory from hipMemMap as its own, so UCX takes it for host memory.",
     .workaround = "Give UCX only memory from hipMalloc."},
    {.name = "pool-reuse-unseen",
     .component = "hip",
     .since = "6.2",
     .results = ALL("hooks.address_reuse[rocm*,pool]"),
     .message = "no free event, and the buffer id is [0-9]+ again",
     .what = "hipMallocAsync gives an address out again with no free event and the same buffer id, "
             "so a registration cache cannot see that the allocation is new.",
     .workaround = "Keep memory from hipMallocAsync out of registration caches, or use hipMalloc."},
    {.name = "vmm-host-pages",
     .component = "hip",
     .since = "6.1",
     .mended = "6.4",
     .results =
         ALL("gdr.kinds[rocm*,peermem,vmm]", "gdr.seam[rocm*,peermem]", "library.ucx[rocm*,vmm]"),
     /* UCX can only register such memory by address, since HSA does not know it. */
     .message =
         "the NIC got the host pages|has wrong bytes .*; HSA does not know this device memory",
     .what = "The runtime keeps host pages at the address of VMM memory, and ibv_reg_mr gives the "
             "NIC those instead of the GPU's.",
     .workaround = "Register VMM memory only as a dma-buf."},
    {.name = "vmm-leak",
     .component = "hip",
     .since = "6.1",
     .mended = "6.3",
     .results = ALL("memory.returned[rocm*,vmm]", "dmabuf.descriptors[rocm*,vmm]"),
     .message = "did not get back the 16 MiB of vmm memory|count_descriptors.*: expected <=",
     .what = "Unmapping and releasing a VMM handle frees neither its memory nor its descriptor.",
     .workaround = "Keep VMM handles and use them again, or upgrade to ROCm 6.3."},
    {.name = "vmm-unmap-crash",
     .component = "hip",
     .since = "6.1",
     .mended = "6.3",
     .results = ALL("gdr.seam[rocm*"),
     .message = "SIGSEGV; last step: .*hipMemUnmap",
     .what = "hipMemUnmap crashes on a range in which two handles are mapped.",
     .workaround = "Reserve a range for each handle, or upgrade to ROCm 6.3."},
    {.name = "vmm-device-pointer",
     .component = "hip",
     .since = "6.1",
     .mended = "6.3",
     .results = ALL("pointer.classify[rocm*,vmm]", "pointer.other_thread[rocm*,vmm]",
                    "pointer.other_device[rocm*,vmm]"),
     .message = "view.device_address: expected",
     .what =
         "hipPointerGetAttributes gives a devicePointer for VMM memory that is not its address.",
     .workaround = "Use the mapped address itself, or upgrade to ROCm 6.3."},
    {.name = "host-copy-crash",
     .component = "hip",
     .since = "6.0",
     .mended = "6.3",
     .only_without = "svm",
     .results = ALL("memory.copy[rocm*,managed]", "memory.copy[rocm*,pinned]",
                    "memory.copy[rocm*,registered]"),
     .message = "SIGSEGV; last step: .*hipMemcpy.* from (managed|pinned|registered|plain) to "
                "(managed|pinned|registered|plain) memory",
     .what = "On a driver without SVM, hipMemcpy between two host buffers crashes.",
     .workaround = "Copy between host buffers with memcpy, or upgrade to ROCm 6.3."},
    {.name = "partition-address",
     .component = "hip",
     .since = "5.7",
     .mended = "6.2",
     .results = ALL("memory.identity[rocm*", "memory.visible_devices[rocm*"),
     .message = "expected \"([0-9a-f:]+)\\.[1-7]\", got \"\\1\\.0\"",
     .what = "HIP gives every partition of a GPU the PCI address of the first.",
     .workaround = "Tell partitions apart by their HSA agents, or upgrade to ROCm 6.2."},
    {.name = "fill-within-word",
     .component = "hip",
     .since = "5.2",
     .mended = "5.7",
     .results =
         ALL("memory.fill_within_word[rocm*,device]", "memory.fill_within_word[rocm*,fine_grained]",
             "memory.fill_within_word[rocm*,pitched]"),
     .message = "SIGABRT; last step: .*\\(1 bytes of 0xa5 at offset 17\\)",
     .what = "hipMemset within one 8-byte word underflows its count, and the GPU faults.",
     .workaround = "Write such bytes with hipMemcpy, or upgrade to ROCm 5.7."},
    {.name = "pitched-event-size",
     .component = "ucx",
     .since = "1.6",
     .results = ALL("hooks.pitched[cuda*,ucm]"),
     .message = "allocation.size: expected [0-9]+, got 32$",
     .what =
         "UCX's event for cuMemAllocPitch covers width times rows, and the block is pitch times "
         "rows.",
     .workaround = "Ask for a width that is already a multiple of the pitch."},
    {.name = "rxe-on-demand-offset",
     .component = "kernel",
     .since = "6.15",
     .results = ALL("verbs.on_demand[rxe*"),
     .message = "after the RDMA WRITE of 9000 bytes .* has wrong bytes from offset 4096:",
     .what = "In a region that is paged on demand, Soft-RoCE puts each packet at the start of its "
             "page.",
     .workaround = "Register memory for Soft-RoCE without IBV_ACCESS_ON_DEMAND."},
};

__attribute__((constructor)) static void register_table(void)
{
    register_defects(defects, COUNT(defects));
}
