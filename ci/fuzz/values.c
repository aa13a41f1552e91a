/* The input as the value of each kind of option: numbers, device lists and requirements. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ci/fuzz/support/fuzz.h"
#include "framework/inventory.h"
#include "tools/gdrcheck/require.h"
#include "tools/gdrcheck/values.h"

static bool accepted(char *problem)
{
    bool none = !problem;
    free(problem);
    return none;
}

static void as_numbers(const char *text)
{
    unsigned number;
    double amount;
    if (accepted(parse_number(text, 1, UINT32_MAX, &number))) {
        char digits[16];
        snprintf(digits, sizeof digits, "%u", number);
        HOLDS(same(text + strspn(text, "0"), digits));
    }
    if (accepted(parse_amount(text, "seconds", &amount)))
        HOLDS(amount > 0 && amount <= 1e7);
}

static void as_requirements(const char *text)
{
    struct requirements required = {0};
    if (!accepted(requirements_parse(&required, text)))
        return;
    /* One that was dropped in silence would be a false pass. */
    for (enum requirement which = 0; which < REQUIREMENT_COUNT; which++)
        HOLDS(!required.count_of[which] == !strstr(text, requirement_name(which)));
}

static void as_devices(const char *text)
{
    struct found_device devices[] = {{"gpu", "rocm0", "0000:05:00.0", "", .selected = true},
                                     {"gpu", "rocm1", "", "", .selected = true},
                                     {"nic", "mlx5_0", "0001:c1:00.1", "", .selected = true}};
    if (!accepted(check_device_list(text)))
        return;
    inventory.devices.items = devices;
    inventory.devices.count = COUNT(devices);
    if (accepted(inventory_select("gpu", text)) && !devices[0].selected && !devices[1].selected)
        HOLDS(strchr(text, '^') || same(text, "none"));
    HOLDS(devices[2].selected);

    FOR_EACH(absence, inventory.absences)
        free(absence->reason.cause), free(absence->reason.message);
    free(inventory.absences.items);
    inventory = (struct inventory){0};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = input_text(data, size);
    as_numbers(text);
    as_requirements(text);
    as_devices(text);
    free(text);
    return 0;
}
