/* The input as each small file that holds numbers: sysfs attributes, KFD properties and limits. */
#include <stdlib.h>
#include <string.h>

#include "ci/fuzz/support/fuzz.h"
#include "fixtures/diagnosis/rules.h"
#include "fixtures/node/files.h"
#include "fixtures/node/root.h"

/* Leading zeros aside, a number that was read has to stand in the text. */
static bool is_written_in(const char *text, unsigned long long number)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%llu", number);
    return strstr(text, digits);
}

static void read_numbers(const char *text)
{
    unsigned long long number;
    if (node_read_number(&number, "/file"))
        HOLDS(is_written_in(text, number) || starts_with(text, "0x"));
    if (number_in(text, "simd_count", &number))
        HOLDS(is_written_in(text, number));
}

static void read_pci_settings(void)
{
    enum { BARS = 6 };
    struct pci_device device = {.folder = "/device"};
    struct pci_link link = pci_link(&device, LINK_MOST);
    HOLDS(link.speed >= 0 && link.speed <= 1024 && link.width <= 32);
    unsigned long long size;
    if (pci_bar_size(&device, BARS - 1, &size))
        HOLDS(pci_bar_size(&device, 0, &size));
}

static void read_limits(const char *text)
{
    struct node node = {0};
    struct diagnosis diagnosis = {.node = &node};
    judge_process(&diagnosis);
    FOR_EACH(finding, diagnosis.findings)
        if (same(finding->id, "limits.memlock") && finding->severity != SEVERITY_UNKNOWN)
            HOLDS(strstr(text, "Max locked memory"));
    free(diagnosis.findings.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!*node_root()) {
        FOR_EACH_NAME(path, ALL("device/max_link_speed", "device/max_link_width", "device/resource",
                                "proc/self/limits"))
            tree_link(*path, "/file");
        HOLDS(!node_use_root(tree_root()));
    }
    tree_write("file", data, size);
    char *text = input_text(data, size);
    read_numbers(text);
    read_pci_settings();
    read_limits(text);
    free(text);
    return 0;
}
