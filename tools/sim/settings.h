/* The shape of the simulated node. The launcher hands it to the model in the environment. */
#ifndef SIM_SETTINGS_H
#define SIM_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>

#include "tools/sim/faults/catalogue.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { MAX_GPUS = 8, MAX_NICS = 8, MAX_NODES = 4 };
enum guest { GUEST_NONE, GUEST_6_1, GUEST_6_12, GUEST_7, GUEST_COUNT };

enum model { MODEL_MI210, MODEL_MI300X, MODEL_COUNT };

struct settings {
    int gpus;       /* as the driver shows them, so each partition counts */
    int model;      /* enum model */
    int partitions; /* of each physical GPU; 0 means none, as 1 does */
    int integrated; /* the first GPU is part of the CPU */
    int large_bar;
    int svm;
    int guest; /* enum guest */
    int nics;
    int ram_gib; /* of the guest; only the launcher knows it, and 0 means the default */
    int peer_memory;
    int fault; /* enum fault */
};

struct guest_kernel {
    const char *series;
    bool imports_dmabuf; /* it has udmabuf, and its Soft-RoCE has the importer */
};

struct gpu_model {
    const char *name;
    int pci_device, gfx_target;
    bool xgmi; /* which gives it fine-grained memory */
};

extern const struct gpu_model gpu_models[MODEL_COUNT];
extern const struct settings default_settings;
extern const struct guest_kernel guest_kernels[GUEST_COUNT];

static inline int partitions_of(const struct settings *settings)
{
    return settings->partitions ? settings->partitions : 1;
}

/* Accepts only a decimal number from 0 to most. */
bool parse_count(const char *text, int most, int *count);

bool settings_to_environment(const struct settings *settings);
struct settings settings_from_environment(void);
void settings_describe(const struct settings *settings, char *text, size_t size);

#endif
