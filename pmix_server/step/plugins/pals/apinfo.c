/* The file is raw structures in the host's byte order: a header, and five tables without gaps.
 * The two for Slingshot's services and NICs stay empty. Libraries then go by the SLINGSHOT_*
 * variables, which tasks have from the agents' step. */
#include "pmix_server/step/plugins/pals/apinfo.h"

#include "common/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"

#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 5, PROFILE_SIZE = 36, NIC_SIZE = 112 };

struct table {
    uint64_t entry_size, offset;
    int32_t count, padding;
};

struct apinfo_header {
    int32_t version, padding;
    uint64_t file_size;
    struct table profiles, commands, ranks, nodes, nics;
    uint64_t status_offset, distance_size, distance_offset; /* 0, for none */
};

struct command_entry {
    int32_t rank_count, most_ranks_per_node, cpus_per_rank;
};

struct rank_entry {
    int32_t local_rank, command, node;
};

struct node_entry {
    int32_t id;
    char name[64];
};

_Static_assert(sizeof(struct apinfo_header) == 160 && sizeof(struct node_entry) == 68,
               "the structures are as libpals reads them");

/* A command is a part of `a : b`, or a line of a --multi-prog file. */
static size_t count_commands(const struct server *server)
{
    return server->launch.rule_count ? server->launch.rule_count : server->info.part_count;
}

static struct rank_entry *list_ranks(const struct server *server)
{
    const struct step_info *info = &server->info;
    struct rank_entry *ranks = xcalloc(info->map.task_count, sizeof *ranks);
    uint32_t *node_of_rank = taskmap_expand(&info->map);
    int32_t *on_node = xcalloc(info->map.node_count, sizeof *on_node);
    uint32_t rank = 0;
    for (size_t part = 0; part < info->part_count; part++) {
        for (size_t i = 0; i < info->parts[part].task_count; i++, rank++) {
            uint32_t offset;
            const struct rule *rule = launch_rule_for(&server->launch, rank, &offset);
            const uint32_t node = node_of_rank[rank];
            ranks[rank] = (struct rank_entry){
                .local_rank = on_node[node]++,
                .command = rule ? (int32_t)(rule - server->launch.rules) : (int32_t)part,
                .node = (int32_t)node,
            };
        }
    }
    free(on_node);
    free(node_of_rank);
    return ranks;
}

static int compare_places(const void *left, const void *right)
{
    const struct rank_entry *a = left, *b = right;
    return a->command != b->command ? a->command - b->command : a->node - b->node;
}

static struct command_entry *list_commands(const struct server *server,
                                           const struct rank_entry ranks[])
{
    const struct step_info *info = &server->info;
    const size_t rank_count = info->map.task_count;
    struct rank_entry *sorted = xcalloc(rank_count, sizeof *sorted);
    memcpy(sorted, ranks, rank_count * sizeof *sorted);
    qsort(sorted, rank_count, sizeof *sorted, compare_places);

    struct command_entry *commands = xcalloc(count_commands(server), sizeof *commands);
    int32_t on_node = 0;
    for (size_t i = 0; i < rank_count; i++) {
        if (i > 0 && compare_places(&sorted[i - 1], &sorted[i]) != 0)
            on_node = 0;
        on_node++;
        struct command_entry *command = &commands[sorted[i].command];
        command->rank_count++;
        command->most_ranks_per_node = MAX(command->most_ranks_per_node, on_node);
    }
    free(sorted);

    for (size_t i = 0; i < count_commands(server); i++) {
        const size_t part = server->launch.rule_count ? 0 : i;
        commands[i].cpus_per_rank = (int32_t)MAX(info->parts[part].cpus_per_task, 1);
    }
    return commands;
}

/* The number in a name such as nid001234, or -1. */
static int32_t node_id(const char *name)
{
    if (!starts_with(name, "nid"))
        return -1;
    const char *digits = name + strlen("nid");
    uint64_t id;
    return number_scan(&digits, INT32_MAX, &id) ? (int32_t)id : -1;
}

static bool append_nodes(struct buffer *file, const struct step_info *info, struct error *error)
{
    struct strings names = {0};
    bool fits = hostlist_expand(&names, info->node_list, MAX_NODES, error);
    for (size_t i = 0; fits && i < names.count; i++) {
        const char *name = names.items[i];
        struct node_entry node = {.id = node_id(name)};
        fits = strlen(name) < sizeof node.name ||
               fail(error, "the name %s is too long for Cray's PMI, which takes %zu characters",
                    name, sizeof node.name - 1);
        memcpy(node.name, name, strnlen(name, sizeof node.name));
        buffer_append(file, &node, sizeof node);
    }
    strings_free(&names);
    return fits;
}

/* Puts a table at the end of the file. */
static struct table add_table(struct apinfo_header *header, size_t entry_size, size_t count)
{
    const struct table table = {entry_size, header->file_size, (int32_t)count, 0};
    header->file_size += entry_size * count;
    return table;
}

bool apinfo_format(const struct server *server, struct buffer *file, struct error *error)
{
    const struct taskmap *map = &server->info.map;
    struct apinfo_header header = {.version = FORMAT_VERSION, .file_size = sizeof header};
    header.profiles = add_table(&header, PROFILE_SIZE, 0);
    header.commands = add_table(&header, sizeof(struct command_entry), count_commands(server));
    header.ranks = add_table(&header, sizeof(struct rank_entry), map->task_count);
    header.nodes = add_table(&header, sizeof(struct node_entry), map->node_count);
    header.nics = add_table(&header, NIC_SIZE, 0);

    struct rank_entry *ranks = list_ranks(server);
    struct command_entry *commands = list_commands(server, ranks);
    buffer_append(file, &header, sizeof header);
    buffer_append(file, commands, count_commands(server) * sizeof *commands);
    buffer_append(file, ranks, map->task_count * sizeof *ranks);
    free(commands);
    free(ranks);
    return append_nodes(file, &server->info, error);
}
