#include "tools/gdrcheck/run/description.h"

#include <stdlib.h>

#include "fixtures/gdr/pairs.h"
#include "framework/report/formats.h"
#include "tools/gdrcheck/model_json.h"

static void write_members(FILE *out, const struct run *run)
{
    const struct options *options = run->context;
    struct verdicts verdicts = judge_node(this_node(), run, NULL);
    size_t words = 0;
    while (options->argv[words])
        words++;
    put_texts(out, ",\n  ", "command", (const char *const *)options->argv, words);
    put_devices(out, this_node());
    fputs(",\n  \"pairs\": [", out);
    FOR_EACH(pair, verdicts.pairs) {
        put_member(out, item_start(pair == verdicts.pairs.items), "gpu", pair->pair->gpu->name);
        put_member(out, ", ", "pci", pair->pair->gpu->address);
        put_pair_members(out, pair, pair->routes);
        fputc('}', out);
    }
    fputs("\n  ]", out);
    put_verdicts(out, &verdicts);
}

/* False if the module is not loaded. */
static bool note_version(const char *subject, const char *key, const char *module)
{
    struct driver_origin origin = driver_origin(module);
    const char *build = origin.inbox == YES ? "inbox" : "out-of-tree";
    if (origin.inbox != MAYBE)
        inventory_set_property(kept_text("%s.%s", subject, key),
                               origin.version ? origin.version : build);
    return origin.inbox != MAYBE;
}

void describe_run(struct run *run, const struct options *options)
{
    run->write_members = write_members;
    run->context = options;
    FOR_EACH_VENDOR(vendor)
        if (node_has_vendor(this_node(), vendor))
            note_version(vendor->module, "version", vendor->module);
    /* The RDMA driver is a module of its own on some cards. */
    FOR_EACH(nic, this_node()->nics)
        if (nic->seen && nic->driver &&
            !(nic->kind && note_version(nic->name, "driver_version", nic->kind->provider)))
            note_version(nic->name, "driver_version", nic->driver);
    FOR_EACH_NAME(variable, hiding_variables)
        if (getenv(*variable))
            inventory_set_property(kept_text("environment.%s", *variable), getenv(*variable));
}
