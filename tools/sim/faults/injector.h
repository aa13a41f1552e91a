/* The library that --fault preloads above HIP, HSA and libibverbs, to spoil what they answer. */
#ifndef SIM_FAULTS_INJECTOR_H
#define SIM_FAULTS_INJECTOR_H

#include <stdbool.h>

#include "fixtures/memory/rocm/abi.h"
#include "tools/sim/faults/catalogue.h"

#define EXPORT __attribute__((visibility("default")))

#define DECLARE(name, ...) EXPORT int name(__VA_ARGS__);
HIP_FUNCTIONS(DECLARE)
HIP_5_7_FUNCTIONS(DECLARE)
HIP_7_FUNCTIONS(DECLARE)
HSA_FUNCTIONS(DECLARE)
HSA_DMABUF_FUNCTIONS(DECLARE)

/* The function that this library hides. */
#define REAL(name)                                                                                 \
    __extension__({                                                                                \
        static void *_Atomic found;                                                                \
        if (!found)                                                                                \
            found = hidden_function(#name);                                                        \
        (__typeof__(name) *)found;                                                                 \
    })
void *hidden_function(const char *name);

enum { PAGE = 4096, MIB = 1 << 20, LARGE = 16 * MIB, NO_GPU = -1 };

bool fault(enum fault which);
bool in_main_thread(void);

/* The truth about an address. They also serve a program that has no HIP. */
int gpu_holding(const void *address);
bool is_managed(const void *address);
bool is_pinned(const void *address);

/* HIP 6 renumbered the types of memory. */
int hip_host_type(void);

/* What one part tells another. */
bool has_exported(void);
bool was_last_range_exported(const void *address);
void forget_imports_of(int fd);

#endif
