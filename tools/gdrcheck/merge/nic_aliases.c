#include "tools/gdrcheck/merge/nic_aliases.h"

#include <stdlib.h>
#include <string.h>

#include "tools/gdrcheck/merge/devices.h"

static size_t shared_names(const struct device_list *a, const struct device_list *b)
{
    size_t count = 0;
    FOR_EACH(nic, *a)
        count += find_device(b, nic->name) != NULL;
    return count;
}

static bool named_alike(const struct device_list *a, const struct device_list *b)
{
    return a->count == b->count && shared_names(a, b) == a->count;
}

/* Then the addresses decide, since a new kernel may give the same names in another order. */
static bool placed_alike(const struct device_list *a, const struct device_list *b)
{
    size_t count = 0;
    FOR_EACH(ours, *a)
        FOR_EACH(theirs, *b)
            if (same(ours->pci, theirs->pci)) {
                count++;
                break;
            }
    return count == a->count;
}

/* The commonest number of NICs other than none; the larger of two that are as common. */
static size_t usual_count(const struct cluster *cluster)
{
    size_t most = 0, usual = 0;
    FOR_EACH(member, cluster->members)
        most = member->saved.nics.count > most ? member->saved.nics.count : most;
    size_t *nodes_with = allocate((most + 1) * sizeof *nodes_with);
    FOR_EACH(member, cluster->members)
        nodes_with[member->saved.nics.count] += member->saved.nics.count > 0;
    for (size_t count = 1; count <= most; count++)
        usual = nodes_with[count] >= nodes_with[usual] ? count : usual;
    free(nodes_with);
    return usual;
}

/* A majority vote in one pass: it finds the names that over half have, or else some node's. */
static const struct device_list *typical_nics(const struct cluster *cluster)
{
    const struct device_list *leader = NULL;
    size_t count = usual_count(cluster), lead = 0;
    FOR_EACH(member, cluster->members) {
        if (member->saved.nics.count != count)
            continue;
        if (!lead)
            leader = &member->saved.nics;
        lead = named_alike(leader, &member->saved.nics) ? lead + 1 : lead - 1;
    }
    return leader;
}

static int by_place(const void *left, const void *right)
{
    const struct saved_device *a = *(struct saved_device *const *)left;
    const struct saved_device *b = *(struct saved_device *const *)right;
    int order = strcmp(a->pci, b->pci);
    return order ? order : strverscmp(a->name, b->name);
}

/* The NICs in PCI order, without those that have a name in `except`. NULL ends the list. */
static struct saved_device **by_address(const struct device_list *nics,
                                        const struct device_list *except)
{
    struct saved_device **sorted = allocate((nics->count + 1) * sizeof *sorted);
    size_t count = 0;
    FOR_EACH(nic, *nics)
        if (!find_device(except, nic->name))
            sorted[count++] = nic;
    qsort(sorted, count, sizeof *sorted, by_place);
    return sorted;
}

/*
 * As many NICs as usual are paired in PCI order. With one missing that would shift the rest, so
 * then names decide, then addresses, and order only for what remains.
 */
static void pair_nics(const struct device_list *nics, const struct device_list *typical)
{
    const struct device_list none = {0};
    bool as_many = nics->count == typical->count;
    struct saved_device **ours = by_address(nics, as_many ? &none : typical);
    struct saved_device **theirs = by_address(typical, as_many ? &none : nics);
    bool *taken = allocate(typical->count), *paired = allocate(nics->count);
    for (int by_order = as_many; by_order <= 1; by_order++)
        for (size_t i = 0; ours[i]; i++)
            for (size_t j = 0; theirs[j] && !paired[i]; j++)
                if (!taken[j] && (by_order || same(ours[i]->pci, theirs[j]->pci))) {
                    ours[i]->alias = theirs[j]->name;
                    paired[i] = taken[j] = true;
                }
    free(paired);
    free(taken);
    free(theirs);
    free(ours);
}

void give_nic_aliases(struct cluster *cluster)
{
    const struct device_list *typical = typical_nics(cluster);
    FOR_EACH(member, cluster->members)
        if (typical && (!named_alike(typical, &member->saved.nics) ||
                        placed_alike(typical, &member->saved.nics)))
            pair_nics(&member->saved.nics, typical);
}

const char *aliased_id(struct texts *texts, const struct member *member,
                       const struct result *result)
{
    const struct saved_device *nic =
        find_device(&member->saved.nics, cell_value(&result->cell, "nic"));
    if (!nic || nic->alias == nic->name)
        return result->id;
    size_t length = strlen(nic->name);
    for (const char *at = strchr(result->id, '['); at; at = strchr(at + 1, ','))
        if (starts_with(at + 1, nic->name) && (at[length + 1] == ',' || at[length + 1] == ']'))
            return texts_take(texts, format_text("%.*s%s%s", (int)(at + 1 - result->id), result->id,
                                                 nic->alias, at + 1 + length));
    return result->id;
}

const char *aliased_key(struct texts *texts, const struct member *member, const char *key)
{
    const char *dot = strrchr(key, '.');
    FOR_EACH(nic, member->saved.nics)
        if (nic->alias != nic->name && starts_with(key, nic->name) &&
            key + strlen(nic->name) == dot)
            return texts_take(texts, format_text("%s%s", nic->alias, dot));
    return key;
}
