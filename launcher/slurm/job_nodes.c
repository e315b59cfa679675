#include "launcher/slurm/job_nodes.h"

#include "common/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_nodes(const void *left, const void *right)
{
    const struct job_node *a = left, *b = right;
    if (a->component != b->component)
        return a->component < b->component ? -1 : 1;
    return strcmp(a->name, b->name);
}

struct job_node *job_nodes_find(const struct job_nodes *nodes, unsigned component, const char *name)
{
    const struct job_node key = {.name = (char *)name, .component = component};
    struct job_node *const *found = tfind(&key, &nodes->by_name, compare_nodes);
    return found ? *found : NULL;
}

struct job_node *job_nodes_add(struct job_nodes *nodes, unsigned component, const char *name)
{
    struct job_node *node = job_nodes_find(nodes, component, name);
    if (node)
        return node;
    if (nodes->count == nodes->capacity) {
        nodes->capacity = 2 * nodes->capacity + 1;
        nodes->items = xreallocarray(nodes->items, nodes->capacity, sizeof(struct job_node *));
    }
    node = xcalloc(1, sizeof *node);
    *node = (struct job_node){.name = xstrdup(name),
                              .component = component,
                              .index = nodes->count,
                              .place = nodes->count};
    nodes->items[nodes->count++] = node;
    must(tsearch(node, &nodes->by_name, compare_nodes));
    return node;
}

bool job_nodes_add_list(struct job_nodes *nodes, unsigned component, const char *hosts,
                        struct error *error)
{
    struct strings names = {0};
    const bool expanded = hostlist_expand(&names, hosts, MAX_NODES - nodes->count, error);
    for (size_t i = 0; i < names.count; i++)
        job_nodes_add(nodes, component, names.items[i]);
    strings_free(&names);
    return expanded;
}

void job_nodes_set_aside(struct job_nodes *nodes, struct job_node *node)
{
    node->lost = node->is_unreachable = true;
    for (size_t i = node->index; i < nodes->count; i++) {
        nodes->items[i] = i + 1 < nodes->count ? nodes->items[i + 1] : node;
        nodes->items[i]->index = i;
    }
}

size_t job_nodes_component_count(const struct job_nodes *nodes)
{
    size_t count = 0;
    for (size_t i = 0; i < nodes->count; i++)
        count = MAX(count, (size_t)nodes->items[i]->component + 1);
    return count;
}

static void destroy_node(void *item)
{
    struct job_node *node = item;
    free(node->name);
    free(node->cpu_ids);
    free(node->gres);
    free(node);
}

void job_nodes_free(struct job_nodes *nodes)
{
    tdestroy(nodes->by_name, destroy_node);
    free(nodes->items);
    *nodes = (struct job_nodes){0};
}
