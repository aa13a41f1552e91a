#include "tools/gdrcheck/merge/cluster.h"

#include <stdlib.h>
#include <string.h>

#include "tools/gdrcheck/merge/nic_aliases.h"
#include "tools/gdrcheck/merge/proof.h"
#include "tools/gdrcheck/options.h"

enum { MOST_DEVICES = 1024 };

struct named_device *find_device(const struct device_list *list, const char *name)
{
    FOR_EACH(device, *list)
        if (device->name == name)
            return device;
    return NULL;
}

bool has_problems(const struct member *member)
{
    return member->tally.of[STATUS_FAIL] || member->tally.of[STATUS_ERROR];
}

static void add_device(struct member *member, struct device_list *list, const char *name)
{
    if (!name || find_device(list, name))
        return;
    if (list->count == MOST_DEVICES)
        exit_on(format_text("%s: more than %d GPUs or NICs", member->path, MOST_DEVICES));
    const char *pci = saved_property(&member->saved, name, "pci");
    PUSH(*list, (struct named_device){name, pci ? pci : "", name});
}

static int by_device_name(const void *left, const void *right)
{
    return strverscmp(((const struct named_device *)left)->name,
                      ((const struct named_device *)right)->name);
}

/* Such as rocm0. A later version may give other things a name or an architecture. */
static bool is_gpu_name(const char *name)
{
    return strpbrk(name, "0123456789") &&
           (starts_with(name, "rocm") || starts_with(name, "cuda") || starts_with(name, "mlu"));
}

static void list_devices(struct texts *texts, struct member *member)
{
    FOR_EACH(result, member->saved.run.results) {
        add_device(member, &member->gpus, cell_value(&result->cell, "gpu"));
        add_device(member, &member->nics, cell_value(&result->cell, "nic"));
    }
    /* A device that no case used still has properties under its name. */
    FOR_EACH(property, member->saved.properties) {
        const char *dot = strrchr(property->key, '.');
        bool of_gpu = has_name(ALL(".name", ".architecture"), dot);
        if (!of_gpu && !same(dot, ".firmware"))
            continue;
        const char *name =
            texts_take(texts, format_text("%.*s", (int)(dot - property->key), property->key));
        if (of_gpu && is_gpu_name(name))
            add_device(member, &member->gpus, name);
        else if (!of_gpu && !find_device(&member->gpus, name))
            add_device(member, &member->nics, name);
    }
    if (member->gpus.count)
        qsort(member->gpus.items, member->gpus.count, sizeof(struct named_device), by_device_name);
    if (member->nics.count)
        qsort(member->nics.items, member->nics.count, sizeof(struct named_device), by_device_name);
}

static enum state state_of(const struct member *member)
{
    if (!member->saved.run.complete)
        return STATE_INCOMPLETE;
    if (has_problems(member))
        return STATE_FAILED;
    if (member->saved.run.simulation)
        return STATE_SIMULATED;
    return member->gpus.count && member->proven_gpus == member->gpus.count ? STATE_PASSED
                                                                           : STATE_UNPROVEN;
}

/* False if the name was taken already. */
static bool claim(struct texts *taken, const char *name)
{
    size_t before = taken->count;
    texts_keep(taken, name);
    return taken->count > before;
}

static int by_node_then_position(const void *left, const void *right)
{
    const struct member *a = *(struct member *const *)left, *b = *(struct member *const *)right;
    int order = strcmp(a->saved.run.node, b->saved.run.node);
    return order ? order : order_by_address(a, b);
}

/* Real names go first, so that the second n1 cannot take the name of a node called n1~2. */
static void give_labels(struct cluster *cluster)
{
    struct texts taken = {0};
    ARRAY(struct member *) namesakes = {0};
    FOR_EACH(member, cluster->members) {
        member->label = member->saved.run.node;
        if (!claim(&taken, member->label))
            PUSH(namesakes, member);
    }
    if (namesakes.count)
        qsort(namesakes.items, namesakes.count, sizeof *namesakes.items, by_node_then_position);
    for (size_t i = 0, number = 1; i < namesakes.count; i++) {
        struct member *member = namesakes.items[i];
        const char *node = member->saved.run.node;
        if (i && node != namesakes.items[i - 1]->saved.run.node)
            number = 1;
        do
            member->label = texts_take(&cluster->texts, format_text("%s~%zu", node, ++number));
        while (!claim(&taken, member->label));
    }
    free(namesakes.items);
    texts_free(&taken);
}

void cluster_load(struct cluster *cluster, const struct selection *files)
{
    *cluster = (struct cluster){0};
    bool readable = true;
    FOR_EACH(file, files->wanted) {
        struct member member = {.path = file->pattern};
        char *problem = saved_run_read(&member.saved, &cluster->texts, member.path);
        PUSH(cluster->members, member);
        /* Every bad file is named, so that one attempt finds them all. */
        if (problem)
            complain(texts_take(&cluster->texts, format_text("%s: %s", member.path, problem)));
        readable &= !problem;
        free(problem);
    }
    if (!readable) {
        cluster_free(cluster);
        exit(EXIT_TROUBLE);
    }

    FOR_EACH(member, cluster->members) {
        member->tally = tally(member->saved.run.results.items, member->saved.run.results.count);
        list_devices(&cluster->texts, member);
        member->proven_gpus = count_proven_gpus(member);
        member->state = state_of(member);
        cluster->in_state[member->state]++;
    }
    give_labels(cluster);
    give_nic_aliases(cluster);
}

void cluster_free(struct cluster *cluster)
{
    FOR_EACH(member, cluster->members) {
        saved_run_free(&member->saved);
        free(member->gpus.items);
        free(member->nics.items);
    }
    free(cluster->members.items);
    texts_free(&cluster->texts);
}
