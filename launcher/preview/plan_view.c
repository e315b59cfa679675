#include "launcher/preview/plan_view.h"

#include "common/buffer.h"
#include "common/hostlist.h"
#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/report/phrase.h"

enum { MOST_KINDS_SHOWN = 10 };

void view_init(struct view *view, const struct plan *plan, const struct allocation *allocation,
               bool complete, bool coloured)
{
    *view = (struct view){
        .plan = plan,
        .kinds = xcalloc(plan->layout_count, sizeof *view->kinds),
        .shown_count = MIN(plan->layout_count, complete ? SIZE_MAX : MOST_KINDS_SHOWN),
        .abridged = !complete,
        .coloured = coloured,
    };
    size_t *seen = xcalloc(plan->node_count, sizeof *seen);
    for (uint32_t rank = 0; rank < plan->task_count; rank++) {
        const struct plan_node *entry = &plan->nodes[plan->node_of_rank[rank]];
        const struct node *node = &allocation->nodes[entry->node];
        const size_t local_rank = seen[plan->node_of_rank[rank]]++;
        struct kind *kind = &view->kinds[entry->layout];
        if (!kind->first) {
            kind->first = node;
            kind->layout = &plan->layouts[entry->layout];
            kind->ranks = xcalloc(kind->layout->task_count, sizeof *kind->ranks);
        }
        if (kind->first == node)
            kind->ranks[local_rank] = rank;
        else if (local_rank == 0)
            strings_add(&kind->others, node->name);
    }
    free(seen);
}

void view_free(struct view *view)
{
    for (size_t i = 0; i < view->plan->layout_count; i++) {
        free(view->kinds[i].ranks);
        strings_free(&view->kinds[i].others);
    }
    free(view->kinds);
}

void print_totals(FILE *out, const struct view *view)
{
    fprintf(out, "%s on %s\n", counted(view->plan->task_count, "task").text,
            counted(view->plan->node_count, "node").text);
}

void print_other_nodes(FILE *out, const struct kind *kind)
{
    enum { MOST_SHOWN = 200 };
    if (kind->others.count == 0)
        return;
    char *names = hostlist_fold(&kind->others);
    fprintf(out, "... and the same as %s on %s: %.*s%s\n", kind->first->name,
            counted(kind->others.count, "more node").text, MOST_SHOWN, names,
            strlen(names) > MOST_SHOWN ? "..." : "");
    free(names);
}

void print_kinds_not_shown(FILE *out, const struct view *view)
{
    size_t nodes = 0;
    for (size_t i = view->shown_count; i < view->plan->layout_count; i++)
        nodes += 1 + view->kinds[i].others.count;
    if (nodes)
        fprintf(out, "... and %s of other kinds, which -v shows\n", counted(nodes, "node").text);
}

static char *describe_cpus(const struct slot *slot, const struct machine *machine, bool by_core)
{
    hwloc_bitmap_t places = bitmap_create();
    for (size_t i = 0; i < machine->cpu_count; i++) {
        const struct machine_cpu *cpu = &machine->cpus[i];
        if (hwloc_bitmap_isset(slot->cpus, cpu->number))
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
