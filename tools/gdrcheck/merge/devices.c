#include "tools/gdrcheck/merge/devices.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 1024 };

struct saved_device *find_device(const struct device_list *list, const char *name)
{
    FOR_EACH(device, *list)
        if (device->name == name)
            return device;
    return NULL;
}

bool find_pair(const struct saved_run *saved, const char *gpu, const char *nic, size_t *place)
{
    const struct saved_device *partition = find_device(&saved->partitions, gpu);
    const struct saved_device *row = find_device(&saved->gpus, partition ? partition->whole : gpu);
    const struct saved_device *column = find_device(&saved->nics, nic);
    if (row && column)
        *place = (size_t)(row - saved->gpus.items) * saved->nics.count +
                 (size_t)(column - saved->nics.items);
    return row && column;
}

void add_device(struct reader *reader, struct device_list *list, struct saved_device device)
{
    device.pci = device.pci ? device.pci : "";
    device.alias = device.name;
    if (list->count == MOST_DEVICES)
        reject(reader, "more than %d GPUs or NICs", MOST_DEVICES);
    else if (device.name)
        PUSH(*list, device);
}

static int by_name(const void *left, const void *right)
{
    return strverscmp(((const struct saved_device *)left)->name,
                      ((const struct saved_device *)right)->name);
}

void sort_devices(struct saved_run *saved)
{
    if (saved->gpus.count)
        qsort(saved->gpus.items, saved->gpus.count, sizeof *saved->gpus.items, by_name);
    if (saved->nics.count)
        qsort(saved->nics.items, saved->nics.count, sizeof *saved->nics.items, by_name);
}

static void read_device(struct reader *reader, const json_t *object, struct saved_run *saved)
{
    const char *class = name_field(reader, object, "class", REQUIRED);
    struct saved_device device = {.name = name_field(reader, object, "name", REQUIRED),
                                  .pci = name_field(reader, object, "pci", OPTIONAL),
                                  .state = name_field(reader, object, "state", OPTIONAL)};
    /* The run neither judges nor counts these. */
    if (has_name(ALL("withheld", "ignored"), device.state))
        return;
    if (same(class, "nic"))
        add_device(reader, &saved->nics, device);
    if (!same(class, "gpu"))
        return;
    add_device(reader, &saved->gpus, device);
    const json_t *names = typed_field(reader, object, "names", JSON_ARRAY, OPTIONAL);
    for (size_t i = 0; i < json_array_size(names); i++)
        add_device(reader, &saved->partitions,
                   (struct saved_device){.name = name_item(reader, names, i, "names"),
                                         .whole = device.name});
}

static void read_pair(struct reader *reader, const json_t *object, struct saved_run *saved)
{
    char *routes = NULL;
    const json_t *names = typed_field(reader, object, "routes", JSON_ARRAY, OPTIONAL);
    for (size_t i = 0; !reader->problem && i < json_array_size(names) && i < MOST_DEVICES; i++)
        append_item(&routes, ", ", name_item(reader, names, i, "routes"));
    PUSH(saved->pairs, (struct saved_pair){name_field(reader, object, "gpu", REQUIRED),
                                           name_field(reader, object, "nic", REQUIRED),
                                           name_field(reader, object, "verdict", OPTIONAL),
                                           texts_take(reader->texts, routes),
                                           flag_field(reader, object, "nearest", OPTIONAL)});
}

static void read_verdict(struct reader *reader, const json_t *object, struct saved_run *saved)
{
    if (saved->verdicts.count == MOST_DEVICES)
        reject(reader, "more than %d GPUs or NICs", MOST_DEVICES);
    PUSH(saved->verdicts, (struct saved_verdict){name_field(reader, object, "gpu", REQUIRED),
                                                 name_field(reader, object, "verdict", REQUIRED),
                                                 name_field(reader, object, "nic", OPTIONAL),
                                                 prose_field(reader, object, "reason")});
}

bool read_verdicts(struct reader *reader, const json_t *root, struct saved_run *saved)
{
    if (!typed_field(reader, root, "verdicts", JSON_ARRAY, OPTIONAL))
        return false;
    read_each(reader, root, "devices", "device", read_device, saved);
    read_each(reader, root, "pairs", "pair", read_pair, saved);
    read_each(reader, root, "verdicts", "verdict", read_verdict, saved);
    sort_devices(saved);
    return true;
}
