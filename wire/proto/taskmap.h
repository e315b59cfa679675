/* Which node has which rank, in a few numbers for any regular layout. */
#ifndef PROTO_TASKMAP_H
#define PROTO_TASKMAP_H

#include "wire/proto/schema.h"

/* Each of `node_count` nodes from `first_node` takes `width` ranks in turn, `rounds` times. */
struct taskmap_block {
    uint32_t first_node, node_count, width, rounds;
};

struct taskmap {
    uint32_t task_count, node_count;
    size_t block_count;
    struct taskmap_block *blocks;
};

void taskmap_compress(struct taskmap *map, const uint32_t *node_of_rank, size_t task_count);
void taskmap_free(struct taskmap *map);

/* These return arrays that the caller frees: each rank's node, and each node's task count. */
uint32_t *taskmap_expand(const struct taskmap *map);
uint32_t *taskmap_counts(const struct taskmap *map);
size_t taskmap_count_on(const struct taskmap *map, uint32_t node);
/* Writes the ranks of one node, in ascending order. */
void taskmap_ranks_of(const struct taskmap *map, uint32_t node, uint32_t *ranks);

/* PMI_process_mapping, such as "(vector,(0,4,2))", or NULL if it needs `limit` characters or more.
 * Where the whole is too long, the second gives one round, which MPICH repeats and Intel MPI does
 * not. The caller frees it. */
char *taskmap_whole_for_pmi(const struct taskmap *map, size_t limit);
char *taskmap_for_pmi(const struct taskmap *map, size_t limit);

extern const struct schema taskmap_schema;

#endif
