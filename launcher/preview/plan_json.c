/* --dry-run=json. A million tasks would not fit in memory as JSON objects, so what equal nodes
 * share is formatted once and the rest is streamed. */
#include "launcher/preview/plan_view.h"

#include "common/memory.h"
#include "placement/model/bitmap.h"

#include <jansson.h>

static char *format_slot(const struct slot *slot, const struct machine *machine, size_t local_rank)
{
    static const char *const policies[] = {
        [MEMORY_DEFAULT] = "default", [MEMORY_BIND] = "bind", [MEMORY_PREFER] = "prefer"};
    char *cpus = bitmap_format(slot->cpus), *memory = bitmap_format(slot->memory_nodes);
    char *cores = slot_cores(slot, machine), *numa = slot_domains(slot, machine);
    char *gpus = slot_gpus(slot), *nics = slot_nics(slot, machine, "\"");
    char *text = xasprintf("\"local_rank\": %zu, \"program\": %zu, \"cpus\": \"%s\", \"cores\": "
                           "\"%s\", \"numa\": \"%s\", \"gpus\": [%s], \"memory_policy\": \"%s\", "
                           "\"memory_nodes\": \"%s\", \"nics\": [%s]",
                           local_rank, slot->part, cpus, cores, numa, gpus,
                           policies[slot->memory_policy], memory, nics);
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

/* What a node's tasks need while ranks come by. */
struct json_node {
    char *name;
    char **next_slot;
};

void print_json(FILE *out, const struct plan *plan, const struct allocation *allocation)
{
    struct strings *slots = xcalloc(plan->layout_count, sizeof *slots);
    struct json_node *streams = xcalloc(plan->node_count, sizeof *streams);
    for (size_t i = 0; i < plan->node_count; i++) {
        const struct node *node = &allocation->nodes[plan->nodes[i].node];
        const struct layout *layout = &plan->layouts[plan->nodes[i].layout];
        struct strings *texts = &slots[plan->nodes[i].layout];
        for (size_t task = texts->count; task < layout->task_count; task++)
            strings_adopt(texts, format_slot(&layout->slots[task], node->machine, task));
        streams[i] = (struct json_node){quote(node->name), texts->items};
    }
    fputs("{\"tasks\": [\n", out);
    for (size_t rank = 0; rank < plan->task_count && !ferror(out); rank++) {
        struct json_node *stream = &streams[plan->node_of_rank[rank]];
        fprintf(out, "{\"rank\": %zu, \"node\": %s, %s}%s\n", rank, stream->name,
                *stream->next_slot++, rank + 1 < plan->task_count ? "," : "");
    }
    fputs("]}\n", out);
    for (size_t i = 0; i < plan->layout_count; i++)
        strings_free(&slots[i]);
    for (size_t i = 0; i < plan->node_count; i++)
        free(streams[i].name);
    free(slots);
    free(streams);
}
