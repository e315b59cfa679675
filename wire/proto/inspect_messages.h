/* The bodies of the messages that look into a running step. */
#ifndef PROTO_INSPECT_MESSAGES_H
#define PROTO_INSPECT_MESSAGES_H

#include "wire/proto/node_messages.h"

enum inspection_kind {
    INSPECT_PIDS,   /* for debuggers: answered once the tasks exist; the text is the executable */
    INSPECT_PHASES, /* only how far each rank has come with MPI */
    INSPECT_RANKS,  /* also state, CPU use and memory; the text is the program's name */
    INSPECT_STACKS, /* the text is the stack, a frame on each line, the innermost first */
    INSPECTION_KIND_COUNT,
};

struct inspection {
    struct step_selector step; /* not for a step server, which has only one */
    enum inspection_kind kind;
};

enum rank_state {
    RANK_STARTING,
    RANK_RUNNING,
    RANK_SLEEPING,
    RANK_IN_DISK_WAIT,
    RANK_STOPPED,
    RANK_ENDED,
    RANK_STATE_COUNT,
};

enum mpi_protocol { MPI_BY_PMIX, MPI_BY_PMI, MPI_PROTOCOL_COUNT };

/* For INSPECT_STACKS a rank may have several: one for each worker and each further thread. */
struct rank_report {
    uint32_t rank;
    uint32_t pid; /* of its program, behind any wrapper scripts; 0 if it has none */
    enum rank_state state;
    uint32_t cpu_percent;      /* of one CPU, just now, for all of its processes */
    uint64_t rss_kib;          /* likewise */
    uint64_t cpu_milliseconds; /* since its start */
    bool has_gpu_load;
    uint32_t gpu_percent;    /* the mean of its GPUs */
    uint32_t silent_seconds; /* since it last wrote output or errors, or else since its start */
    bool is_further_thread;  /* the stack is not the process's main thread's */
    enum mpi_phase phase;
    enum mpi_protocol protocol;
    bool has_problem; /* the text says why it is not what was asked for */
    bool same_text;   /* as the rank before, to keep the message short */
    const char *text;
};

struct node_inspection {
    const char *node; /* the hub fills in all but the ranks */
    uint64_t step;
    size_t rank_count;
    struct rank_report *ranks;
    uint64_t line; /* of a list; 0 for any other step */
    bool is_spawned;
};

extern const struct schema inspection_schema, node_inspection_schema;

#endif
