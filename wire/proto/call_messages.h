/* The bodies of the calls that step servers make on behalf of ranks, and of their answer. */
#ifndef PROTO_CALL_MESSAGES_H
#define PROTO_CALL_MESSAGES_H

#include "wire/proto/node_messages.h"

/* As a count of ranks, or a rank: the whole step. */
#define ALL_RANKS UINT32_MAX

struct rank_run {
    uint32_t step, first, count;
};

enum collective_kind {
    COLLECTIVE_FENCE,      /* also PMI's barriers, and groups */
    COLLECTIVE_CONNECT,    /* from now on the steps fail together */
    COLLECTIVE_DISCONNECT, /* and from now on they do not */
    COLLECTIVE_KIND_COUNT,
};

/* If a collective's contributions are more than this together, they pass through no parent. */
enum { MAX_DATA_IN_TREE = 64 << 10 };

/* Its call number is a hash of what it is, so all nodes use the same. The reply has a number
 * that is fresh in the job, and all the contributions, in an order that may differ by node. */
struct collective_call {
    enum collective_kind kind;
    uint32_t timeout; /* seconds; 0 for none, here and below */
    size_t run_count;
    struct rank_run *runs; /* the participants, in ascending order */
    struct bytes contribution;
    uint64_t size; /* set by the agent, which leaves out a contribution that is too large */
};

/* All have come to a collective whose data stayed with the agents. They now pass it round a ring,
 * in which each takes from the one with the next higher number. */
struct ring_order {
    uint32_t number; /* for the reply */
    uint64_t size;   /* of all contributions */
    size_t step_count;
    uint32_t *steps;         /* that take part */
    const char *last_source; /* the address at which the frame's last agent takes */
};

struct ring_request {
    uint32_t number; /* as in the order */
    uint64_t size;   /* all but what the asking agent has itself */
};

struct ring_chunk {
    struct bytes data;
};

enum fetch_kind {
    FETCH_MODEX,      /* a rank's PMIx data */
    FETCH_PROC_TABLE, /* the processes of a step */
    FETCH_SIGNAL,     /* nothing but the word that the ranks have got the signal */
    FETCH_KIND_COUNT,
};

/* The hub passes it on to the nodes of the rank, or of ALL_RANKS, under a call number of its own.
 * The reply has their answers one after another. It fails unless some node has found something. */
struct fetch_call {
    enum fetch_kind kind;
    uint32_t step, rank;
    uint32_t timeout;
    int signal;
    bool dismisses; /* the ranks are meant to end by it, and nobody waits for them */
};

struct fetched_data {
    bool found;
    struct bytes data;
};

struct published_name {
    const char *key;
    struct bytes value;
    uint32_t step, rank; /* who published it; the hub fills these in */
};

enum name_flag {
    NAME_READ_ONCE = 1,
    NAME_OUTLIVES_STEP = 2,
    NAME_PRIVATE_TO_STEP = 4,
};

struct publish_call {
    uint32_t rank;
    uint32_t flags;
    size_t name_count;
    struct published_name *names;
};

/* The reply has the names that were found. */
struct lookup_call {
    struct strings keys;
    uint32_t wanted; /* how many of them to wait for */
    uint32_t timeout;
    uint32_t publisher; /* the only step that could publish them; 0 if that is not known */
};

struct unpublish_call {
    uint32_t rank;
    struct strings keys; /* none means all that the rank published */
};

struct spawned_program {
    uint32_t task_count;
    struct strings hosts; /* none for any */
    struct program program;
};

/* The reply's number is the new step's id. */
struct spawn_call {
    uint32_t rank;
    size_t program_count;
    struct spawned_program *programs;
    struct plugin_settings settings; /* beyond those that the children inherit */
    bool children_use_mpi;           /* surely, and so their parents wait for them */
};

/* A plugin's message for all nodes of other steps too. */
struct announcement {
    size_t step_count; /* 0 for the sender's relatives; see hub/services/relatives.h */
    uint32_t *steps;
    struct shared_value shared;
};

struct relative {
    struct step_info info;
    struct strings argv;
};

/* The data of the reply to CALL_RELATIVES. */
struct relatives {
    size_t count;
    struct relative *steps; /* the youngest first */
    struct strings job_nodes;
    uint32_t free_cores;
};

struct rank_gone {
    uint32_t rank; /* it had not finalized; or ALL_RANKS, if a spawned step has ended in any way */
    int wait_status;
};

struct ranks_gone {
    uint32_t step;
    size_t count;
    struct rank_gone *ranks;
};

enum reply_status {
    REPLY_OK,
    REPLY_FAILED,
    REPLY_NOT_FOUND,
    REPLY_DUPLICATE,
    REPLY_TIMED_OUT,
    REPLY_UNREACHABLE,
    REPLY_NO_ROOM,
    REPLY_STATUS_COUNT,
};

/* Each call says above which of these it gets. */
struct reply {
    enum reply_status status;
    uint32_t number;
    struct bytes data;
    size_t name_count;
    struct published_name *names;
    uint64_t shared_size;       /* if not 0, the data is in a file that comes with the frame */
    struct shared_data *shared; /* that file, once it is mapped; see transport/shared_data.h */
};

extern const struct schema ring_order_schema, ring_request_schema, ring_chunk_schema;
extern const struct schema announcement_schema, relatives_schema, ranks_gone_schema;
extern const struct schema collective_call_schema, fetch_call_schema, fetched_data_schema,
    publish_call_schema, lookup_call_schema, unpublish_call_schema, spawn_call_schema, reply_schema;

/* The call number of a collective. `name` tells apart those with the same participants. */
uint64_t collective_number(const struct collective_call *collective, const char *name);

/* PMI's contribution to a barrier is its new keys and values, so that the hub can join several.
 * The second takes a pair off the front, and returns false at the end or if it is malformed. */
void key_values_append(struct buffer *pairs, const char *key, const char *value);
bool key_values_next(struct bytes *pairs, const char **key, const char **value);

#endif
