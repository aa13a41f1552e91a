#include "tools/gdrcheck/run/description.h"

#include <stdlib.h>

#include "fixtures/gdr/pairs.h"
#include "fixtures/node/counters.h"
#include "fixtures/node/process.h"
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

static void note(const char *subject, const char *key, const char *value)
{
    if (value)
        inventory_set_property(kept_text("%s.%s", subject, key), value);
}

void describe_run(struct run *run, const struct options *options)
{
    run->write_members = write_members;
    run->context = options;
    FOR_EACH_VENDOR(vendor)
        if (node_has_vendor(this_node(), vendor))
            note(vendor->module, "version", module_version(vendor->module));
    FOR_EACH(nic, this_node()->nics) {
        if (!nic->seen)
            continue;
        note(nic->name, "driver_version", nic_driver_version(nic));
        if (nic->gid.rank)
            note(nic->name, "gid_kind", gid_in_words(nic->gid.rank));
        if (nic->traffic_class >= 0)
            note(nic->name, "traffic_class", kept_text("%d", nic->traffic_class));
    }
    for (const char *const *const *list = job_variables; *list; list++)
        FOR_EACH_NAME(variable, *list)
            note("environment", *variable, job_variable(*variable));
    mark_counters(this_node());
    FOR_EACH_NAME(variable, hiding_variables)
        if (getenv(*variable))
            inventory_set_property(kept_text("environment.%s", *variable), getenv(*variable));
}

void describe_counters(void)
{
    FOR_EACH(nic, this_node()->nics) {
        const char *moved = port_counters_moved(nic->folder, COUNTS_ANYTHING);
        if (nic->seen && moved)
            note(nic->name, "counters_moved", *moved ? moved : "none");
    }
}
