/* A step in the hub, from its submission until its last node is done; how to find one, and how to
 * reach its nodes. lifecycle.h moves it from state to state. */
#ifndef HUB_STEP_H
#define HUB_STEP_H

#include "launcher/hub/exit_policy.h"
#include "launcher/hub/hub.h"
#include "launcher/hub/sched/queue.h"

enum step_state {
    STEP_IS_NEW, /* not yet in the queue, because the agents are not ready for it */
    STEP_IS_WAITING,
    STEP_IS_PLACED, /* it has its claim, and the client has things to do */
    STEP_IS_RUNNING,
    STEP_IS_OVER, /* the next review frees it */
};

/* A step on one node. */
struct step_node {
    struct step *step;
    uint32_t agent; /* which is also the node's number in the allocation */
    const struct layout *layout;
    bool done, joined_mpi;
    bool is_quiet;            /* for --hang-timeout */
    struct buffer introduced; /* the ids of the other steps that it knows */
};

struct step {
    struct ticket ticket; /* first, so that a ticket or a claim leads to its step */
    TAILQ_ENTRY(step) link;
    LIST_ENTRY(step) of_command;
    struct hub *hub;
    struct command *command;
    enum step_state state;
    double since; /* when it was submitted, or placed */
    struct launch launch;
    struct step_info info; /* only the id and the parent until it is placed */
    struct exit_step exit;
    const struct backend *backend;
    uint32_t caller_agent; /* where the task that started it runs; NO_AGENT if none did */
    uint64_t goes_first;   /* the number of a step for whose sake it was made to wait, or 0 */
    bool has_inner_steps;
    struct buffer peers; /* the ids of the steps that MPI has connected it to */

    /* From its placing on. */
    struct plan *plan;
    struct step_node *nodes; /* as the plan's */
    uint32_t *agents;        /* theirs, in ascending order */
    size_t nodes_left, nodes_started;
    size_t quiet_nodes;
    uint32_t try_id;     /* of the try that it is, or was started in; 0 for none */
    bool was_cancelled;  /* by Slurm, which ran it */
    unsigned try_number; /* 0 unless its command has tries */
    hwloc_bitmap_t ended_ranks;
    /* What it and its spawned descendants have numbered for their output files. */
    struct strings nodes_with_files;
    uint32_t children_with_files;

    /* Each is its service's own. */
    struct step_stdio *stdio;
    struct spawn *spawn;
    struct asked_claim *asked; /* while it waits for its nodes to grant a plan */
    struct waste *waste;
    void *backend_state;
};

#define NO_AGENT UINT32_MAX

struct steps *steps_create(void);
/* A hub's step numbers lie in a range that follows from the number of its agents' Slurm step. */
void steps_set_range(struct steps *steps, uint64_t bootstrap_step);
/* Whether this hub has nearly run out of ids. */
bool steps_are_used_up(const struct steps *steps);
/* Those that are placed or run. */
size_t steps_count_placed(const struct steps *steps);
/* The oldest, or NULL. TAILQ_NEXT gives the others. */
struct step *steps_first(const struct steps *steps);
/* These return NULL for none. The first finds only steps that are placed or run. */
struct step *steps_find(const struct steps *steps, uint32_t id);
struct step *steps_find_in_any_state(const struct steps *steps, uint32_t id);
struct step *steps_find_number(const struct steps *steps, uint64_t number);

/* Takes over the launch and the array of requests, one for each program. `outer` may be NULL. */
struct step *step_create(struct hub *hub, struct step *outer, struct launch *launch,
                         struct request **requests);
void step_destroy(struct step *step);
void step_set_state(struct step *step, enum step_state state);
/* Takes over a plan that the ledger has entered, and works out the nodes and the info. */
void step_take_plan(struct step *step, struct plan *plan);

uint64_t step_number(const struct step *step);
/* Whose task started it, by pxrun or by spawning; NULL if none did, or that has ended. */
struct step *step_outer(const struct step *step);
bool step_is_spawned(const struct step *step);
struct step_node *step_node_of_rank(const struct step *step, uint32_t rank);
/* NULL if the step is not there. */
struct step_node *step_node_of_agent(const struct step *step, uint32_t agent);
const char *step_node_name(const struct step_node *node);

/* To all of its nodes, to some, or to one. */
void step_send(struct step *step, const struct message *message);
void step_send_to(struct step *step, const uint32_t agents[], size_t count,
                  const struct message *message);
void step_node_send(const struct step_node *node, const struct message *message);
void step_node_reply(const struct step_node *node, uint64_t call, const struct reply *reply);
/* Tells a step server about another step, once. */
void step_node_introduce(struct step_node *node, const struct step *other);

/* Sets of step ids, such as `peers`. Adding returns whether the id is new. */
bool step_ids_add(struct buffer *ids, uint32_t id);
void step_ids_remove(struct buffer *ids, uint32_t id);

#endif
