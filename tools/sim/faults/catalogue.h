/* The defects that --fault can inject. ci/faults/table says which cases each must fail. */
#ifndef SIM_FAULTS_CATALOGUE_H
#define SIM_FAULTS_CATALOGUE_H

/* X(identifier, where it is injected, what goes wrong). Users write COPY_SHORT as copy-short. */
/* clang-format off */
#define FAULTS(X) \
    X(NO_START, HSA, "hsa_init fails") \
    X(GPU_POISONED, DRIVER, "after a fatal hardware error no render node opens") \
    X(GPU_LOST, HIP, "the last GPU is not counted") \
    X(PCI_SWAPPED, HIP, "each GPU reports the PCI address of the next") \
    X(ORDINAL_WRAPS, HIP, "an ordinal that is too high selects GPU 0") \
    X(VISIBILITY_IGNORED, HIP, "HIP_VISIBLE_DEVICES has no effect") \
    X(ALLOCATES_ON_FIRST_GPU, HIP, "hipMalloc ignores the current device") \
    X(FREE_SWITCHES_GPU, HIP, "hipFree leaves the block's GPU current") \
    X(BLOCK_MISALIGNED, HIP, "device blocks are aligned to 16 bytes only") \
    X(BLOCK_SHORT, HIP, "the size of a device block is rounded down to pages") \
    X(BLOCK_PADDED, HIP, "blocks of 16 MiB and more are 2 MiB larger than asked") \
    X(BLOCK_GIVEN_TWICE, HIP, "a small block is cut from a live one") \
    X(BLOCK_WRAPS, DRIVER, "the GPU's addresses within a buffer wrap at 64 MiB") \
    X(BLOCK_WRAPS_AT_4_GIB, DRIVER, "the GPU's offsets within a buffer are cut to 32 bits") \
    X(ZERO_SIZE_ALLOCATES, HIP, "a request for 0 bytes gets memory") \
    X(PITCH_SHORT, HIP, "the pitch is rounded down") \
    X(PITCH_OVERSTATED, HIP, "the pitch is twice what was allocated for a row") \
    X(GRAIN_IGNORED, HIP, "fine-grained and uncached requests get ordinary memory") \
    X(OOM_MISNAMED, HIP, "out of memory is reported as an invalid value") \
    X(OOM_STICKS, HIP, "after one failed allocation every other fails") \
    X(OOM_KEEPS_BLOCK, HIP, "a failed allocation leaves a block behind") \
    X(VRAM_LEAKS, DRIVER, "freed VRAM stays with the process") \
    X(HANDLE_LEAKS, HIP, "a VMM handle is never released") \
    X(BLOCK_LEAKS_FD, HIP, "each device block leaves a descriptor open") \
    X(FREE_LOST, HIP, "blocks under 1 MiB are never freed") \
    X(FREE_LATE, HIP, "a block is freed only when the next one is") \
    X(FREE_RACES, HIP, "every 16th free from a second thread is lost") \
    X(FREE_NULL_ALLOCATES, HIP, "hipFree(NULL) allocates and frees a block") \
    X(CALLBACK_LOST, HSA, "a deallocation callback is accepted and never called") \
    X(CALLBACK_TWICE, HSA, "a deallocation callback is called twice") \
    X(CALLBACK_STAYS, HSA, "a deallocation callback cannot be removed") \
    X(FREE_UNSEEN, UCX, "no handler hears of a free or an munmap") \
    X(COPY_SHORT, HIP, "a copy of an odd length over a page drops its last byte") \
    X(COPY_FLIPS_BIT, DRIVER, "a copy of 256 KiB or more flips one bit") \
    X(COPY_CAPPED, HIP, "a copy or fill ends after 16 MiB") \
    X(COPY_PINNED_CAPPED, HIP, "a copy to pinned memory ends after 2 MiB") \
    X(COPY_NOT_INFERRED, HIP, "a copy without a direction does nothing") \
    X(COPY_TO_PEER_LOST, HIP, "a copy between two GPUs does nothing") \
    X(COPY_TO_PEER_CAPPED, HIP, "a copy between two GPUs ends after 2 MiB") \
    X(COPY_HANGS, HIP, "a copy within a GPU never returns") \
    X(FILL_SHORT, HIP, "a fill leaves out its last byte") \
    X(FILL_LONG, HIP, "a fill sets one byte too many") \
    X(FILL_WHOLE_WORD, HIP, "a fill within an 8-byte word sets all of it") \
    X(FILL_ZERO_SKIPPED, HIP, "a fill with zeros does nothing") \
    X(POINTER_ON_FIRST_GPU, HIP, "all memory is said to be GPU 0's") \
    X(POINTER_ON_CURRENT_GPU, HIP, "all memory is said to be the current GPU's") \
    X(POINTER_PAST_END, HIP, "the byte after an allocation is said to be part of it") \
    X(POINTER_FOREIGN_IS_HOST, HIP, "unknown addresses are said to be pinned host memory") \
    X(POINTER_ONE_THREAD, HIP, "only the main thread can classify a pointer") \
    X(RANGE_FROM_POINTER, HIP, "an allocation is said to start at the address asked about") \
    X(RANGE_UNBOUNDED, HIP, "an unknown address is said to lie in a range without end") \
    X(BUFFER_ID_REUSED, HIP, "all allocations have one buffer id") \
    X(INTERIOR_UNKNOWN, HSA, "an unaligned address inside a block is unknown") \
    X(IPC_REFUSED, HIP, "hipIpcGetMemHandle fails with an invalid value") \
    X(IPC_COPIES, HIP, "an opened handle gives a private copy") \
    X(HMM_DENIED, HIP, "the runtime denies the HMM that the driver has") \
    X(MANAGED_IS_DEVICE, HIP, "managed memory is plain device memory") \
    X(MANAGED_STALE, HIP, "what the GPU writes to managed memory never reaches the host") \
    X(ATTACH_HOST_REFUSED, HIP, "managed memory cannot be attached to the host") \
    X(ADVICE_IGNORED, HIP, "advice is accepted and forgotten") \
    X(ADVICE_SPREADS, HIP, "advice applies to the whole allocation") \
    X(PREFETCH_FORGOTTEN, DRIVER, "a prefetch is not put on record") \
    X(PREFETCH_LOSES_PAGE, HIP, "a prefetch zeroes its last page") \
    X(EXPORT_NOT_DMABUF, HSA, "an export gives a plain file") \
    X(EXPORT_DROPS_OFFSET, HSA, "an export keeps only the part of its offset within a page") \
    X(EXPORT_ALIGNS_OFFSET, HSA, "an export rounds its offset down to a page") \
    X(EXPORT_OFFSET_WRAPS, HSA, "the offset of an export wraps at 16 MiB") \
    X(EXPORT_OFFSET_32_BITS, HSA, "the offset of an export is cut to 32 bits") \
    X(EXPORT_SIZE_CAPPED, HSA, "ranges over 16 MiB cannot be exported") \
    X(EXPORT_NEEDS_BLOCK, HSA, "allocations under 2 MiB cannot be exported") \
    X(EXPORT_UNCHECKED, HSA, "an export takes a range that is empty or too long") \
    X(EXPORT_LEAKS_FD, HSA, "every 100th dma-buf is not closed") \
    X(EXPORT_THEN_CRASH, HSA, "the first free after an export crashes") \
    X(EXPORT_WRONG_HANDLE, HIP, "a VMM handle exports other memory") \
    X(RANGE_EXPORT_SHORT, HIP, "HIP 7's own export call gives one page") \
    X(RANGE_EXPORT_LEAKS, HIP, "a block that HIP 7's own call exported is never freed") \
    X(SEAM_FIRST_HANDLE, HIP, "of handles mapped back to back, a NIC reaches only the first") \
    X(KEY_UNCHECKED, VERBS, "the low byte of a remote key is not checked") \
    X(MR_STARTS_EARLY, VERBS, "a region starts at the beginning of its page") \
    X(MR_ENDS_LATE, VERBS, "a region ends at the end of its page") \
    X(MR_SHORT, VERBS, "a region is one byte shorter than it says") \
    X(MR_SIZE_CAPPED, VERBS, "regions of 16 MiB and more are refused") \
    X(MR_UNALIGNED_REFUSED, VERBS, "a region must start at a page") \
    X(MR_HOLE_ACCEPTED, VERBS, "a range with an unmapped page registers") \
    X(MR_READ_ONLY_ACCEPTED, VERBS, "read-only memory registers for writing") \
    X(MR_FIRST_PD, VERBS, "every region goes into the first protection domain") \
    X(RIGHTS_IGNORED, VERBS, "every region has all rights") \
    X(RIGHTS_WITHHELD, VERBS, "no region has remote rights") \
    X(DEREGISTER_IGNORED, VERBS, "a deregistered region lives on") \
    X(MEMLOCK_IGNORED, VERBS, "registration exceeds the memlock limit") \
    X(IOVA_IGNORED, VERBS, "a region is addressed by its pointer, whatever its iova") \
    X(RELAXED_ORDERING_REFUSED, VERBS, "relaxed ordering is refused, not ignored") \
    X(ON_DEMAND_PINS, VERBS, "the NIC claims on-demand paging, and pins") \
    X(REREGISTER_IGNORED, VERBS, "re-registration succeeds and changes nothing") \
    X(FORK_TAKES_PAGES, VERBS, "a fork leaves the pinned pages to the child") \
    X(IMPORT_MISNAMES_FD, VERBS, "a bad dma-buf descriptor gives EINVAL") \
    X(WRITE_LOST, VERBS, "an RDMA write completes and moves nothing") \
    X(LONG_WRITE_SHORT, VERBS, "an RDMA write of 1 MiB or more drops its last byte") \
    X(SEND_SHORT, VERBS, "a send drops its last byte") \
    X(COMPLETION_LOST, VERBS, "no completion ever comes") \
    X(PEERMEM_REFUSED, VERBS, "GPU memory cannot be registered by address") \
    X(PEERMEM_UNLISTED, DRIVER, "the peer-memory client works, but sysfs does not list it") \
    X(IMPORT_MOVES_BUFFER, VERBS, "an imported buffer is moved to host memory") \
    X(IMPORT_MOVES_LARGE, VERBS, "an imported buffer over 16 MiB leaves VRAM until the GPU runs") \
    X(IMPORT_MOVES_COHERENT, VERBS, "imported coherent or uncached memory is moved to the host") \
    X(IMPORT_BAD_KEY, VERBS, "the remote key of an imported buffer does not work") \
    X(IMPORT_LEAKS_FD, VERBS, "each import leaves a descriptor open") \
    X(IMPORT_DIES_WITH_FD, VERBS, "a region stops working when its dma-buf is closed") \
    X(GPU_MR_ENDS_LATE, VERBS, "a region of GPU memory ends at the end of its page") \
    X(GPU_MR_RIGHTS_IGNORED, VERBS, "a region of GPU memory has all rights") \
    X(GPU_MR_CAPPED, VERBS, "a region of GPU memory covers only its first 2 MiB") \
    X(GPU_MR_CAPPED_LATER, VERBS, "a region of GPU memory covers only its first 16 MiB") \
    X(GPU_MR_STALE, VERBS, "a region of GPU memory is cached beyond its buffer's life") \
    X(GPU_READ_LOST, VERBS, "an RDMA read from a GPU completes and moves nothing") \
    X(GPU_READ_REFUSED, VERBS, "an RDMA read from a GPU ends in an error, and writes arrive") \
    X(GPU_SMALL_RECEIVE_LOST, VERBS, "a receive of up to 64 bytes does not reach the GPU") \
    X(GPU_TO_GPU_LOST, VERBS, "a transfer between two GPUs completes and moves nothing") \
    X(MANAGED_PINS_COPY, VERBS, "registering managed memory pins a copy of it") \
    X(GPU_ATOMIC_HANGS, VERBS, "an atomic operation on GPU memory never completes") \
    X(GPU_ADD_32_BITS, VERBS, "a fetch-and-add on GPU memory adds only 32 bits") \
    X(SIGNAL_OVERTAKES, VERBS, "a write to a GPU lands after the request that follows it") \
    X(SHARED_DIES_WITH_FIRST, VERBS, "deregistering on one NIC breaks the region of another") \
    X(SHARED_CHARGED_TWICE, VERBS, "a second NIC takes as much GPU memory again as it registers") \
    X(HOST_MR_WRAPS, VERBS, "offsets within a region of host memory are cut to 32 bits") \
    X(GPU_MR_WRAPS, VERBS, "offsets within a region of GPU memory are cut to 32 bits") \
    X(HOST_MRS_FEW, VERBS, "the NIC holds only 100 regions of host memory") \
    X(GPU_MRS_FEW, VERBS, "the NIC holds only 100 regions of GPU memory") \
    X(HOST_TOTAL_CAPPED, VERBS, "the NIC holds only 200 MiB of host memory") \
    X(GPU_TOTAL_CAPPED, VERBS, "the NIC holds only 200 MiB of GPU memory") \
    X(QPS_FEW, VERBS, "the NIC makes only 50 queue pairs in a process") \
    X(RARE_WRITE_SHORT, VERBS, "the 300th write to a GPU drops its last byte") \
    X(RAIL_CUT, WIRE, "the last rail of the last node carries nothing, though its port stays up") \
    X(RAIL_LOSSY, WIRE, "that rail loses 2% of full frames, and fewer of the short ones") \
    X(RAIL_SLOW, WIRE, "that rail carries 4 Mbit/s each way") \
    X(RAILS_SWAPPED, WIRE, "the cables of that rail and the one before it are swapped") \
    X(SWITCH_MTU, WIRE, "the switch port of that rail drops packets over 1500 bytes") \
    X(RAILS_ISOLATED, WIRE, "no router joins the rails, as in some healthy fabrics")
/* clang-format on */

#define FAULT_ENUMERATOR(identifier, layer, defect) identifier,
enum fault { NO_FAULT, FAULTS(FAULT_ENUMERATOR) FAULT_COUNT };

enum layer { IN_DRIVER, IN_HSA, IN_HIP, IN_VERBS, IN_UCX, IN_WIRE };
enum { FAULT_NAME_BYTES = 32 };

struct fault_entry {
    char name[FAULT_NAME_BYTES];
    enum layer layer;
    const char *defect;
};

struct fault_entry fault_entry(enum fault fault);

/* NO_FAULT if there is none of that name. */
enum fault fault_named(const char *name);

#endif
