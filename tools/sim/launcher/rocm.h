/* Chooses the ROCm installation. */
#ifndef SIM_LAUNCHER_ROCM_H
#define SIM_LAUNCHER_ROCM_H

#include <limits.h>

struct rocm {
    char prefix[PATH_MAX];
    char libraries[PATH_MAX];
};

/* With NULL: $ROCM_PATH, else the newest in the cache, else the system's. */
void rocm_choose(const char *prefix, struct rocm *rocm);

/*
 * HIP compiles its copy kernels in every process, which is slow in a guest. From ROCm 6.4 on, its
 * compiler can keep them in the folder that this variable names. The caller's own settings stay.
 */
#define COMPILER_CACHE "AMD_COMGR_CACHE_DIR"
void rocm_keep_compiled_kernels(void);

#endif
