/* Which NICs of different nodes belong to one rail. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "tools/gdrcheck/fabric/partners.h"

#define NO_RAIL UINT_MAX

struct nics {
    ARRAY(struct end *) list; /* the first end of each NIC of one node, in order of address */
};

static int by_place(const void *a, const void *b)
{
    const struct end *left = a, *right = b;
    if (left->node != right->node)
        return left->node < right->node ? -1 : 1;
    int order = strcmp(left->pci, right->pci);
    order = order ? order : strverscmp(left->nic, right->nic);
    return order ? order : strverscmp(left->gpu, right->gpu);
}

static int by_rail(const void *a, const void *b)
{
    const struct end *left = a, *right = b;
    return left->rail == right->rail ? by_place(a, b) : left->rail < right->rail ? -1 : 1;
}

static bool shares_nic_with_previous(const struct tournament *tournament, const struct end *end)
{
    return end > tournament->ends.items && end[-1].node == end->node && same(end[-1].nic, end->nic);
}

static void take_if_free(const struct nics *nics, struct end *nic, size_t rail)
{
    FOR_EACH(other, nics->list)
        if ((*other)->rail == rail)
            return;
    if (nic->rail == NO_RAIL)
        nic->rail = (unsigned)rail;
}

/* On a node with another number of NICs, their order would shift those after the gap. */
static void number_like(const struct nics *nics, const struct nics *usual)
{
    for (int by_name = 0; by_name < 2 && nics->list.count != usual->list.count; by_name++)
        FOR_EACH(nic, nics->list)
            FOR_EACH(model, usual->list)
                if (by_name ? same((*nic)->nic, (*model)->nic)
                            : *(*nic)->pci && same((*nic)->pci, (*model)->pci))
                    take_if_free(nics, *nic, (size_t)(model - usual->list.items));
    FOR_EACH(nic, nics->list)
        for (size_t rail = 0; (*nic)->rail == NO_RAIL; rail++)
            take_if_free(nics, *nic, rail);
}

/* The first node with the most common number of NICs; the larger number, if two are as common. */
static const struct nics *usual_node(const struct nics *nodes, size_t count, size_t most_nics)
{
    size_t *with = allocate((most_nics + 1) * sizeof *with);
    for (size_t i = 0; i < count; i++)
        with[nodes[i].list.count]++;
    const struct nics *usual = nodes;
    for (size_t i = 0; i < count; i++) {
        size_t own = nodes[i].list.count, best = usual->list.count;
        if (with[own] > with[best] || (with[own] == with[best] && own > best))
            usual = &nodes[i];
    }
    free(with);
    return usual;
}

void number_rails(struct tournament *tournament)
{
    struct end *ends = tournament->ends.items;
    if (!ends)
        return;
    qsort(ends, tournament->ends.count, sizeof *ends, by_place);
    ARRAY(struct nics) nodes = {0};
    FOR_EACH(end, tournament->ends) {
        end->rail = NO_RAIL;
        end->best = NOT_HELD;
        if (!nodes.count || end[-1].node != end->node)
            PUSH(nodes, (struct nics){0});
        if (!shares_nic_with_previous(tournament, end))
            PUSH(nodes.items[nodes.count - 1].list, end);
    }
    const struct nics *usual = usual_node(nodes.items, nodes.count, tournament->ends.count);
    FOR_EACH(node, nodes)
        number_like(node, usual);
    FOR_EACH(node, nodes)
        free(node->list.items);
    free(nodes.items);

    FOR_EACH(end, tournament->ends) {
        if (shares_nic_with_previous(tournament, end))
            end->rail = end[-1].rail;
        if (end->rail >= tournament->rails)
            tournament->rails = end->rail + 1;
    }
    qsort(ends, tournament->ends.count, sizeof *ends, by_rail);
    FOR_EACH(end, tournament->ends)
        end->port = shares_nic_with_previous(tournament, end) ? end[-1].port : end;
}

void tournament_free(struct tournament *tournament)
{
    FOR_EACH(end, tournament->ends) {
        free(end->gpu);
        free(end->nic);
        free(end->pci);
        free(end->history.items);
    }
    free(tournament->ends.items);
}
