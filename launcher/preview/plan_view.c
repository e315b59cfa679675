#include "launcher/preview/plan_view.h"

#include "common/buffer.h"
#include "common/hostlist.h"
#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/report/phrase.h"

enum { MOST_GROUPS_SHOWN = 10 };

void plan_view_init(struct plan_view *view, const struct plan *plan,
                    const struct allocation *allocation, bool complete, bool coloured)
{
    *view = (struct plan_view){
        .plan = plan,
        .groups = xcalloc(plan->layout_count, sizeof *view->groups),
        .shown_count = MIN(plan->layout_count, complete ? SIZE_MAX : MOST_GROUPS_SHOWN),
        .has_components = allocation->component_count > 1,
        .abridged = !complete,
        .coloured = coloured,
    };
    size_t *seen = xcalloc(plan->node_count, sizeof *seen);
    for (uint32_t rank = 0; rank < plan->task_count; rank++) {
        const struct plan_node *entry = &plan->nodes[plan->node_of_rank[rank]];
        const struct node *node = &allocation->nodes[entry->node];
        const size_t local_rank = seen[plan->node_of_rank[rank]]++;
        struct node_group *group = &view->groups[entry->layout];
        if (!group->first) {
            group->first = node;
            group->layout = &plan->layouts[entry->layout];
            group->ranks = xcalloc(group->layout->task_count, sizeof *group->ranks);
        }
        if (group->first == node)
            group->ranks[local_rank] = rank;
        else if (local_rank == 0)
            strings_add(&group->others, node->name);
    }
    free(seen);
}

void plan_view_free(struct plan_view *view)
{
    for (size_t i = 0; i < view->plan->layout_count; i++) {
        free(view->groups[i].ranks);
        strings_free(&view->groups[i].others);
    }
    free(view->groups);
}

void print_totals(FILE *out, const struct plan_view *view)
{
    fprintf(out, "%s on %s\n", counted(view->plan->task_count, "task").text,
            counted(view->plan->node_count, "node").text);
}

void print_other_nodes(FILE *out, const struct node_group *group)
{
    enum { MOST_SHOWN = 200 };
    if (group->others.count == 0)
        return;
    char *names = hostlist_fold(&group->others);
    fprintf(out, "... and the same as %s on %s: %.*s%s\n", group->first->name,
            counted(group->others.count, "more node").text, MOST_SHOWN, names,
            strlen(names) > MOST_SHOWN ? "..." : "");
    free(names);
}

void print_groups_not_shown(FILE *out, const struct plan_view *view)
{
    size_t nodes = 0;
    for (size_t i = view->shown_count; i < view->plan->layout_count; i++)
        nodes += 1 + view->groups[i].others.count;
    if (nodes)
        fprintf(out, "... and %s of other kinds, which -v shows\n", counted(nodes, "node").text);
}

static char *describe_cpus(const struct slot *slot, const struct machine *machine, bool by_core)
{
    hwloc_bitmap_t places = bitmap_create();
    for (EACH_MEMBER(number, slot->cpus)) {
        const struct machine_cpu *cpu = machine_cpu_numbered(machine, number);
        if (!cpu)
            continue;
        hwloc_bitmap_set(places, by_core ? cpu->core : cpu->numa);
    }
    char *text = bitmap_format(places);
    hwloc_bitmap_free(places);
    return text;
}

char *slot_cores(const struct slot *slot, const struct machine *machine)
{
    return describe_cpus(slot, machine, true);
}

char *slot_domains(const struct slot *slot, const struct machine *machine)
{
    return describe_cpus(slot, machine, false);
}

char *slot_gpus(const struct slot *slot)
{
    struct buffer text = {0};
    for (size_t i = 0; i < slot->gpu_count; i++)
        buffer_printf(&text, "%s%u", i ? "," : "", slot->gpus[i]);
    return buffer_take(&text);
}

char *slot_nics(const struct slot *slot, const struct machine *machine, const char *quote)
{
    hwloc_bitmap_t nics = bitmap_create();
    machine_nearest_nics(machine, slot->cpus, nics);
    struct buffer text = {0};
    for (EACH_MEMBER(nic, nics))
        buffer_printf(&text, "%s%s%s%s", text.length ? "," : "", quote, machine->nics[nic].name,
                      quote);
    hwloc_bitmap_free(nics);
    return buffer_take(&text);
}
