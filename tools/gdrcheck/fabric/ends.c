/* Which GPUs and NICs of this node take part. */
#include "fixtures/gdr/pairing.h"
#include "fixtures/gdr/pairs.h"
#include "fixtures/gdr/route.h"
#include "framework/inventory.h"
#include "tools/gdrcheck/fabric/node.h"

json_t *with_ruling(json_t *answer, bool skip, const char *cause, const char *message)
{
    answer = answer ? answer : json_object();
    json_object_set_new(answer, "skip", json_boolean(skip));
    json_object_set_new(answer, "cause", json_string(cause));
    json_object_set_new(answer, "message", json_string_nocheck(message));
    return answer;
}

static size_t count_ends(const json_t *ends, const char *class, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(ends); i++)
        count += same(json_string_value(json_object_get(json_array_get(ends, i), class)), name);
    return count;
}

static void add_end(json_t *ends, const char *gpu, const struct node_device *nic)
{
    if (gpu && nic)
        json_array_append_new(
            ends, json_pack("{ssssss}", "gpu", gpu, "nic", nic->name, "pci", nic->address));
}

/* Of the GPUs that depend on the NIC, the one with the fewest ends; or NULL. */
static const char *idlest_gpu(const json_t *ends, const struct node_device *nic)
{
    const char *idlest = NULL;
    FOR_EACH(gpu, inventory.devices)
        if (is_selected(gpu, "gpu") && is_nearest(gpu->name, nic->name) &&
            (!idlest || count_ends(ends, "gpu", gpu->name) < count_ends(ends, "gpu", idlest)))
            idlest = gpu->name;
    return idlest;
}

/* A NIC that only stands in for a broken one would hide that the rail is out. */
static const struct node_device *own_nic(const char *name)
{
    const struct node_device *gpu = node_gpu_named(this_node(), name);
    const char *chosen = chosen_nic(name);
    if (gpu && gpu->missed)
        return gpu->missed;
    return chosen ? node_nic_named(this_node(), chosen) : NULL;
}

/* A GPU whose own NIC is no nearer than this one, or NULL. */
static const char *gpu_beside(const json_t *ends, const struct node_device *nic)
{
    FOR_EACH(pair, this_node()->pairs)
        if (pair->nearest && !nic_suits_better(pair->gpu, pair->nic, nic))
            FOR_EACH(name, pair->gpu->names)
                if (count_ends(ends, "gpu", *name))
                    return *name;
    return NULL;
}

static bool has_selected(const char *class)
{
    FOR_EACH(device, inventory.devices)
        if (is_selected(device, class))
            return true;
    return false;
}

json_t *list_own_ends(void)
{
    json_t *ends = json_array();
    FOR_EACH(gpu, inventory.devices)
        if (is_selected(gpu, "gpu"))
            add_end(ends, gpu->name, own_nic(gpu->name));
    /* Where a GPU depends on several NICs, each is a rail. */
    FOR_EACH(nic, this_node()->nics)
        if (!count_ends(ends, "nic", nic->name))
            add_end(ends, idlest_gpu(ends, nic), nic);

    /* These are as near, but down, slower or without a GID. Other nodes show if that is meant. */
    json_t *spares = json_array();
    FOR_EACH(nic, this_node()->nics)
        if (!count_ends(ends, "nic", nic->name))
            add_end(spares, gpu_beside(ends, nic), nic);

    json_t *answer = json_pack("{soso}", "ends", ends, "spares", spares);
    FOR_EACH_NAME(class, ALL("gpu", "nic")) {
        const struct reason *absence = inventory_absence(*class);
        if (absence && !json_array_size(ends) && !has_selected(*class))
            return with_ruling(answer, true, absence->cause, absence->message);
    }
    return answer;
}

/* NULL if the NIC can transfer. */
static json_t *judge_nic(const char *name)
{
    const struct need_answer *answer = inventory_answer(name, "nic.transfer");
    if (!answer) {
        const struct node_device *nic = node_nic_named(this_node(), name);
        FOR_EACH(other, this_node()->others)
            nic = same(other->name, name) ? other : nic;
        bool is_closed = nic && nic->state == DEVICE_FORBIDDEN;
        return with_ruling(
            NULL, is_closed, "no-nic",
            scratch_text(HERE, "%s cannot be used: %s", name,
                         nic && nic->reason ? nic->reason : "libibverbs does not list it"));
    }
    const struct reason *unmet = &answer->unmet;
    if (same(unmet->cause, "port-down"))
        return with_ruling(NULL, false, "no-link", unmet->message);
    /* A port that cannot loop back may still reach other nodes. */
    if (same(unmet->cause, "no-gid"))
        return choose_gid_for(this_nic(HERE), GID_ROUTED, &(union ibv_gid){0}) < 0
                   ? with_ruling(NULL, false, "no-route", unmet->message)
                   : NULL;
    return unmet->cause ? with_ruling(NULL, true, unmet->cause, unmet->message) : NULL;
}

json_t *prepare_end(void)
{
    json_t *ruling = judge_nic(axis_value("nic"));
    if (ruling)
        return ruling;
    struct path path = {this_device(HERE), this_nic(HERE), 0};
    const char *obstacles = "";
    int routes = 0, unplaced = 0;
    for (; path.route < ROUTE_COUNT; path.route++) {
        struct obstacle obstacle = path_probe(HERE, path);
        unplaced |= obstacle.unproven << path.route;
        if (obstacle.message)
            obstacles = scratch_text(HERE, "%s; %s: %s", obstacles, route_name(path.route),
                                     obstacle.message);
        else
            routes |= 1 << path.route;
    }
    if (!routes)
        return with_ruling(NULL, false, "gpu-path",
                           scratch_text(HERE, "the NIC cannot register GPU memory%s", obstacles));
    return json_pack("{sisi}", "routes", routes, "unplaced", unplaced);
}
