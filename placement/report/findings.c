#include "placement/report/findings.h"

#include "common/buffer.h"
#include "placement/model/bitmap.h"
#include "placement/report/phrase.h"

static void find_idle_and_shared(const struct layout *layout, const struct node *node,
                                 struct strings *sentences)
{
    const struct machine *machine = node->machine;
    hwloc_bitmap_t used = bitmap_create(), shared = bitmap_create(), cores = bitmap_create();
    for (size_t i = 0; i < layout->task_count; i++) {
        hwloc_bitmap_copy(cores, layout->slots[i].cpus);
        machine_add_siblings(machine, cores);
        for (EACH_MEMBER(cpu, cores))
            hwloc_bitmap_set(hwloc_bitmap_isset(used, (unsigned)cpu) ? shared : used,
                             (unsigned)cpu);
    }
    hwloc_bitmap_andnot(cores, node->held.cpus, used);
    if (!hwloc_bitmap_iszero(cores))
        say_once(sentences, "Idle cores", "the step leaves %zu of the job's %zu on %s (CPUs %s)",
                 machine_count_cores(machine, cores), machine_count_cores(machine, node->held.cpus),
                 node->name, members(cores).text);
    hwloc_bitmap_and(shared, shared, node->held.cpus);
    if (!hwloc_bitmap_iszero(shared))
        say_once(sentences, "Shared cores", "several tasks may run on %zu of them on %s (CPUs %s)",
                 machine_count_cores(machine, shared), node->name, members(shared).text);
    hwloc_bitmap_free(used);
    hwloc_bitmap_free(shared);
    hwloc_bitmap_free(cores);
}

static void find_far_gpus(const struct layout *layout, const struct node *node,
                          struct strings *sentences)
{
    for (size_t i = 0; i < layout->task_count; i++) {
        const struct slot *slot = &layout->slots[i];
        bool has_near = slot->gpu_count == 0;
        for (size_t gpu = 0; gpu < slot->gpu_count; gpu++)
            has_near |=
                hwloc_bitmap_intersects(slot->cpus, node->machine->gpus[slot->gpus[gpu]].near) != 0;
        if (!has_near)
            say_once(sentences, "Far GPU",
                     "local rank %zu on %s runs on CPUs %s, but GPU %u is near %s", i, node->name,
                     members(slot->cpus).text, slot->gpus[0],
                     members(node->machine->gpus[slot->gpus[0]].near).text);
    }
}

static size_t fast_cores_of(const struct slot *slot, const struct machine *machine,
                            hwloc_const_bitmap_t slow)
{
    hwloc_bitmap_t fast = bitmap_copy(slot->cpus);
    hwloc_bitmap_andnot(fast, fast, slow);
    const size_t count = machine_count_cores(machine, fast);
    hwloc_bitmap_free(fast);
    return count;
}

static struct phrase kinds_of_core(const struct layout *layout, size_t task,
                                   const struct machine *machine, hwloc_const_bitmap_t slow)
{
    const struct slot *slot = &layout->slots[task];
    const size_t fast = fast_cores_of(slot, machine, slow);
    return phrase("local rank %zu has %zu fast and %zu slow", task, fast,
                  machine_count_cores(machine, slot->cpus) - fast);
}

/* Names the tasks with most and fewest fast cores. */
static void find_slow_cores(const struct layout *layout, const struct node *node,
                            struct strings *sentences)
{
    const struct machine *machine = node->machine;
    hwloc_bitmap_t slow = bitmap_create();
    machine_list_slow_cpus(machine, slow);
    if (hwloc_bitmap_intersects(slow, layout->step_cpus)) {
        size_t best = 0, worst = 0;
        for (size_t task = 1; task < layout->task_count; task++) {
            const size_t fast = fast_cores_of(&layout->slots[task], machine, slow);
            if (fast > fast_cores_of(&layout->slots[best], machine, slow))
                best = task;
            if (fast < fast_cores_of(&layout->slots[worst], machine, slow))
                worst = task;
        }
        struct phrase tasks = kinds_of_core(layout, best, machine, slow);
        if (worst != best)
            tasks =
                phrase("%s, but %s", tasks.text, kinds_of_core(layout, worst, machine, slow).text);
        say_once(sentences, "Fast and slow cores", "CPUs %s of %s are slow; %s", members(slow).text,
                 node->name, tasks.text);
    }
    hwloc_bitmap_free(slow);
}

static void find_nearest_nics(const struct layout *layout, const struct node *node,
                              struct strings *sentences)
{
    const struct machine *machine = node->machine;
    if (machine->nic_count == 0 || has_topic(sentences, "Nearest NICs"))
        return;
    hwloc_bitmap_t *tasks_near = bitmaps_create(machine->nic_count);
    hwloc_bitmap_t nics = bitmap_create();
    for (unsigned task = 0; task < layout->task_count; task++) {
        machine_nearest_nics(machine, layout->slots[task].cpus, nics);
        for (EACH_MEMBER(nic, nics))
            hwloc_bitmap_set(tasks_near[nic], task);
    }
    struct buffer text = {0};
    for (size_t nic = 0; nic < machine->nic_count; nic++)
        if (!hwloc_bitmap_iszero(tasks_near[nic]))
            buffer_printf(&text, "%s%s for %s", text.length ? "; " : "", machine->nics[nic].name,
                          members(tasks_near[nic]).text);
    say_once(sentences, "Nearest NICs", "by local rank on %s, %s", node->name, buffer_text(&text));
    buffer_free(&text);
    hwloc_bitmap_free(nics);
    bitmaps_destroy(tasks_near, machine->nic_count);
}

void explain_findings(const struct plan *plan, const struct allocation *allocation,
                      struct strings *sentences)
{
    /* Each finding is told of one node, so a sample will do where thousands differ. Layouts are
     * numbered in the order of their first nodes. */
    enum { MOST_LAYOUTS_EXAMINED = 256 };
    size_t next = 0;
    for (size_t i = 0; i < plan->node_count && next < MOST_LAYOUTS_EXAMINED; i++) {
        if (plan->nodes[i].layout != next)
            continue;
        const struct layout *layout = &plan->layouts[next++];
        const struct node *node = &allocation->nodes[plan->nodes[i].node];
        find_nearest_nics(layout, node, sentences);
        find_idle_and_shared(layout, node, sentences);
        find_slow_cores(layout, node, sentences);
        find_far_gpus(layout, node, sentences);
    }
}
