/* The bodies of the messages in which an agent speaks for its whole subtree. agent/merge.c makes
 * them of the nodes' own messages, and hub/agents/split.c turns them back into those. */
#ifndef PROTO_MERGED_MESSAGES_H
#define PROTO_MERGED_MESSAGES_H

#include "wire/proto/call_messages.h"
#include "wire/proto/usage_messages.h"

struct equal_reports {
    struct spans agents;
    struct bytes report; /* the payload of their AGENT_REPORT */
};

struct merged_reports {
    size_t count;
    struct equal_reports *groups;
};

/* The messages without a body that each node of a step sends. */
enum milestone {
    MILESTONE_STARTED,
    MILESTONE_JOINED,
    MILESTONE_INPUT_STORED,
    MILESTONE_DONE, /* the only one that comes after arrivals and ends */
    MILESTONE_COUNT,
};
#define MILESTONE_MESSAGES                                                                         \
    {                                                                                              \
        NODE_STARTED, NODE_JOINED, NODE_INPUT_STORED, NODE_DONE                                    \
    }

/* CALL_COLLECTIVE from several nodes. The size and the contribution are those of them all. */
struct fence_arrivals {
    struct spans agents;
    uint64_t call;
    struct collective_call collective;
};

/* NODE_ENDS of tasks that exited with status 0, and owed MPI nothing. */
struct clean_ends {
    struct spans without_mpi, finalized; /* ranks */
    uint32_t sender;                     /* one of their agents */
};

/* What a node has to say of its own ranks cannot be merged, but it can share a message. */
struct node_answer {
    uint32_t agent;
    struct bytes payload; /* of its NODE_INSPECTED */
};

struct merged_progress {
    struct spans milestones[MILESTONE_COUNT]; /* the agents that have reached each */
    size_t fence_count;
    struct fence_arrivals *fences;
    size_t answer_count;
    struct node_answer *answers;
    struct clean_ends ends;
    bool has_usage;
    uint32_t usage_sender; /* one of the agents */
    struct step_usage usage;
};

extern const struct schema merged_reports_schema, merged_progress_schema;

#endif
