/* The bodies of what builds and keeps the tree of agents. */
#ifndef PROTO_AGENT_MESSAGES_H
#define PROTO_AGENT_MESSAGES_H

#include "wire/proto/schema.h"

#include <sys/resource.h>

/* What every agent learns from its parent. */
struct tree_settings {
    uint32_t width;
    uint32_t node_timeout;      /* seconds of silence after which a node is lost */
    char *socket_name;          /* where an agent listens for clients */
    char *lock_prefix;          /* the same for all hubs of the job; NULL where there is no job */
    char *debug_directory;      /* NULL for no logs */
    struct strings environment; /* what the hub gave srun; empty without srun */
};

struct adoption {
    struct bytes secret; /* the job's, which reaches an agent in no other way */
    /* 0 for the first tree, and higher for each that the hub makes to heal it. An agent leaves its
     * parent for one of a higher generation. */
    uint32_t generation;
    bool is_by_hub; /* the parent is the hub itself */
    struct tree_settings settings;
    struct strings addresses; /* of the agents below; see transport/address.h */
    const char *next_address; /* of the agent after those, or "" */
};

struct node_report {
    const char *machine;       /* as JSON */
    hwloc_bitmap_t cpus, gpus; /* what the job holds of it */
    uint64_t memory_mib;       /* installed */
    const char *slurm_step;    /* the agents' own; "" without srun */
};

enum loss {
    LOSS_DIED,
    LOSS_CRASHED,
    LOSS_SILENT,      /* it may come back */
    LOSS_UNREACHABLE, /* there never was a link */
    LOSS_CUT,         /* the kernel has ended a silent link, and another may be made */
    LOSS_TAKEN,       /* by Slurm, from the job; only the hub finds that */
    LOSS_COUNT
};

struct agent_loss {
    enum loss loss;
    int signal;       /* of LOSS_CRASHED */
    int error_number; /* of LOSS_UNREACHABLE */
    uint32_t seconds; /* of LOSS_SILENT, if that came before the node timeout; else 0 */
};

enum outage_kind {
    OUTAGE_OVER,
    OUTAGE_OF_NETWORK, /* not even the node's kernel answers */
    OUTAGE_OF_AGENT,   /* it is stopped, or very slow */
    OUTAGE_KIND_COUNT,
};

/* An agent does not answer its parent, which still waits for it. */
struct outage {
    enum outage_kind kind;
    uint32_t seconds; /* so far */
};

struct node_claim {
    hwloc_bitmap_t cpus, gpus;
    bool holds; /* the step's claim is made, and not given up; in an answer, it is granted */
};

extern const struct schema node_claim_schema, tree_settings_schema, adoption_schema,
    node_report_schema, agent_loss_schema, outage_schema;

#endif
