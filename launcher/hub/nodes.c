#include "launcher/hub/nodes.h"

#include "common/hostlist.h"
#include "common/log.h"
#include "common/number.h"
#include "launcher/hub/command.h"

#include <stdlib.h>
#include <string.h>

void nodes_set_lost(struct hub *hub, uint32_t node, bool lost)
{
    struct node *changed = &hub->allocation->nodes[node];
    if (changed->lost == lost)
        return;
    log_debug("node %s is %s", changed->name, lost ? "lost" : "back");
    changed->lost = lost;
    queue_reconsider_nodes(hub->queue);
    hub_review(hub);
}

void nodes_set_aside_busy(const struct step *step)
{
    for (size_t i = 0; i < step->plan->node_count; i++)
        if (claim_holds_node(&step->ticket.claim, i))
            nodes_set_lost(step->hub, step->nodes[i].agent, true);
}

/* NULL if there would be none. */
static struct plan *plan_with_all_nodes(const struct step *step)
{
    struct allocation whole = *step->hub->allocation;
    whole.nodes = xcalloc(whole.node_count, sizeof *whole.nodes);
    for (size_t i = 0; i < whole.node_count; i++) {
        whole.nodes[i] = step->hub->allocation->nodes[i];
        whole.nodes[i].lost = false;
    }
    const struct placement_input input = {
        .part_count = step->ticket.part_count, .parts = step->ticket.parts, .allocation = &whole};
    struct plan *plan = NULL;
    if (plan_create(&input, &plan, &(struct error){0}) != PLAN_PLACED)
        plan = NULL;
    free(whole.nodes);
    return plan;
}

void nodes_warn_if_smaller(const struct step *step)
{
    const struct allocation *allocation = step->hub->allocation;
    struct strings lost = {0};
    for (size_t i = 0; i < allocation->node_count; i++)
        if (allocation->nodes[i].lost)
            strings_add(&lost, allocation->nodes[i].name);

    struct plan *whole = lost.count > 0 ? plan_with_all_nodes(step) : NULL;
    const struct plan *plan = step->plan;
    if (whole && (whole->task_count > plan->task_count || whole->node_count > plan->node_count)) {
        char *names = hostlist_fold(&lost);
        char *text =
            xasprintf("it runs %zu task%s on %zu node%s instead of %zu on %zu, because "
                      "the job has lost %.200s; with -N and -n it would be refused",
                      plan->task_count, plural(plan->task_count), plan->node_count,
                      plural(plan->node_count), whole->task_count, whole->node_count, names);
        command_complain(step->command, text);
        free(text);
        free(names);
    }
    plan_destroy(whole);
    strings_free(&lost);
}
