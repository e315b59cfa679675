#include "wire/proto/taskmap.h"

#include "common/limits.h"
#include "common/memory.h"

#include <stdlib.h>

static uint32_t run_length(const uint32_t *node_of_rank, size_t rank, size_t task_count)
{
    size_t end = rank;
    while (end < task_count && node_of_rank[end] == node_of_rank[rank])
        end++;
    return (uint32_t)(end - rank);
}

void taskmap_compress(struct taskmap *map, const uint32_t *node_of_rank, size_t task_count)
{
    *map = (struct taskmap){.task_count = (uint32_t)task_count};
    struct buffer blocks = {0};
    struct taskmap_block *last = NULL;
    for (size_t rank = 0; rank < task_count;) {
        struct taskmap_block block = {node_of_rank[rank], 0,
                                      run_length(node_of_rank, rank, task_count), 1};
        do {
            block.node_count++;
            rank += block.width;
        } while (rank < task_count && node_of_rank[rank] == block.first_node + block.node_count &&
                 run_length(node_of_rank, rank, task_count) == block.width);
        map->node_count = MAX(map->node_count, block.first_node + block.node_count);
        if (last && last->first_node == block.first_node && last->node_count == block.node_count &&
            last->width == block.width) {
            last->rounds++;
            continue;
        }
        buffer_append(&blocks, &block, sizeof block);
        map->blocks = (void *)blocks.data;
        last = &map->blocks[map->block_count++];
    }
}

void taskmap_free(struct taskmap *map)
{
    free(map->blocks);
    *map = (struct taskmap){0};
}

uint32_t *taskmap_expand(const struct taskmap *map)
{
    uint32_t *node_of_rank = xcalloc(map->task_count, sizeof *node_of_rank);
    uint32_t *next = node_of_rank;
    for (size_t i = 0; i < map->block_count; i++) {
        const struct taskmap_block *block = &map->blocks[i];
        for (uint32_t k = 0; k < block->rounds * block->node_count * block->width; k++)
            *next++ = block->first_node + k / block->width % block->node_count;
    }
    return node_of_rank;
}

uint32_t *taskmap_counts(const struct taskmap *map)
{
    uint32_t *counts = xcalloc(map->node_count, sizeof *counts);
    for (size_t i = 0; i < map->block_count; i++) {
        const struct taskmap_block *block = &map->blocks[i];
        for (uint32_t k = 0; k < block->node_count; k++)
            counts[block->first_node + k] += block->width * block->rounds;
    }
    return counts;
}

void taskmap_ranks_of(const struct taskmap *map, uint32_t node, uint32_t *ranks)
{
    uint32_t first_rank = 0;
    for (size_t i = 0; i < map->block_count; i++) {
        const struct taskmap_block *block = &map->blocks[i];
        const uint32_t per_round = block->node_count * block->width;
        if (node >= block->first_node && node - block->first_node < block->node_count) {
            const uint32_t start = first_rank + (node - block->first_node) * block->width;
            for (uint32_t k = 0; k < block->rounds * block->width; k++)
                *ranks++ = start + k / block->width * per_round + k % block->width;
        }
        first_rank += block->rounds * per_round;
    }
}

/* Whether all ranks follow the first block's pattern, perhaps to an unfinished last round. */
static bool repeats_first_block(const struct taskmap *map)
{
    const struct taskmap_block *first = &map->blocks[0];
    uint32_t *node_of_rank = taskmap_expand(map);
    uint32_t rank = 0;
    while (rank < map->task_count &&
           node_of_rank[rank] == first->first_node + rank / first->width % first->node_count)
        rank++;
    free(node_of_rank);
    return rank == map->task_count;
}

char *taskmap_whole_for_pmi(const struct taskmap *map, size_t limit)
{
    struct buffer text = {0};
    buffer_printf(&text, "(vector");
    for (size_t i = 0; i < map->block_count && text.length < limit; i++) {
        const struct taskmap_block *block = &map->blocks[i];
        for (uint32_t round = 0; round < block->rounds; round++)
            buffer_printf(&text, ",(%u,%u,%u)", block->first_node, block->node_count, block->width);
    }
    buffer_printf(&text, ")");
    if (text.length < limit)
        return buffer_take(&text);
    buffer_free(&text);
    return NULL;
}

char *taskmap_for_pmi(const struct taskmap *map, size_t limit)
{
    char *whole = taskmap_whole_for_pmi(map, limit);
    if (whole || !repeats_first_block(map))
        return whole;
    struct taskmap_block round = map->blocks[0];
    round.rounds = 1;
    return taskmap_whole_for_pmi(&(struct taskmap){.block_count = 1, .blocks = &round}, limit);
}

size_t taskmap_count_on(const struct taskmap *map, uint32_t node)
{
    size_t count = 0;
    for (size_t i = 0; i < map->block_count; i++) {
        const struct taskmap_block *block = &map->blocks[i];
        if (block->first_node <= node && node - block->first_node < block->node_count)
            count += (size_t)block->width * block->rounds;
    }
    return count;
}

static bool taskmap_is_valid(const void *decoded)
{
    const struct taskmap *map = decoded;
    uint64_t task_count = 0, node_count = 0;
    for (size_t i = 0; i < map->block_count; i++) {
        const struct taskmap_block *block = &map->blocks[i];
        const uint64_t tasks = (uint64_t)block->node_count * block->width * block->rounds;
        task_count += tasks;
        if (tasks == 0 || task_count > MAX_TASKS)
            return false;
        node_count = MAX(node_count, block->first_node + block->node_count);
    }
    return task_count == map->task_count && node_count == map->node_count;
}

static const struct field taskmap_block_fields[] = {
    {FIELD(taskmap_block, first_node), .bound = MAX_NODES},
    {FIELD(taskmap_block, node_count), .bound = MAX_NODES + 1},
    {FIELD(taskmap_block, width), .bound = MAX_TASKS_PER_NODE + 1},
    {FIELD(taskmap_block, rounds), .bound = MAX_TASKS_PER_NODE + 1},
};
static const struct schema taskmap_block_schema = {SCHEMA(taskmap_block)};

static const struct field taskmap_fields[] = {
    {FIELD(taskmap, task_count)},
    {FIELD(taskmap, node_count), .bound = MAX_NODES + 1},
    {STRUCT_LIST(taskmap, blocks, block_count, taskmap_block_schema), .required = true},
};
const struct schema taskmap_schema = {SCHEMA(taskmap), .is_valid = taskmap_is_valid};
