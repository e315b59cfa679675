#include "launcher/hub/ledger.h"

#include "common/memory.h"

struct account {
    LIST_HEAD(, member) members;
    bool closed;
};

struct ledger {
    const struct allocation *allocation;
    struct account *accounts;
    struct resources *free;  /* for a step with no outer one */
    struct resources *offer; /* scratch for any other */
    size_t core_count;
};

static void subtract(struct resources *from, const struct resources *taken)
{
    hwloc_bitmap_andnot(from->cpus, from->cpus, taken->cpus);
    hwloc_bitmap_andnot(from->gpus, from->gpus, taken->gpus);
    from->memory_mib -= MIN(from->memory_mib, taken->memory_mib);
}

static void take_first_core(hwloc_bitmap_t cpus, const struct machine *machine,
                            hwloc_const_bitmap_t among)
{
    const struct machine_cpu *end = machine->cpus + machine->cpu_count;
    const struct machine_cpu *first = machine->cpus;
    while (first < end &&
           !(hwloc_bitmap_isset(cpus, first->number) && hwloc_bitmap_isset(among, first->number)))
        first++;
    for (const struct machine_cpu *cpu = first; cpu < end && cpu->core == first->core; cpu++)
        hwloc_bitmap_clr(cpus, cpu->number);
}

/* A step that spawns may hold a whole node for one rank. It keeps what its tasks were sized to,
 * or else a core for each, and its children may have the rest. */
static void subtract_what_tasks_need(struct resources *from, const struct member *member,
                                     const struct machine *machine)
{
    for (size_t i = 0; i < member->layout->task_count; i++) {
        const struct slot *slot = &member->layout->slots[i];
        if (member->step->plan->parts[slot->part].cpus_per_task > 0)
            hwloc_bitmap_andnot(from->cpus, from->cpus, slot->cpus);
        else
            take_first_core(from->cpus, machine, slot->cpus);
    }
}

/* The step on the way from `step` outwards that `holder` started, if `holder` is on that way. */
static const struct step *started_by(const struct step *holder, const struct step *step)
{
    while (step && step->outer != holder)
        step = step->outer;
    return step;
}

static void work_out(const struct ledger *ledger, size_t number, const struct step *step,
                     struct resources *result)
{
    const struct node *node = &ledger->allocation->nodes[number];
    resources_copy(result, &node->held);
    if (ledger->accounts[number].closed)
        subtract(result, &node->held);
    const struct member *member;
    LIST_FOREACH (member, &ledger->accounts[number].members, on_node) {
        if (member->vacated)
            continue;
        const struct step *inner = started_by(member->step, step);
        if (!inner)
            subtract(result, &member->layout->claim);
        else if (inner->spawned)
            subtract_what_tasks_need(result, member, node->machine);
    }
}

static void update(struct ledger *ledger, size_t node)
{
    work_out(ledger, node, NULL, &ledger->free[node]);
}

struct ledger *ledger_create(const struct allocation *allocation)
{
    const size_t count = allocation->node_count;
    struct ledger *ledger = xcalloc(1, sizeof *ledger);
    ledger->allocation = allocation;
    ledger->accounts = xcalloc(count, sizeof *ledger->accounts);
    ledger->free = xcalloc(count, sizeof *ledger->free);
    ledger->offer = xcalloc(count, sizeof *ledger->offer);
    for (size_t node = 0; node < count; node++) {
        resources_init(&ledger->free[node]);
        resources_init(&ledger->offer[node]);
        update(ledger, node);
        ledger->core_count +=
            machine_count_cores(allocation->nodes[node].machine, allocation->nodes[node].held.cpus);
    }
    return ledger;
}

void ledger_claim(struct ledger *ledger, struct member *member)
{
    LIST_INSERT_HEAD(&ledger->accounts[member->agent].members, member, on_node);
    update(ledger, member->agent);
}

void ledger_vacate(struct ledger *ledger, struct member *member)
{
    member->vacated = true;
    update(ledger, member->agent);
}

void ledger_release(struct ledger *ledger, struct member *member)
{
    LIST_REMOVE(member, on_node);
    update(ledger, member->agent);
}

void ledger_close_node(struct ledger *ledger, size_t node)
{
    ledger->accounts[node].closed = true;
    update(ledger, node);
}

bool ledger_is_closed(const struct ledger *ledger, size_t node)
{
    return ledger->accounts[node].closed;
}

struct member *ledger_first_member(const struct ledger *ledger, size_t node)
{
    return LIST_FIRST(&ledger->accounts[node].members);
}

struct member *ledger_find_member(const struct ledger *ledger, size_t node, uint32_t step)
{
    struct member *member;
    LIST_FOREACH (member, &ledger->accounts[node].members, on_node)
        if (member->step->id == step)
            break;
    return member;
}

size_t ledger_core_count(const struct ledger *ledger)
{
    return ledger->core_count;
}

const struct resources *ledger_offer(struct ledger *ledger, const struct step *step,
                                     struct plan *const reserved[])
{
    if (!step->outer && !reserved)
        return ledger->free;
    for (size_t node = 0; node < ledger->allocation->node_count; node++)
        work_out(ledger, node, step, &ledger->offer[node]);
    for (const struct plan *plan; reserved && (plan = *reserved); reserved++)
        for (size_t i = 0; i < plan->node_count; i++)
            subtract(&ledger->offer[plan->nodes[i].node],
                     &plan->layouts[plan->nodes[i].layout].claim);
    return ledger->offer;
}
