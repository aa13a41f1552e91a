#include "tools/sim/settings.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct settings default_settings = {
    .gpus = 2, .large_bar = true, .svm = true, .guest = GUEST_NONE, .nics = 1, .peer_memory = true};

const struct gpu_model gpu_models[MODEL_COUNT] = {
    [MODEL_MI210] = {"mi210", 0x740f, 90010, false},
    [MODEL_MI300X] = {"mi300x", 0x74a1, 90402, true},
};

const struct guest_kernel guest_kernels[GUEST_COUNT] = {
    [GUEST_6_1] = {"6.1", false},
    [GUEST_6_12] = {"6.12", true},
    [GUEST_7] = {"7", false},
};

static const struct variable {
    const char *name;
    size_t offset;
    int most;
} variables[] = {
    {"GDRCHECK_SIM_GPUS", offsetof(struct settings, gpus), MAX_GPUS},
    {"GDRCHECK_SIM_MODEL", offsetof(struct settings, model), MODEL_COUNT - 1},
    {"GDRCHECK_SIM_PARTITIONS", offsetof(struct settings, partitions), MAX_GPUS},
    {"GDRCHECK_SIM_INTEGRATED", offsetof(struct settings, integrated), true},
    {"GDRCHECK_SIM_LARGE_BAR", offsetof(struct settings, large_bar), true},
    {"GDRCHECK_SIM_SVM", offsetof(struct settings, svm), true},
    {"GDRCHECK_SIM_GUEST", offsetof(struct settings, guest), GUEST_COUNT - 1},
    {"GDRCHECK_SIM_NICS", offsetof(struct settings, nics), MAX_NICS},
    {"GDRCHECK_SIM_PEER_MEMORY", offsetof(struct settings, peer_memory), true},
    {"GDRCHECK_SIM_FAULT", offsetof(struct settings, fault), FAULT_COUNT - 1},
};

bool parse_count(const char *text, int most, int *count)
{
    if (!text || !isdigit((unsigned char)text[0]))
        return false;
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value > most)
        return false;
    *count = (int)value;
    return true;
}

bool settings_to_environment(const struct settings *settings)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        char text[sizeof "-2147483648"];
        const int *value = (const int *)((const char *)settings + variables[i].offset);
        snprintf(text, sizeof text, "%d", *value);
        if (setenv(variables[i].name, text, true))
            return false;
    }
    return true;
}

struct settings settings_from_environment(void)
{
    struct settings settings = default_settings;
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        parse_count(getenv(variables[i].name), variables[i].most,
                    (int *)((char *)&settings + variables[i].offset));
    return settings;
}

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

__attribute__((format(printf, 3, 4))) static void add(char *text, size_t size, const char *format,
                                                      ...)
{
    va_list rest;
    va_start(rest, format);
    size_t used = strlen(text);
    vsnprintf(text + used, size - used, format, rest);
    va_end(rest);
}

void settings_describe(const struct settings *settings, char *text, size_t size)
{
    int physical = settings->gpus / partitions_of(settings);
    snprintf(text, size, "%d GPU%s", physical, plural(physical));
    if (settings->model != MODEL_MI210)
        add(text, size, ", %s", gpu_models[settings->model].name);
    if (settings->partitions > 1)
        add(text, size, ", %d partitions each", settings->partitions);
    if (settings->integrated)
        add(text, size, ", the first integrated");
    add(text, size, ", %s BAR, %s", settings->large_bar ? "large" : "small",
        settings->svm ? "SVM" : "no SVM");
    if (settings->guest != GUEST_NONE)
        add(text, size, ", guest %s, %d NIC%s, %s", guest_kernels[settings->guest].series,
            settings->nics, plural(settings->nics),
            settings->peer_memory ? "peer memory" : "no peer memory");
    if (settings->fault)
        add(text, size, ", fault %s", fault_entry(settings->fault).name);
}
