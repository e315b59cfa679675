/* A node is laid out in four steps: the step's GPUs and each task's, the CPUs that go with those,
 * the claim that keeps other steps off them, and at last each task's binding, which may be wider
 * than its own CPUs. An explicit map of CPUs is read first of all, since GPUs then follow it. */
#include "placement/tasks/node_layout.h"

#include "common/limits.h"
#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/report/phrase.h"
#include "placement/report/refusal.h"
#include "placement/tasks/node_assignment.h"
#include "placement/tasks/slot_sets.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

static void list_domains(const struct machine *machine, hwloc_const_bitmap_t cpus,
                         hwloc_bitmap_t domains)
{
    for (size_t i = 0; i < machine->cpu_count; i++)
        if (hwloc_bitmap_isset(cpus, machine->cpus[i].number))
            hwloc_bitmap_set(domains, machine->cpus[i].numa);
}

static void list_cpus_of_domains(const struct machine *machine, hwloc_const_bitmap_t domains,
                                 hwloc_bitmap_t cpus)
{
    for (size_t i = 0; i < machine->cpu_count; i++)
        if (hwloc_bitmap_isset(domains, machine->cpus[i].numa))
            hwloc_bitmap_set(cpus, machine->cpus[i].number);
}

/* Adds the CPUs of the `rank`th of the NUMA domains in which the program has some, starting again
 * after the last. */
static void add_domain_by_rank(const struct node_assignment *assignment, size_t rank,
                               hwloc_bitmap_t cpus)
{
    hwloc_bitmap_t domains = bitmap_create();
    list_domains(assignment->machine, assignment->capacity->own.all.cpus, domains);
    hwloc_bitmap_only(domains, bitmap_member(domains, rank % bitmap_size(domains)));
    list_cpus_of_domains(assignment->machine, domains, cpus);
    hwloc_bitmap_free(domains);
}

static void read_region(const struct node_assignment *assignment, size_t task,
                        hwloc_bitmap_t region)
{
    const struct bind_option *binding = &assignment->options->cpu_method_cause->binding;
    if (binding->method == BIND_LISTED) {
        hwloc_bitmap_copy(region, bind_option_entry(binding, task));
    } else if (binding->method == BIND_LISTED_DOMAINS) {
        list_cpus_of_domains(assignment->machine, bind_option_entry(binding, task), region);
    } else {
        add_domain_by_rank(assignment, task, region);
    }
}

static bool fail_outside_job(const struct node_assignment *assignment, size_t task,
                             struct error *error)
{
    const struct setting_value *bind = assignment->options->cpu_method_cause;
    const struct node_capacity *capacity = assignment->capacity;
    hwloc_bitmap_t domains = bitmap_create();
    list_domains(assignment->machine, capacity->own.all.cpus, domains);
    fail(error,
         "%s gives local rank %zu %s %s, but on %s %s CPUs %s, which are %s in NUMA domains %s. "
         "Try --cpu-bind=cores, or a job with whole nodes (--exclusive)",
         bind->label, task, bind->binding.method == BIND_LISTED ? "CPUs" : "NUMA domains",
         members(bind_option_entry(&bind->binding, task)).text, assignment->node->name,
         capacity->earlier ? "the programs before ':' leave" : "the job holds",
         members(capacity->own.all.cpus).text,
         cores_and_threads(assignment->machine, capacity->own.all.cpus).text,
         members(domains).text);
    hwloc_bitmap_free(domains);
    return false;
}

static bool read_regions(struct node_assignment *assignment, struct error *error)
{
    const enum bind_method method = assignment->options->cpu_method;
    hwloc_const_bitmap_t own = assignment->capacity->own.all.cpus;
    if (method != BIND_LISTED && method != BIND_LISTED_DOMAINS && method != BIND_RANK_DOMAIN)
        return true;
    assignment->regions = bitmaps_create(assignment->task_count);
    for (size_t task = 0; task < assignment->task_count; task++) {
        hwloc_bitmap_t region = assignment->regions[task];
        read_region(assignment, task, region);
        if (!hwloc_bitmap_intersects(region, own))
            return fail_outside_job(assignment, task, error);
        if (method == BIND_LISTED && !hwloc_bitmap_isincluded(region, own))
            say_once(assignment->notes, assignment->options->cpu_method_cause->label,
                     "tasks get only the part of their masks that the job holds, on %s %s",
                     assignment->node->name, members(own).text);
        hwloc_bitmap_and(region, region, own);
    }
    return true;
}

/* Claims are whole cores, so that steps side by side never share one. */
static bool make_claim(const struct node_assignment *assignment, struct resources *claim,
                       struct error *error)
{
    const struct effective_options *options = assignment->options;
    const struct node_capacity *capacity = assignment->capacity;
    const size_t tasks = assignment->task_count, gpus = bitmap_size(assignment->step_gpus);
    hwloc_bitmap_copy(claim->cpus, assignment->step_cpus);
    if (!hwloc_bitmap_isequal(claim->cpus, capacity->own.all.cpus))
        machine_add_siblings(assignment->machine, claim->cpus);
    hwloc_bitmap_and(claim->cpus, claim->cpus, capacity->own.all.cpus);
    if (step_claims_gpus(options))
        hwloc_bitmap_copy(claim->gpus, assignment->step_gpus);
    claim->memory_mib = memory_needed(options, capacity, tasks, gpus);

    if (claim->memory_mib > capacity->idle.all.memory_mib)
        return fail_limit(error, options, assignment->node, capacity, LIMIT_MEMORY, tasks, gpus);
    if (assignment->node->held.memory_mib &&
        claim->memory_mib < memory_asked(options, capacity, tasks, gpus))
        say_once(assignment->notes, effective_memory(options)->label,
                 "shrinks to the %" PRIu64 " MiB that the job has on %s", claim->memory_mib,
                 assignment->node->name);
    /* Tasks must not come out smaller, or share, only because other steps are running. */
    bool is_degraded = capacity->idle.threads < capacity->own.threads &&
                       (assignment->oversubscribed || assignment->split_cores);
    for (size_t task = 0; task < tasks; task++)
        is_degraded |= hwloc_bitmap_iszero(assignment->own_cpus[task]) != 0;
    if (is_degraded || !hwloc_bitmap_isincluded(claim->cpus, capacity->idle.all.cpus))
        return fail(error, "other steps use the CPUs of %s", assignment->node->name);
    return true;
}

/* Whether --cpu-bind itself asks for single threads, rather than an option that implies them. */
static bool asks_for_threads(const struct effective_options *options)
{
    const enum bind_method method = options->cpu_method;
    return options->value[SET_CPU_BIND] &&
           (method == BIND_THREADS || method == BIND_RANK || method == BIND_LISTED);
}

/* Gives back the threads that a CPU stood for, where CPUs are cores. */
static void add_threads_of_cores(const struct node_assignment *assignment, hwloc_bitmap_t cpus)
{
    hwloc_bitmap_t threads = bitmap_copy(cpus);
    machine_add_siblings(assignment->machine, threads);
    machine_limit_threads(assignment->machine, assignment->options->threads_per_core, threads);
    hwloc_bitmap_or(cpus, cpus, threads);
    hwloc_bitmap_free(threads);
}

static void bind_cpus(const struct node_assignment *assignment, size_t task,
                      hwloc_const_bitmap_t claimed, hwloc_bitmap_t cpus)
{
    hwloc_bitmap_copy(cpus, assignment->own_cpus[task]);
    switch (assignment->options->cpu_method) {
    case BIND_NONE:
        hwloc_bitmap_copy(cpus, assignment->step_cpus);
        break;
    case BIND_CORES:
        machine_add_siblings(assignment->machine, cpus);
        break;
    case BIND_SOCKETS:
        machine_widen_to(assignment->machine, assignment->options->socket, cpus);
        break;
    case BIND_DOMAINS:
        machine_widen_to(assignment->machine, LEVEL_NUMA, cpus);
        break;
    case BIND_RANK_DOMAIN:
    case BIND_LISTED_DOMAINS:
        hwloc_bitmap_copy(cpus, assignment->regions[task]);
        break;
    default:
        break;
    }
    if (assignment->capacity->cpus_are_cores && !asks_for_threads(assignment->options))
        add_threads_of_cores(assignment, cpus);
    hwloc_bitmap_and(cpus, cpus, claimed);
    assert(!hwloc_bitmap_iszero(cpus));
}

/* The step's GPUs, ordered so that a task finds its own at its local rank. Past the last GPU,
 * that is the local rank modulo their number. */
static unsigned *order_by_local_rank(const struct node_assignment *assignment,
                                     size_t first_local_rank)
{
    const size_t count = bitmap_size(assignment->step_gpus);
    unsigned *order = xcalloc(count, sizeof *order);
    hwloc_bitmap_t left = bitmap_copy(assignment->step_gpus);
    unsigned *by_locality = gpu_locality_sort(&assignment->machine->gpu_locality, left);
    size_t spare = 0;
    for (size_t task = 0; task < count; task++) {
        int gpu = -1;
        if (task < assignment->task_count)
            gpu = hwloc_bitmap_first(assignment->own_gpus[task]);
        /* Places past the last task, or whose GPU an earlier task has, get what is left. */
        while (gpu < 0 || !hwloc_bitmap_isset(left, (unsigned)gpu))
            gpu = (int)by_locality[spare++];
        hwloc_bitmap_clr(left, (unsigned)gpu);
        order[(first_local_rank + task) % count] = (unsigned)gpu;
    }
    free(by_locality);
    hwloc_bitmap_free(left);
    return order;
}

/* Under --gpu-bind=local-rank, `order` has all of the step's GPUs as every task sees them. */
static void bind_gpus(const struct node_assignment *assignment, size_t task, const unsigned *order,
                      struct slot *slot)
{
    if (order) {
        slot->gpu_count = bitmap_size(assignment->step_gpus);
        slot->gpus = slot_sets_list(assignment->sets, order, slot->gpu_count);
        return;
    }
    hwloc_const_bitmap_t gpus = gpus_of_task(assignment, task);
    unsigned list[MAX_GPUS];
    slot->gpu_count = 0;
    for (EACH_MEMBER(gpu, gpus))
        list[slot->gpu_count++] = (unsigned)gpu;
    slot->gpus = slot_sets_list(assignment->sets, list, slot->gpu_count);
}

/* `nodes` is scratch. */
static bool bind_memory(const struct node_assignment *assignment, size_t task, struct slot *slot,
                        hwloc_bitmap_t nodes, struct error *error)
{
    const struct setting_value *bind = assignment->options->value[SET_MEM_BIND];
    if (!bind || bind->binding.method == BIND_NONE)
        return true;
    hwloc_bitmap_zero(nodes);
    if (bind->binding.method == BIND_LISTED) {
        hwloc_bitmap_copy(nodes, bind_option_entry(&bind->binding, task));
    } else if (bind->binding.method == BIND_RANK) {
        hwloc_bitmap_t domain = bitmap_create();
        add_domain_by_rank(assignment, task, domain);
        machine_list_local_memory(assignment->machine, domain, nodes);
        hwloc_bitmap_free(domain);
    } else {
        machine_list_local_memory(assignment->machine, slot->cpus, nodes);
    }
    if (!hwloc_bitmap_isincluded(nodes, assignment->machine->memory_nodes))
        return fail(error, "%s names NUMA nodes %s, but %s has %s. Try --mem-bind=local",
                    bind->label, members(nodes).text, assignment->node->name,
                    members(assignment->machine->memory_nodes).text);
    slot->memory_policy = MEMORY_BIND;
    if (assignment->options->memory_flags & FLAG_PREFER) {
        slot->memory_policy = MEMORY_PREFER;
        hwloc_bitmap_singlify(nodes);
    }
    slot->memory_nodes = slot_sets_bitmap(assignment->sets, nodes);
    return true;
}

static void note_gpu_without_its_cpus(const struct node_assignment *assignment)
{
    const struct machine *machine = assignment->machine;
    const struct node *node = assignment->node;
    if (assignment->regions || (!assignment->own_gpus && !effective_gpu_count(assignment->options)))
        return;
    for (EACH_MEMBER(gpu, assignment->step_gpus)) {
        const bool is_near_all = bitmap_size(machine->gpus[gpu].near) == machine->cpu_count;
        if (!is_near_all && !hwloc_bitmap_intersects(machine->gpus[gpu].near, node->held.cpus) &&
            (assignment->own_gpus || step_claims_gpus(assignment->options)))
            say_once(assignment->notes, "a GPU is served by other CPUs than its own",
                     "GPU %d of %s belongs with CPUs %s, and the job holds %s", gpu, node->name,
                     members(assignment->machine->gpu_locality.cpus[gpu]).text,
                     members(node->held.cpus).text);
    }
}

static void note_unknown_locality(const struct node_assignment *assignment)
{
    const struct machine *machine = assignment->machine;
    const struct machine_cpu *first = &machine->cpus[0],
                             *last = &machine->cpus[machine->cpu_count - 1];
    const bool is_uniform = first->package == last->package && first->numa == last->numa;
    if (!assignment->own_gpus || is_uniform)
        return;
    for (EACH_MEMBER(gpu, assignment->step_gpus))
        if (machine->gpus[gpu].near_is_unknown)
            say_once(assignment->notes, "tasks may run far from their GPUs",
                     "neither hwloc nor Cores= in gres.conf tells which CPUs are near GPU %d of %s",
                     gpu, assignment->node->name);
}

/* Even nodes that differ give most local ranks the same mask, so the last node's is tried first. */
static hwloc_bitmap_t keep_mask(const struct node_assignment *assignment, size_t task,
                                hwloc_const_bitmap_t cpus)
{
    hwloc_bitmap_t *last = &assignment->last_masks[task];
    if (!*last || !hwloc_bitmap_isequal(*last, cpus))
        *last = slot_sets_bitmap(assignment->sets, cpus);
    return *last;
}

static bool fill_slots(const struct node_assignment *assignment, size_t part,
                       hwloc_const_bitmap_t claimed, struct layout *layout, struct error *error)
{
    const bool by_local_rank = assignment->own_gpus &&
                               effective_gpu_binding(assignment->options).method == BIND_LOCAL_RANK;
    unsigned *order = by_local_rank ? order_by_local_rank(assignment, layout->task_count) : NULL;
    hwloc_bitmap_t scratch = bitmap_create();
    struct slot slot = {.part = (uint32_t)part,
                        .memory_nodes = slot_sets_bitmap(assignment->sets, scratch)};
    bool bound = true;
    for (size_t task = 0; bound && task < assignment->task_count; task++) {
        bind_cpus(assignment, task, claimed, scratch);
        slot.cpus = keep_mask(assignment, task, scratch);
        const bool sees_the_same_gpus =
            (task > 0 && by_local_rank) || has_gpus_of_previous_task(assignment, task);
        if (!sees_the_same_gpus)
            bind_gpus(assignment, task, order, &slot);
        bound = bind_memory(assignment, task, &slot, scratch, error);
        layout->slots[layout->task_count++] = slot;
    }
    hwloc_bitmap_free(scratch);
    free(order);
    return bound;
}

static void add_to_layout(struct layout *layout, hwloc_const_bitmap_t step_cpus,
                          hwloc_const_bitmap_t step_gpus, const struct resources *claim)
{
    layout->oversubscribed |= hwloc_bitmap_intersects(layout->claim.cpus, claim->cpus) != 0;
    hwloc_bitmap_or(layout->step_cpus, layout->step_cpus, step_cpus);
    hwloc_bitmap_or(layout->step_gpus, layout->step_gpus, step_gpus);
    hwloc_bitmap_or(layout->claim.cpus, layout->claim.cpus, claim->cpus);
    hwloc_bitmap_or(layout->claim.gpus, layout->claim.gpus, claim->gpus);
    layout->claim.memory_mib += claim->memory_mib;
    layout->step_memory_mib += claim->memory_mib;
}

/* A copy of `earlier`, which may be NULL, with room for more slots. */
static struct layout *extend(const struct layout *earlier, size_t more)
{
    struct layout *layout = xcalloc(1, sizeof *layout);
    layout->task_count = earlier ? earlier->task_count : 0;
    layout->slots = xreallocarray(NULL, layout->task_count + more, sizeof *layout->slots);
    layout->step_cpus = bitmap_create();
    layout->step_gpus = bitmap_create();
    resources_init(&layout->claim);
    if (!earlier)
        return layout;
    add_to_layout(layout, earlier->step_cpus, earlier->step_gpus, &earlier->claim);
    layout->oversubscribed = earlier->oversubscribed;
    memcpy(layout->slots, earlier->slots, earlier->task_count * sizeof *layout->slots);
    return layout;
}

/* Maps and masks can crowd tasks too. */
static bool has_more_tasks_than_cpus(const struct layout *layout)
{
    hwloc_bitmap_t used = bitmap_create();
    for (size_t i = 0; i < layout->task_count; i++)
        hwloc_bitmap_or(used, used, layout->slots[i].cpus);
    const bool has_more = layout->task_count > bitmap_size(used);
    hwloc_bitmap_free(used);
    return has_more;
}

static bool fill_layout(struct node_assignment *assignment, size_t part, struct layout *layout,
                        struct error *error)
{
    struct resources claim;
    resources_init(&claim);
    const bool assigned = read_regions(assignment, error) && choose_gpus(assignment, error) &&
                          choose_cpus(assignment, error) && make_claim(assignment, &claim, error) &&
                          fill_slots(assignment, part, claim.cpus, layout, error);
    if (assigned) {
        note_gpu_without_its_cpus(assignment);
        note_unknown_locality(assignment);
        add_to_layout(layout, assignment->step_cpus, assignment->step_gpus, &claim);
        layout->oversubscribed |= assignment->oversubscribed;
        if (assignment->regions)
            layout->oversubscribed |= has_more_tasks_than_cpus(layout);
    }
    resources_free(&claim);
    return assigned;
}

static void free_scratch(struct layout_maker *maker)
{
    bitmaps_destroy(maker->task_cpus, maker->scratch_count);
    bitmaps_destroy(maker->task_gpus, maker->scratch_count);
    free(maker->last_masks);
}

void layout_maker_free(struct layout_maker *maker)
{
    free_scratch(maker);
    cache_free(&maker->nearest_cpus, free);
}

static void reserve_scratch(struct layout_maker *maker, size_t tasks)
{
    if (tasks > maker->scratch_count) {
        free_scratch(maker);
        maker->scratch_count = tasks;
        maker->task_cpus = bitmaps_create(tasks);
        maker->task_gpus = bitmaps_create(tasks);
        maker->last_masks = xcalloc(tasks, sizeof(hwloc_bitmap_t));
    }
}

struct layout *layout_create(struct layout_maker *maker, const struct node *node,
                             const struct node_share *share, struct error *error)
{
    const struct node_capacity *capacity = share->capacity;
    const size_t tasks = share->tasks;
    assert(tasks > 0 && tasks <= capacity->max_tasks);
    reserve_scratch(maker, tasks);
    struct node_assignment assignment = {
        .options = maker->options,
        .capacity = capacity,
        .node = node,
        .machine = node->machine,
        .task_count = tasks,
        .gpu_quota = share->gpu_quota,
        .notes = maker->notes,
        .sets = maker->sets,
        .last_masks = maker->last_masks,
        .nearest_cpus = &maker->nearest_cpus,
        .gpu_scratch = maker->task_gpus,
        .step_gpus = bitmap_create(),
        .step_cpus = bitmap_create(),
        .own_cpus = maker->task_cpus,
    };
    struct layout *layout = extend(capacity->earlier, tasks);
    layout->cpus_are_cores = capacity->cpus_are_cores;
    if (!fill_layout(&assignment, maker->part, layout, error)) {
        layout_free(layout);
        free(layout);
        layout = NULL;
    }
    bitmaps_destroy(assignment.regions, tasks);
    free(assignment.own_gpus);
    hwloc_bitmap_free(assignment.step_gpus);
    hwloc_bitmap_free(assignment.step_cpus);
    return layout;
}

void layout_free(struct layout *layout)
{
    free(layout->slots);
    hwloc_bitmap_free(layout->step_cpus);
    hwloc_bitmap_free(layout->step_gpus);
    resources_free(&layout->claim);
    *layout = (struct layout){0};
}
