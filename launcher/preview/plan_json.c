/* --dry-run=json. A million tasks would not fit in memory as JSON objects, so what equal slots
 * share is formatted once and the rest is streamed. */
#include "launcher/preview/plan_view.h"

#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/nodes/result_cache.h"

#include <jansson.h>

static char *format_slot(const struct slot *slot, const struct machine *machine)
{
    static const char *const policies[] = {
        [MEMORY_DEFAULT] = "default", [MEMORY_BIND] = "bind", [MEMORY_PREFER] = "prefer"};
    char *cpus = bitmap_format(slot->cpus), *memory = bitmap_format(slot->memory_nodes);
    char *cores = slot_cores(slot, machine), *numa = slot_domains(slot, machine);
    char *gpus = slot_gpus(slot), *nics = slot_nics(slot, machine, "\"");
    char *text =
        xasprintf("\"program\": %u, \"cpus\": \"%s\", \"cores\": "
                  "\"%s\", \"numa\": \"%s\", \"gpus\": [%s], \"memory_policy\": \"%s\", "
                  "\"memory_nodes\": \"%s\", \"nics\": [%s]",
                  slot->part, cpus, cores, numa, gpus, policies[slot->memory_policy], memory, nics);
    free(cpus);
    free(memory);
    free(cores);
    free(numa);
    free(gpus);
    free(nics);
    return text;
}

static char *quote(const char *text)
{
    json_t *string = json_string(text);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    json_decref(string);
    return quoted ? quoted : xstrdup("null"); /* it was not UTF-8 */
}

/* Equal sets of a plan are at the same address. */
static const char *text_of_slot(struct result_cache *texts, const struct slot *slot,
                                const struct machine *machine)
{
    cache_key_add_pointer(texts, machine);
    cache_key_add_pointer(texts, slot->cpus);
    cache_key_add_pointer(texts, slot->gpus);
    cache_key_add_pointer(texts, slot->memory_nodes);
    cache_key_add_number(texts, slot->part);
    void **text = cache_lookup(texts);
    if (!*text)
        *text = format_slot(slot, machine);
    return *text;
}

/* What a node's tasks need while ranks come by. */
struct json_node {
    char *name;
    const struct machine *machine;
    const struct layout *layout;
    size_t next_local_rank;
};

void print_json(FILE *out, const struct plan *plan, const struct allocation *allocation)
{
    struct json_node *nodes = xcalloc(plan->node_count, sizeof *nodes);
    for (size_t i = 0; i < plan->node_count; i++) {
        const struct node *node = &allocation->nodes[plan->nodes[i].node];
        nodes[i] = (struct json_node){.name = quote(node->name),
                                      .machine = node->machine,
                                      .layout = &plan->layouts[plan->nodes[i].layout]};
    }
    const bool has_components = allocation->component_count > 1;
    struct result_cache texts = {0};
    fputs("{\"tasks\": [\n", out);
    for (size_t rank = 0; rank < plan->task_count && !ferror(out); rank++) {
        const uint32_t index = plan->node_of_rank[rank];
        struct json_node *node = &nodes[index];
        const size_t local_rank = node->next_local_rank++;
        fprintf(out, "{\"rank\": %zu, \"node\": %s, \"local_rank\": %zu, %s", rank, node->name,
                local_rank, text_of_slot(&texts, &node->layout->slots[local_rank], node->machine));
        if (has_components)
            fprintf(out, ", \"het_group\": %u",
                    allocation->nodes[plan->nodes[index].node].component);
        fputs(rank + 1 < plan->task_count ? "},\n" : "}\n", out);
    }
    fputs("]}\n", out);
    cache_free(&texts, free);
    for (size_t i = 0; i < plan->node_count; i++)
        free(nodes[i].name);
    free(nodes);
}
