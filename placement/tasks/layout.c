/* Stage 7: what each task is bound to, and what the step claims of the node. An explicit map of
 * CPUs is the one thing that is read before GPUs are chosen, since they then follow it. */
#include "placement/tasks/node_assignment.h"

#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/report/phrase.h"
#include "placement/report/refusal.h"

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

/* Adds the `rank`th of the NUMA domains in which the program has CPUs, starting again after the
 * last. */
static void add_domain_by_rank(const struct seating *seating, size_t rank, hwloc_bitmap_t set)
{
    hwloc_bitmap_t domains = bitmap_create();
    list_domains(seating->machine, seating->room->own.all.cpus, domains);
    hwloc_bitmap_set(set, bitmap_member(domains, rank % bitmap_size(domains)));
    hwloc_bitmap_free(domains);
}

static void read_region(const struct seating *seating, size_t task, hwloc_bitmap_t region)
{
    const struct binding *binding = &seating->terms->cpu_method_cause->binding;
    if (binding->method == BIND_LISTED) {
        hwloc_bitmap_copy(region, binding_entry(binding, task));
    } else if (binding->method == BIND_LISTED_DOMAINS) {
        list_cpus_of_domains(seating->machine, binding_entry(binding, task), region);
    } else {
        hwloc_bitmap_t domain = bitmap_create();
        add_domain_by_rank(seating, task, domain);
        list_cpus_of_domains(seating->machine, domain, region);
        hwloc_bitmap_free(domain);
    }
}

static bool fail_outside_job(const struct seating *seating, size_t task, struct error *error)
{
    const struct value *bind = seating->terms->cpu_method_cause;
    const struct room *room = seating->room;
    hwloc_bitmap_t domains = bitmap_create();
    list_domains(seating->machine, room->own.all.cpus, domains);
    fail(error,
         "%s gives local rank %zu %s %s, but on %s %s CPUs %s, which are %s in NUMA domains %s. "
         "Try --cpu-bind=cores, or a job with whole nodes (--exclusive)",
         bind->label, task, bind->binding.method == BIND_LISTED ? "CPUs" : "NUMA domains",
         members(binding_entry(&bind->binding, task)).text, room->node->name,
         room->earlier ? "the programs before ':' leave" : "the job holds",
         members(room->own.all.cpus).text,
         cores_and_threads(seating->machine, room->own.all.cpus).text, members(domains).text);
    hwloc_bitmap_free(domains);
    return false;
}

static bool read_regions(struct seating *seating, struct error *error)
{
    const enum method method = seating->terms->cpu_method;
    hwloc_const_bitmap_t own = seating->room->own.all.cpus;
    if (method != BIND_LISTED && method != BIND_LISTED_DOMAINS && method != BIND_RANK_DOMAIN)
        return true;
    seating->regions = bitmaps_create(seating->task_count);
    for (size_t task = 0; task < seating->task_count; task++) {
        hwloc_bitmap_t region = seating->regions[task];
        read_region(seating, task, region);
        if (!hwloc_bitmap_intersects(region, own))
            return fail_outside_job(seating, task, error);
        if (method == BIND_LISTED && !hwloc_bitmap_isincluded(region, own))
            say_once(seating->notes, seating->terms->cpu_method_cause->label,
                     "tasks get only the part of their masks that the job holds, on %s %s",
                     seating->room->node->name, members(own).text);
        hwloc_bitmap_and(region, region, own);
    }
    return true;
}

/* Claims are whole cores, so that steps side by side never share one. */
static bool make_claim(const struct seating *seating, struct resources *claim, struct error *error)
{
    const struct terms *terms = seating->terms;
    const struct room *room = seating->room;
    const size_t tasks = seating->task_count, gpus = bitmap_size(seating->step_gpus);
    hwloc_bitmap_copy(claim->cpus, seating->step_cpus);
    machine_add_siblings(seating->machine, claim->cpus);
    hwloc_bitmap_and(claim->cpus, claim->cpus, room->own.all.cpus);
    if (terms_claim_gpus(terms))
        hwloc_bitmap_copy(claim->gpus, seating->step_gpus);
    claim->memory_mib = room_memory_needed(terms, room, tasks, gpus);

    if (claim->memory_mib > room->open.all.memory_mib)
        return fail_limit(error, terms, room, LIMIT_MEMORY, tasks, gpus);
    if (room->node->held.memory_mib &&
        claim->memory_mib < room_memory_asked(terms, room, tasks, gpus))
        say_once(seating->notes, terms_memory(terms)->label,
                 "shrinks to the %" PRIu64 " MiB that the job has on %s", claim->memory_mib,
                 room->node->name);
    /* Tasks must not come out smaller, or share, only because other steps are running. */
    bool is_cramped =
        room->open.threads < room->own.threads && (seating->oversubscribed || seating->split_cores);
    for (size_t task = 0; task < tasks; task++)
        is_cramped |= hwloc_bitmap_iszero(seating->own_cpus[task]) != 0;
    return (!is_cramped && hwloc_bitmap_isincluded(claim->cpus, room->open.all.cpus)) ||
           fail(error, "other steps use the CPUs of %s", room->node->name);
}

static void bind_cpus(const struct seating *seating, size_t task, hwloc_const_bitmap_t claimed,
                      hwloc_bitmap_t cpus)
{
    hwloc_bitmap_copy(cpus, seating->own_cpus[task]);
    switch (seating->terms->cpu_method) {
    case BIND_NONE:
        hwloc_bitmap_copy(cpus, seating->step_cpus);
        break;
    case BIND_CORES:
        machine_add_siblings(seating->machine, cpus);
        break;
    case BIND_SOCKETS:
        widen_to(seating->machine, seating->terms->socket, cpus);
        break;
    case BIND_DOMAINS:
        widen_to(seating->machine, LEVEL_NUMA, cpus);
        break;
    case BIND_RANK_DOMAIN:
    case BIND_LISTED_DOMAINS:
        hwloc_bitmap_copy(cpus, seating->regions[task]);
        break;
    default:
        break;
    }
    hwloc_bitmap_and(cpus, cpus, claimed);
}

/* The step's GPUs, ordered so that a task finds its own at its local rank. Past the last GPU,
 * that is the local rank modulo their number. */
static unsigned *order_by_local_rank(const struct seating *seating, size_t first_local_rank)
{
    const size_t count = bitmap_size(seating->step_gpus);
    unsigned *order = xcalloc(count, sizeof *order);
    hwloc_bitmap_t left = bitmap_copy(seating->step_gpus);
    unsigned *by_home = homes_sort(&seating->homes, left);
    for (size_t task = 0, spare = 0; task < count; task++) {
        int gpu = task < seating->task_count ? hwloc_bitmap_first(seating->own_gpus[task]) : -1;
        while (gpu < 0 || !hwloc_bitmap_isset(left, (unsigned)gpu))
            gpu = (int)by_home[spare++];
        hwloc_bitmap_clr(left, (unsigned)gpu);
        order[(first_local_rank + task) % count] = (unsigned)gpu;
    }
    free(by_home);
    hwloc_bitmap_free(left);
    return order;
}

static void bind_gpus(const struct seating *seating, size_t task, const unsigned *order,
                      struct slot *slot)
{
    hwloc_const_bitmap_t gpus =
        seating->own_gpus && !order ? seating->own_gpus[task] : seating->step_gpus;
    slot->gpus = xcalloc(bitmap_size(gpus), sizeof *slot->gpus);
    for (EACH_MEMBER(gpu, gpus)) {
        slot->gpus[slot->gpu_count] = order ? order[slot->gpu_count] : (unsigned)gpu;
        slot->gpu_count++;
    }
}

static bool bind_memory(const struct seating *seating, size_t task, struct slot *slot,
                        struct error *error)
{
    const struct value *bind = seating->terms->of[SET_MEM_BIND];
    if (!bind || bind->binding.method == BIND_NONE)
        return true;
    hwloc_bitmap_t nodes = slot->memory_nodes;
    if (bind->binding.method == BIND_LISTED)
        hwloc_bitmap_copy(nodes, binding_entry(&bind->binding, task));
    else if (bind->binding.method == BIND_RANK)
        add_domain_by_rank(seating, task, nodes);
    else
        list_domains(seating->machine, slot->cpus, nodes);
    if (!hwloc_bitmap_isincluded(nodes, seating->machine->memory_nodes))
        return fail(error, "%s names NUMA nodes %s, but %s has %s. Try --mem-bind=local",
                    bind->label, members(nodes).text, seating->room->node->name,
                    members(seating->machine->memory_nodes).text);
    slot->memory_policy = seating->terms->memory_flags & FLAG_PREFER ? MEMORY_PREFER : MEMORY_BIND;
    if (slot->memory_policy == MEMORY_PREFER)
        hwloc_bitmap_singlify(nodes);
    return true;
}

static void note_homeless_gpu(const struct seating *seating)
{
    const struct machine *machine = seating->machine;
    const struct node *node = seating->room->node;
    if (seating->regions || (!seating->own_gpus && !terms_gpu_count(seating->terms)))
        return;
    for (EACH_MEMBER(gpu, seating->step_gpus)) {
        const bool is_near_all = bitmap_size(machine->gpus[gpu].near) == machine->cpu_count;
        if (!is_near_all && !hwloc_bitmap_intersects(seating->homes.cpus[gpu], node->held.cpus) &&
            (seating->own_gpus || terms_claim_gpus(seating->terms)))
            say_once(seating->notes, "a GPU is served by other CPUs than its own",
                     "GPU %d of %s belongs with CPUs %s, and the job holds %s", gpu, node->name,
                     members(seating->homes.cpus[gpu]).text, members(node->held.cpus).text);
    }
}

static bool fill_slots(const struct seating *seating, size_t part, hwloc_const_bitmap_t claimed,
                       struct layout *layout, struct error *error)
{
    const bool by_local_rank =
        seating->own_gpus && terms_gpu_binding(seating->terms).method == BIND_LOCAL_RANK;
    unsigned *order = by_local_rank ? order_by_local_rank(seating, layout->task_count) : NULL;
    bool bound = true;
    for (size_t task = 0; bound && task < seating->task_count; task++) {
        struct slot *slot = &layout->slots[layout->task_count++];
        *slot =
            (struct slot){.part = part, .cpus = bitmap_create(), .memory_nodes = bitmap_create()};
        bind_cpus(seating, task, claimed, slot->cpus);
        bind_gpus(seating, task, order, slot);
        bound = bind_memory(seating, task, slot, error);
    }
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
}

/* A copy of `earlier`, which may be NULL, with room for more slots. */
static struct layout *extend(const struct layout *earlier, size_t more)
{
    struct layout *layout = xcalloc(1, sizeof *layout);
    layout->task_count = earlier ? earlier->task_count : 0;
    layout->slots = xcalloc(layout->task_count + more, sizeof *layout->slots);
    layout->step_cpus = bitmap_create();
    layout->step_gpus = bitmap_create();
    resources_init(&layout->claim);
    if (!earlier)
        return layout;
    add_to_layout(layout, earlier->step_cpus, earlier->step_gpus, &earlier->claim);
    layout->oversubscribed = earlier->oversubscribed;
    for (size_t i = 0; i < earlier->task_count; i++) {
        struct slot *slot = &layout->slots[i];
        *slot = earlier->slots[i];
        slot->cpus = bitmap_copy(slot->cpus);
        slot->memory_nodes = bitmap_copy(slot->memory_nodes);
        slot->gpus = memcpy(xcalloc(slot->gpu_count, sizeof *slot->gpus), slot->gpus,
                            slot->gpu_count * sizeof *slot->gpus);
    }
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

static bool seat(struct seating *seating, size_t part, struct layout *layout, struct error *error)
{
    struct resources claim;
    resources_init(&claim);
    const bool seated = read_regions(seating, error) && choose_gpus(seating, error) &&
                        choose_cpus(seating, error) && make_claim(seating, &claim, error) &&
                        fill_slots(seating, part, claim.cpus, layout, error);
    if (seated) {
        note_homeless_gpu(seating);
        add_to_layout(layout, seating->step_cpus, seating->step_gpus, &claim);
        layout->oversubscribed |= seating->oversubscribed || has_more_tasks_than_cpus(layout);
    }
    resources_free(&claim);
    return seated;
}

struct layout *layout_create(const struct terms *terms, const struct room *room, size_t part,
                             size_t tasks, size_t gpu_quota, struct strings *notes,
                             struct error *error)
{
    struct seating seating = {
        .terms = terms,
        .room = room,
        .machine = room->node->machine,
        .task_count = tasks,
        .gpu_quota = gpu_quota,
        .notes = notes,
        .step_gpus = bitmap_create(),
        .step_cpus = bitmap_create(),
        .own_cpus = bitmaps_create(tasks),
    };
    struct layout *layout = extend(room->earlier, tasks);
    if (!seat(&seating, part, layout, error)) {
        layout_free(layout);
        free(layout);
        layout = NULL;
    }
    homes_free(&seating.homes);
    bitmaps_destroy(seating.regions, tasks);
    bitmaps_destroy(seating.own_gpus, tasks);
    bitmaps_destroy(seating.own_cpus, tasks);
    hwloc_bitmap_free(seating.step_gpus);
    hwloc_bitmap_free(seating.step_cpus);
    return layout;
}

void layout_free(struct layout *layout)
{
    for (size_t i = 0; i < layout->task_count; i++) {
        hwloc_bitmap_free(layout->slots[i].cpus);
        hwloc_bitmap_free(layout->slots[i].memory_nodes);
        free(layout->slots[i].gpus);
    }
    free(layout->slots);
    hwloc_bitmap_free(layout->step_cpus);
    hwloc_bitmap_free(layout->step_gpus);
    resources_free(&layout->claim);
    *layout = (struct layout){0};
}
