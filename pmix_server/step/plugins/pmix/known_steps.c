#include "pmix_server/step/plugins/pmix/known_steps.h"

#include "common/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"
#include "pmix_server/step/plugins/pmix/namespaces.h"

#include <stdlib.h>

struct known_step {
    struct step_info info;
    struct strings nodes; /* once they have been asked for */
};

static struct {
    struct known_step own; /* which borrows the server's info */
    size_t other_count;
    struct known_step *others;
} known;

void known_steps_add(const struct step_info *info)
{
    known.others = xreallocarray(known.others, known.other_count + 1, sizeof *known.others);
    struct known_step *added = &known.others[known.other_count++];
    *added = (struct known_step){0};
    schema_copy(&step_info_schema, &added->info, info);
}

size_t known_steps_count_others(void)
{
    return known.other_count;
}

const struct step_info *known_steps_other(size_t index)
{
    return &known.others[index].info;
}

struct strings known_steps_name_nodes(const struct server *server, const struct step_info *info)
{
    struct strings names = {0};
    hostlist_expand(&names, info->node_list, MAX_NODES, &(struct error){0});
    for (size_t i = 0; i < names.count; i++) {
        const bool is_this_server = info == &server->info && i == server->node_number;
        if (!is_this_server && strcmp(names.items[i], server->host->name) == 0) {
            free(names.items[i]);
            names.items[i] = xasprintf("also-%s", server->host->name);
        }
    }
    return names;
}

/* The next of those that `step` means, or NULL. *cursor starts at 0. */
static const struct known_step *next_step(const struct server *server, uint32_t step,
                                          size_t *cursor)
{
    known.own.info = server->info;
    while (*cursor <= known.other_count) {
        const size_t index = (*cursor)++;
        struct known_step *one = index == 0 ? &known.own : &known.others[index - 1];
        if (step != 0 && one->info.id != step)
            continue;
        if (one->nodes.count == 0 && one == &known.own)
            one->nodes = known_steps_name_nodes(server, &server->info);
        else if (one->nodes.count == 0)
            hostlist_expand(&one->nodes, one->info.node_list, MAX_NODES, &(struct error){0});
        return one;
    }
    return NULL;
}

bool known_steps_list_nodes(const struct server *server, uint32_t step, struct strings *names)
{
    size_t cursor = 0;
    for (const struct known_step *one; (one = next_step(server, step, &cursor));) {
        const bool is_first = names->count == 0;
        for (size_t i = 0; i < one->nodes.count; i++)
            if (is_first || strings_find(names, one->nodes.items[i]) == names->count)
                strings_add(names, one->nodes.items[i]);
    }
    return names->count > 0;
}

static void add_ranks_of(const struct server *server, const struct step_info *info, uint32_t node,
                         struct buffer *procs)
{
    const size_t count = taskmap_count_on(&info->map, node);
    uint32_t *ranks = xcalloc(count, sizeof *ranks);
    taskmap_ranks_of(&info->map, node, ranks);
    for (size_t i = 0; i < count; i++) {
        const pmix_proc_t proc = namespace_proc(server, info->id, ranks[i]);
        buffer_append(procs, &proc, sizeof proc);
    }
    free(ranks);
}

bool known_steps_list_peers(const struct server *server, uint32_t step, const char *host,
                            struct buffer *procs)
{
    bool is_known = false;
    size_t cursor = 0;
    for (const struct known_step *one; (one = next_step(server, step, &cursor));) {
        is_known = true;
        const size_t node = strings_find(&one->nodes, host);
        if (node < one->nodes.count)
            add_ranks_of(server, &one->info, (uint32_t)node, procs);
    }
    return is_known;
}
