/* The bodies of what the hub and a step's servers tell each other. The largest have headers of
 * their own: launch.h and step_info.h. */
#ifndef PROTO_NODE_MESSAGES_H
#define PROTO_NODE_MESSAGES_H

#include "wire/proto/launch.h"
#include "wire/proto/step_info.h"

struct step_launch {
    struct launch launch;
    struct step_info info;
};

/* Serves a run of agents that are alike, and consecutive in both job and step. */
struct node_layout {
    uint32_t first_agent;
    uint32_t first_node; /* that agent's node, as the step numbers them */
    struct layout layout;
};

/* When Slurm ends a job it signals the tasks and the client alike. A node must then not pass on
 * what the client got, nor take the client's death for a reason to kill. */
enum signal_origin {
    SIGNAL_ORDERED,            /* pxrun's own decision, such as -t or --cancel */
    SIGNAL_RELAYED,            /* the client got it, or died */
    SIGNAL_RELAYED_FROM_SLURM, /* the client got it from slurmstepd */
    SIGNAL_ORIGIN_COUNT,
};

struct signal_order {
    int number;
    bool ends_step; /* the tasks' deaths are from now on pxrun's doing */
    enum signal_origin origin;
};

/* A plugin's own message, for the same plugin on all of the step's nodes. */
struct shared_value {
    const char *topic;
    struct bytes body;
};

/* Whether a task that gets this from Slurm may take it for a request to save its work and leave.
 * `sbatch --signal` can name any signal that kills by default. */
bool signal_warns_of_end(int number);

enum mpi_state { MPI_UNUSED, MPI_JOINED, MPI_FINALIZED, MPI_STATE_COUNT };

/* How far a task has come with MPI, as far as its node can see. */
enum mpi_phase {
    PHASE_BEFORE_INIT, /* also where it uses no MPI */
    PHASE_RUNNING,
    PHASE_IN_FENCE, /* it waits for an answer of PMIx's or PMI's, as it does in MPI_Init */
    PHASE_FINALIZED,
    PHASE_LOST, /* its MPI process is gone without finalizing, but the task lives */
    MPI_PHASE_COUNT,
};

struct task_end {
    uint32_t rank;
    int wait_status;
    enum mpi_state mpi;
    bool killed_by_pxrun;
    const char *start_failure; /* why it never started, or "" */
    const char *cause;         /* why it was killed, if the node knows; or "" */
    bool aborted;              /* it had called MPI_Abort */
    bool ran_out_of_memory;
};

struct task_ends {
    size_t count;
    struct task_end *ends;
};

struct error_tail {
    uint32_t rank;
    const char *file; /* on the node; "" if the errors went to the client */
    const char *lines;
};

/* A node looks for signs of progress so many times in a --hang-timeout. */
enum { HANG_TICKS = 6 };

struct rank_number {
    uint32_t rank;
};

struct rank_abort {
    uint32_t rank;
    int code;
    bool waits; /* to be killed; if not, it exits by itself */
    const char *message;
};

struct blocked_state {
    bool blocked; /* a task here can do nothing until a pxrun that it started has ended */
};

extern const struct schema step_launch_schema, node_layout_schema, signal_order_schema,
    shared_value_schema, task_end_schema, task_ends_schema, error_tail_schema, rank_number_schema,
    rank_abort_schema, blocked_state_schema;

#endif
