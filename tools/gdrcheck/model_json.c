#include "tools/gdrcheck/model_json.h"

#include "framework/report/escape.h"
#include "framework/report/formats.h"

const char *item_start(bool is_first)
{
    return is_first ? "\n    {" : ",\n    {";
}

void put_boolean(FILE *out, const char *key, bool value)
{
    fprintf(out, ", \"%s\": %s", key, value ? "true" : "false");
}

void put_texts(FILE *out, const char *separator, const char *key, const char *const *texts,
               size_t count)
{
    fprintf(out, "%s\"%s\": [", separator, key);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", " : "", out);
        put_quoted(out, AS_JSON_STRING, texts[i]);
    }
    fputc(']', out);
}

static void put_routes(FILE *out, struct route_truths routes)
{
    static const char *const names[] = {"dmabuf", "peermem"};
    put_texts(out, ", ", "routes", names + (routes.dmabuf != YES),
              (routes.dmabuf == YES) + (routes.peermem == YES));
}

static void put_device(FILE *out, const struct node_device *device, size_t *count)
{
    put_member(out, item_start(!(*count)++), "name", device->name);
    put_member(out, ", ", "class", device->class);
    put_member(out, ", ", "pci", device->address);
    put_member(out, ", ", "state", device_state_name(device->state));
    put_member(out, ", ", "reason", device->reason);
    put_boolean(out, "selected", device->selected);
    put_member(out, ", ", "driver", device->driver);
    put_texts(out, ", ", "names", device->names.items, device->names.count);
    fputc('}', out);
}

void put_devices(FILE *out, const struct node *node)
{
    size_t count = 0;
    fputs(",\n  \"devices\": [", out);
    FOR_EACH(gpu, node->gpus)
        put_device(out, gpu, &count);
    FOR_EACH(nic, node->nics)
        put_device(out, nic, &count);
    FOR_EACH(other, node->others)
        put_device(out, other, &count);
    fputs("\n  ]", out);
}

void put_pair_members(FILE *out, const struct pair_verdict *pair, struct route_truths routes)
{
    const struct node_device *gpu = pair->pair->gpu, *nic = pair->pair->nic;
    put_member(out, ", ", "nic", nic->name);
    put_member(out, ", ", "distance", pci_distance(gpu->pci, nic->pci));
    put_boolean(out, "nearest", pair->pair->nearest);
    put_routes(out, routes);
    put_member(out, ", ", "verdict", verdict_name(pair->verdict));
}

void put_verdicts(FILE *out, const struct verdicts *verdicts)
{
    fputs(",\n  \"verdicts\": [", out);
    FOR_EACH(verdict, verdicts->gpus) {
        put_member(out, item_start(verdict == verdicts->gpus.items), "gpu", verdict->gpu->name);
        put_member(out, ", ", "pci", verdict->gpu->address);
        put_member(out, ", ", "verdict", verdict_name(verdict->verdict));
        put_member(out, ", ", "nic", verdict->nic ? verdict->nic->name : "");
        put_routes(out, verdict->routes);
        put_member(out, ", ", "reason", verdict->reason);
        fputc('}', out);
    }
    fputs("\n  ]", out);
}
