/* Who holds which CPUs, GPUs and memory on each node. What is free is always worked out from the
 * claims that stand, so nothing can be given out twice or stay claimed by mistake. */
#ifndef HUB_SCHED_LEDGER_H
#define HUB_SCHED_LEDGER_H

#include "placement/plan.h"

#include <sys/queue.h>

/* What one step holds. A step that a task started may use what the steps around it hold, which
 * their `outer` links lead to. The claim's owner sets the first five fields, and zeroes the rest.
 */
struct claim {
    struct claim *outer;
    bool spawned;         /* by MPI_Comm_spawn, so its parents keep the CPUs that they run on */
    bool is_line;         /* of a list, and so the job of the steps within it */
    uint32_t gpu_sharers; /* so many claims that say the same may have one GPU; 0 for none */
    const struct claim *shares_memory_of; /* on each node, its memory is that claim's; or NULL */

    const struct plan *plan; /* NULL until it is entered */
    struct ledger_entry *entries;
    uint64_t serial; /* claims are numbered from 1 as they are entered */
};

/* Each node is in one of these. The later a state comes, the less it allows. */
enum node_state {
    NODE_IS_UP,
    NODE_IS_SUSPECT,    /* lines fail there, so lists go elsewhere if they can */
    NODE_IS_DRAINED,    /* by Slurm, so all steps go elsewhere if they can */
    NODE_IS_RESTARTING, /* its agent has died: steps that need it wait for the next */
    NODE_IS_SILENT,     /* no step gets it until it is heard from again */
    NODE_IS_LOST,       /* Slurm has taken it from the job */
    NODE_STATE_COUNT
};

struct ledger *ledger_create(const struct allocation *allocation);
void ledger_destroy(struct ledger *ledger);

/* The plan must outlive the claim. */
void ledger_claim(struct ledger *ledger, struct claim *claim, const struct plan *plan);
/* Gives back what the claim holds on one of its plan's nodes, or on all. Twice does no harm. */
void ledger_release_node(struct ledger *ledger, struct claim *claim, size_t plan_node);
void ledger_release(struct ledger *ledger, struct claim *claim);
bool claim_holds_node(const struct claim *claim, size_t plan_node);
/* Whether a plan keeps any CPU or GPU from others. */
bool plan_claims_anything(const struct plan *plan);

void ledger_set_node_state(struct ledger *ledger, size_t node, enum node_state state);
enum node_state ledger_node_state(const struct ledger *ledger, size_t node);
size_t ledger_count_nodes(const struct ledger *ledger, enum node_state state);
/* What other hubs hold on the node, until the next call or a new agent. */
void ledger_set_foreign(struct ledger *ledger, size_t node, hwloc_const_bitmap_t cpus,
                        hwloc_const_bitmap_t gpus);
bool ledger_has_foreign(const struct ledger *ledger, size_t node);
/* The drained nodes, and for a line of a list the suspects too. NULL if there are none. */
hwloc_const_bitmap_t ledger_shunned_nodes(const struct ledger *ledger, bool for_line);

/* Those that have been entered, and not released as a whole. */
size_t ledger_claim_count(const struct ledger *ledger);
/* Those that the job has on the node. */
size_t ledger_core_count(const struct ledger *ledger, size_t node);
bool ledger_has_free_cpu(const struct ledger *ledger);

struct ledger_query {
    const struct claim *asker;          /* NULL is like a step with no outer one */
    const struct plan *const *reserved; /* count as claimed */
    size_t reserved_count;
    /* For asking "what if": only the claims that this accepts count. NULL accepts all. */
    bool (*counts)(const struct claim *claim, size_t node);
    uint64_t least_age;         /* likewise only those after which so many others were entered */
    const struct claim *within; /* likewise only those inside this one, unless it is NULL */
    uint32_t sharers_so_far; /* a GPU is free if at most so many of the asker's sharers have it */
};

/* What the asker may have on each node. It is good until the ledger is next used. */
const struct resources *ledger_offer(struct ledger *ledger, const struct ledger_query *query);

/* Calls `visit` for each claim that keeps something on the node from others. */
void ledger_visit_holders(const struct ledger *ledger, size_t node,
                          void (*visit)(void *context, const struct claim *claim), void *context);

#endif
