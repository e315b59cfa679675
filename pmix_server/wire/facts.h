/* What placement decided, as the hub tells it to step servers: the facts that hold for the
 * whole step, and one node's layout. And two records that they exchange: a task's end and a
 * published name. */
#ifndef WIRE_FACTS_H
#define WIRE_FACTS_H

#include "placement/plan.h"
#include "pmix_server/wire/taskmap.h"

struct step_facts {
    uint32_t id;     /* in frames and PMIx namespaces; counts from 1 in each hub */
    uint64_t number; /* for users; never repeats in a job */
    uint64_t hub_id; /* random, so that no two hubs' namespaces meet */
    char *node_list;
    struct taskmap map;
    size_t part_count;
    struct plan_part *parts;
    char *distribution;
    uint32_t plane_size;
    bool verbose_cpus, verbose_gpus, verbose_memory;
    uint32_t universe_size;
    uint32_t output_credit;            /* bytes that each node may send before it is given more */
    uint32_t parent_step, parent_rank; /* who spawned it; step 0 if nobody did */
};

void facts_pack(struct buffer *buffer, const struct step_facts *facts);
/* The facts must be freed even if the reader failed. */
void facts_unpack(struct reader *reader, struct step_facts *facts);
void facts_free(struct step_facts *facts);

/* The claim stays with the hub. */
void layout_pack(struct buffer *buffer, const struct layout *layout);
void layout_unpack(struct reader *reader, size_t part_count, struct layout *layout);
void layout_free_unpacked(struct layout *layout);

enum mpi_state { MPI_UNUSED, MPI_JOINED, MPI_FINALIZED, MPI_STATE_COUNT };

struct task_end {
    uint32_t rank;
    int wait_status;
    enum mpi_state mpi;
    bool killed_by_pxrun;
    const char *reason; /* why it never started, or "" */
};

void task_end_pack(struct buffer *buffer, const struct task_end *end);
struct task_end task_end_unpack(struct reader *reader, size_t task_count);

struct published {
    const char *key;
    uint32_t step, rank; /* who published it */
    struct bytes value;
};

void published_pack(struct buffer *buffer, const struct published *name);
struct published published_unpack(struct reader *reader);

#endif
