#include "launcher/hub/sched/ledger.h"

#include "common/memory.h"

#include <assert.h>
#include <stdlib.h>

/* A claim on one node. */
struct ledger_entry {
    LIST_ENTRY(ledger_entry) link;
    const struct claim *claim;
    const struct layout *layout;
    bool stands;
};

struct account {
    LIST_HEAD(, ledger_entry) entries;
    enum node_state state;
    size_t core_count;
    struct resources foreign; /* its sets are NULL while there is none */
};

struct ledger {
    const struct allocation *allocation;
    struct account *accounts;
    struct resources *free;  /* the offer to a step with no outer one */
    struct resources *offer; /* scratch for any other */
    size_t nodes_with_free_cpus;
    size_t claim_count;
    uint64_t last_serial;
    size_t nodes_in_state[NODE_STATE_COUNT];
    hwloc_bitmap_t drained, drained_or_suspect;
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
static void subtract_what_tasks_need(struct resources *from, const struct ledger_entry *entry,
                                     const struct machine *machine)
{
    for (size_t i = 0; i < entry->layout->task_count; i++) {
        const struct slot *slot = &entry->layout->slots[i];
        if (entry->claim->plan->parts[slot->part].cpus_per_task > 0)
            hwloc_bitmap_andnot(from->cpus, from->cpus, slot->cpus);
        else
            take_first_core(from->cpus, machine, slot->cpus);
    }
}

/* The claim on the way from `claim` outwards that `holder` started, if `holder` is on that way. */
static const struct claim *started_by(const struct claim *holder, const struct claim *claim)
{
    while (claim && claim->outer != holder)
        claim = claim->outer;
    return claim;
}

static bool is_sharer(const struct ledger_query *query, const struct claim *claim)
{
    return query->sharers_so_far > 0 && query->asker &&
           claim->gpu_sharers == query->asker->gpu_sharers;
}

/* Subtracts a claim, but of its GPUs only those that have enough sharers. */
static void subtract_shared(struct resources *from, const struct ledger_entry *entry,
                            const struct account *account, const struct ledger_query *query)
{
    const struct resources *taken = &entry->layout->claim;
    const int gpu = hwloc_bitmap_first(taken->gpus);
    uint32_t sharers = 0;
    const struct ledger_entry *other;
    LIST_FOREACH (other, &account->entries, link)
        sharers +=
            is_sharer(query, other->claim) && hwloc_bitmap_first(other->layout->claim.gpus) == gpu;
    const bool was_free = gpu >= 0 && hwloc_bitmap_isset(from->gpus, (unsigned)gpu);
    subtract(from, taken);
    if (was_free && sharers <= query->sharers_so_far)
        hwloc_bitmap_set(from->gpus, (unsigned)gpu);
}

/* Of the claims that share their memory, the oldest on the node counts, and only for strangers. */
static bool counts_memory(const struct ledger_entry *entry, const struct claim *asker)
{
    const struct claim *owner = entry->claim->shares_memory_of;
    if (!owner)
        return true;
    for (const struct ledger_entry *older = entry; (older = LIST_NEXT(older, link));)
        if (older->claim == owner || older->claim->shares_memory_of == owner)
            return false;
    return !asker || asker->shares_memory_of != owner;
}

static void work_out(const struct ledger *ledger, size_t number, const struct ledger_query *query,
                     struct resources *result)
{
    const struct node *node = &ledger->allocation->nodes[number];
    resources_copy(result, &node->held);
    if (ledger->accounts[number].state >= NODE_IS_RESTARTING)
        subtract(result, &node->held);
    if (ledger_has_foreign(ledger, number) && !query->counts)
        subtract(result, &ledger->accounts[number].foreign);

    const struct ledger_entry *entry;
    LIST_FOREACH (entry, &ledger->accounts[number].entries, link) {
        if (query->counts && !query->counts(entry->claim, number))
            continue;
        if (ledger->last_serial - entry->claim->serial < query->least_age)
            continue;
        if (query->within && !started_by(query->within, entry->claim))
            continue;
        const struct claim *inner = started_by(entry->claim, query->asker);
        struct resources taken = entry->layout->claim;
        if (!counts_memory(entry, query->asker))
            taken.memory_mib = 0;
        if (!inner && is_sharer(query, entry->claim))
            subtract_shared(result, entry, &ledger->accounts[number], query);
        else if (!inner)
            subtract(result, &taken);
        else if (inner->spawned)
            subtract_what_tasks_need(result, entry, node->machine);
    }
}

static void update(struct ledger *ledger, size_t node)
{
    struct resources *free_here = &ledger->free[node];
    ledger->nodes_with_free_cpus -= !hwloc_bitmap_iszero(free_here->cpus);
    work_out(ledger, node, &(struct ledger_query){0}, free_here);
    ledger->nodes_with_free_cpus += !hwloc_bitmap_iszero(free_here->cpus);
}

struct ledger *ledger_create(const struct allocation *allocation)
{
    const size_t count = allocation->node_count;
    struct ledger *ledger = xcalloc(1, sizeof *ledger);
    ledger->allocation = allocation;
    ledger->accounts = xcalloc(count, sizeof *ledger->accounts);
    ledger->free = xcalloc(count, sizeof *ledger->free);
    ledger->offer = xcalloc(count, sizeof *ledger->offer);
    ledger->drained = must(hwloc_bitmap_alloc());
    ledger->drained_or_suspect = must(hwloc_bitmap_alloc());
    ledger->nodes_in_state[NODE_IS_UP] = count;
    for (size_t node = 0; node < count; node++) {
        resources_init(&ledger->free[node]);
        resources_init(&ledger->offer[node]);
        ledger_set_node_state(ledger, node,
                              allocation->nodes[node].lost ? NODE_IS_LOST : NODE_IS_UP);
        ledger->accounts[node].core_count =
            machine_count_cores(allocation->nodes[node].machine, allocation->nodes[node].held.cpus);
    }
    return ledger;
}

void ledger_destroy(struct ledger *ledger)
{
    if (!ledger)
        return;
    for (size_t node = 0; node < ledger->allocation->node_count; node++) {
        resources_free(&ledger->free[node]);
        resources_free(&ledger->offer[node]);
        resources_free(&ledger->accounts[node].foreign);
    }
    hwloc_bitmap_free(ledger->drained);
    hwloc_bitmap_free(ledger->drained_or_suspect);
    free(ledger->accounts);
    free(ledger->free);
    free(ledger->offer);
    free(ledger);
}

void ledger_claim(struct ledger *ledger, struct claim *claim, const struct plan *plan)
{
    assert(!claim->plan);
    claim->plan = plan;
    claim->serial = ++ledger->last_serial;
    ledger->claim_count++;
    claim->entries = xcalloc(plan->node_count, sizeof *claim->entries);
    for (size_t i = 0; i < plan->node_count; i++) {
        struct ledger_entry *entry = &claim->entries[i];
        *entry = (struct ledger_entry){
            .claim = claim, .layout = &plan->layouts[plan->nodes[i].layout], .stands = true};
        LIST_INSERT_HEAD(&ledger->accounts[plan->nodes[i].node].entries, entry, link);
        update(ledger, plan->nodes[i].node);
    }
}

bool claim_holds_node(const struct claim *claim, size_t plan_node)
{
    return claim->entries && claim->entries[plan_node].stands;
}

void ledger_release_node(struct ledger *ledger, struct claim *claim, size_t plan_node)
{
    if (!claim_holds_node(claim, plan_node))
        return;
    claim->entries[plan_node].stands = false;
    LIST_REMOVE(&claim->entries[plan_node], link);
    update(ledger, claim->plan->nodes[plan_node].node);
}

void ledger_release(struct ledger *ledger, struct claim *claim)
{
    if (!claim->entries)
        return;
    for (size_t i = 0; i < claim->plan->node_count; i++)
        ledger_release_node(ledger, claim, i);
    ledger->claim_count--;
    free(claim->entries);
    claim->entries = NULL;
}

static bool layout_claims_anything(const struct layout *layout)
{
    return !hwloc_bitmap_iszero(layout->claim.cpus) || !hwloc_bitmap_iszero(layout->claim.gpus);
}

bool plan_claims_anything(const struct plan *plan)
{
    for (size_t i = 0; i < plan->layout_count; i++)
        if (layout_claims_anything(&plan->layouts[i]))
            return true;
    return false;
}

static void forget_foreign(struct account *account)
{
    resources_free(&account->foreign);
    account->foreign = (struct resources){0};
}

void ledger_set_foreign(struct ledger *ledger, size_t node, hwloc_const_bitmap_t cpus,
                        hwloc_const_bitmap_t gpus)
{
    struct account *account = &ledger->accounts[node];
    forget_foreign(account);
    if (!hwloc_bitmap_iszero(cpus) || !hwloc_bitmap_iszero(gpus))
        account->foreign =
            (struct resources){must(hwloc_bitmap_dup(cpus)), must(hwloc_bitmap_dup(gpus)), 0};
    update(ledger, node);
}

bool ledger_has_foreign(const struct ledger *ledger, size_t node)
{
    return ledger->accounts[node].foreign.cpus != NULL;
}

void ledger_set_node_state(struct ledger *ledger, size_t node, enum node_state state)
{
    if (state == NODE_IS_RESTARTING)
        forget_foreign(&ledger->accounts[node]);
    ledger->nodes_in_state[ledger->accounts[node].state]--;
    ledger->nodes_in_state[state]++;
    ledger->accounts[node].state = state;
    hwloc_bitmap_clr(ledger->drained, (unsigned)node);
    hwloc_bitmap_clr(ledger->drained_or_suspect, (unsigned)node);
    if (state == NODE_IS_DRAINED)
        hwloc_bitmap_set(ledger->drained, (unsigned)node);
    if (state == NODE_IS_DRAINED || state == NODE_IS_SUSPECT)
        hwloc_bitmap_set(ledger->drained_or_suspect, (unsigned)node);
    update(ledger, node);
}

enum node_state ledger_node_state(const struct ledger *ledger, size_t node)
{
    return ledger->accounts[node].state;
}

size_t ledger_count_nodes(const struct ledger *ledger, enum node_state state)
{
    return ledger->nodes_in_state[state];
}

hwloc_const_bitmap_t ledger_shunned_nodes(const struct ledger *ledger, bool for_line)
{
    hwloc_const_bitmap_t nodes = for_line ? ledger->drained_or_suspect : ledger->drained;
    return hwloc_bitmap_iszero(nodes) ? NULL : nodes;
}

size_t ledger_claim_count(const struct ledger *ledger)
{
    return ledger->claim_count;
}

size_t ledger_core_count(const struct ledger *ledger, size_t node)
{
    return ledger->accounts[node].core_count;
}

bool ledger_has_free_cpu(const struct ledger *ledger)
{
    return ledger->nodes_with_free_cpus > 0;
}

const struct resources *ledger_offer(struct ledger *ledger, const struct ledger_query *query)
{
    const bool is_inner = query->asker && query->asker->outer;
    const bool counts_all_claims =
        !is_inner && !query->counts && query->least_age == 0 && query->sharers_so_far == 0;
    if (counts_all_claims && query->reserved_count == 0)
        return ledger->free;

    for (size_t node = 0; node < ledger->allocation->node_count; node++) {
        if (counts_all_claims)
            resources_copy(&ledger->offer[node], &ledger->free[node]);
        else
            work_out(ledger, node, query, &ledger->offer[node]);
    }
    for (size_t k = 0; k < query->reserved_count; k++) {
        const struct plan *plan = query->reserved[k];
        for (size_t i = 0; i < plan->node_count; i++)
            subtract(&ledger->offer[plan->nodes[i].node],
                     &plan->layouts[plan->nodes[i].layout].claim);
    }
    return ledger->offer;
}

void ledger_visit_holders(const struct ledger *ledger, size_t node,
                          void (*visit)(void *context, const struct claim *claim), void *context)
{
    const struct ledger_entry *entry;
    LIST_FOREACH (entry, &ledger->accounts[node].entries, link)
        if (layout_claims_anything(entry->layout) || entry->layout->claim.memory_mib > 0)
            visit(context, entry->claim);
}
