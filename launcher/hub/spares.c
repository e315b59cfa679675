#include "launcher/hub/spares.h"

#include "common/environment.h"
#include "common/hostlist.h"
#include "common/limits.h"
#include "launcher/hub/nodes.h"
#include "launcher/hub/sched/line_share.h"
#include "placement/request/setting_value.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool can_stand_in(const struct hub *hub, size_t spare, size_t old,
                         const struct layout *layout, const struct resources *offer)
{
    const struct node *node = &hub->allocation->nodes[spare], *like = &hub->allocation->nodes[old];
    return ledger_node_state(hub->ledger, spare) == NODE_IS_UP && nodes_silence(hub, spare) == 0 &&
           node->machine == like->machine && node->component == like->component &&
           hwloc_bitmap_isincluded(layout->step_cpus, node->held.cpus) &&
           hwloc_bitmap_isincluded(layout->step_gpus, node->held.gpus) &&
           resources_include(&offer[spare], &layout->claim);
}

/* Whether -x, -C and their like would let the step have the node. One that names its nodes keeps
 * to them. */
static bool is_allowed(const struct step *step, size_t spare, const struct layout *layout)
{
    const struct request *asked = step->ticket.parts[layout->slots[0].part];
    if (request_strongest(asked, SET_NODELIST))
        return false;
    const struct allocation *allocation = step->hub->allocation;
    const struct setting_value *skipped = request_strongest(asked, SET_RELATIVE);
    if (skipped &&
        (spare < skipped->number || allocation->nodes[spare - skipped->number].component !=
                                        allocation->nodes[spare].component))
        return false;
    const struct setting needed = {
        SET_NODELIST, allocation->nodes[spare].name, {FROM_COMMAND_LINE, "--retries"}};
    struct request *request = request_copy_without(asked, SET_RELATIVE);
    const struct placement_input input = {
        .part_count = 1, .parts = &request, .allocation = allocation};
    struct plan *plan = NULL;
    struct error unused;
    const bool fits = request_add(request, &needed, &unused) &&
                      plan_create(&input, &plan, &unused) == PLAN_PLACED;
    plan_destroy(plan);
    request_destroy(request);
    return fits;
}

size_t spare_for(const struct step *step, const struct plan *plan, size_t index,
                 hwloc_const_bitmap_t unfit, hwloc_const_bitmap_t suspect)
{
    const struct hub *hub = step->hub;
    if (line_around(&step->ticket.claim))
        return NO_SPARE;
    const struct layout *layout = &plan->layouts[plan->nodes[index].layout];
    hwloc_bitmap_t taken = must(hwloc_bitmap_dup(unfit));
    for (size_t i = 0; i < plan->node_count; i++)
        hwloc_bitmap_set(taken, (unsigned)plan->nodes[i].node);
    const struct resources *offer =
        ledger_offer(hub->ledger, &(struct ledger_query){.asker = &step->ticket.claim});

    size_t best = NO_SPARE;
    for (unsigned node = 0; node < hub->allocation->node_count; node++) {
        const bool is_suspect = hwloc_bitmap_isset(suspect, node);
        if (hwloc_bitmap_isset(taken, node) || (is_suspect && best != NO_SPARE) ||
            !can_stand_in(hub, node, plan->nodes[index].node, layout, offer) ||
            !is_allowed(step, node, layout))
            continue;
        best = node;
        if (!is_suspect)
            break;
    }
    hwloc_bitmap_free(taken);
    return best;
}

bool rival_has_place(const struct step *step, const struct plan *plan, size_t index)
{
    struct ledger *ledger = step->hub->ledger;
    const size_t node = plan->nodes[index].node;
    if (!ledger_has_foreign(ledger, node))
        return false;
    const struct resources *offer =
        ledger_offer(ledger, &(struct ledger_query){.asker = &step->ticket.claim});
    return !resources_include(&offer[node], &plan->layouts[plan->nodes[index].layout].claim);
}

static void swap_in_list(struct strings *environment, const char *name, const char *old,
                         const char *spare)
{
    const char *list = environment_get(environment, name);
    struct strings hosts = {0};
    if (list && hostlist_expand(&hosts, list, MAX_NODES, &(struct error){0})) {
        const size_t a = strings_find(&hosts, old), b = strings_find(&hosts, spare);
        if (a < hosts.count && b < hosts.count) {
            char *first = hosts.items[a];
            hosts.items[a] = hosts.items[b];
            hosts.items[b] = first;
            char *folded = hostlist_fold(&hosts);
            environment_set(environment, name, folded);
            free(folded);
        }
    }
    strings_free(&hosts);
}

/* The length of the IPv4 address at the start of the text, unless that is on loopback; else 0. */
static size_t length_of_number(const char *address)
{
    const size_t length = strspn(address, "0123456789.");
    return strchr(":", address[length]) && !starts_with(address, "127.") ? length : 0;
}

/* A script may have put a domain, a network's suffix or a port after the host's name. A number can
 * only be that of rank 0's host. */
static void swap_in_address(struct strings *environment, const char *name, const char *old,
                            const char *spare, bool has_first_rank)
{
    const char *address = environment_get(environment, name);
    if (!address)
        return;
    const char *rest = starts_with(address, old) ? address + strlen(old) : NULL;
    const bool has_name =
        rest && (strchr(".-:", *rest) || (has_first_rank && isalpha((unsigned char)*rest)));
    const size_t length = has_name ? strlen(old) : has_first_rank ? length_of_number(address) : 0;
    if (length == 0)
        return;
    char *moved = xasprintf("%s%s", spare, address + length);
    environment_set(environment, name, moved);
    free(moved);
}

void swap_hosts_in_variables(struct launch *launch, const char *old, const char *spare,
                             bool has_first_rank)
{
    /* A heterogeneous job has a list for each component. */
    static const char *const host_lists[] = {"SLURM_JOB_NODELIST*", "SLURM_NODELIST*", NULL};
    for (size_t i = 0; i < launch->program_count; i++) {
        struct strings *environment = &launch->programs[i].environment;
        for (size_t entry = 0; entry < environment->count; entry++)
            if (entry_matches(environment->items[entry], host_lists))
                swap_in_list(environment, environment->items[entry], old, spare);
        swap_in_address(environment, "MASTER_ADDR", old, spare, has_first_rank);
        swap_in_address(environment, "JAX_COORDINATOR_ADDRESS", old, spare, has_first_rank);
    }
}

/* Steps that are placed by hand, or have one node, may rely on a master that another step runs. */
static bool may_expect_first_node(const struct step *step)
{
    const struct request *request = step->ticket.parts[0];
    return !step_outer(step) && !step->ticket.claim.is_line &&
           (step->plan->node_count > 1 || step->command->tries) &&
           !request_strongest(request, SET_NODELIST) && !request_strongest(request, SET_RELATIVE);
}

void stand_in_for_first_node(const struct step *step, struct launch *launch)
{
    const struct node *nodes = step->hub->allocation->nodes;
    const size_t own = step->plan->nodes[step->plan->node_of_rank[0]].node;
    const size_t first = step->ticket.node_order ? step->ticket.node_order[0] : 0;
    if (own != first && ledger_node_state(step->hub->ledger, first) >= NODE_IS_DRAINED &&
        may_expect_first_node(step))
        swap_hosts_in_variables(launch, nodes[first].name, nodes[own].name, true);
}
