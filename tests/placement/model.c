#include "tests/placement/model.h"

#include "common/buffer.h"
#include "common/limits.h"
#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/report/phrase.h"

#include <string.h>

struct machine *model_machine(struct shape shape)
{
    const unsigned domains = shape.packages * shape.domains;
    const unsigned cores_per_domain = shape.caches * shape.cores;
    const unsigned cores = domains * cores_per_domain;
    struct machine *machine = machine_create((size_t)cores * shape.threads);
    for (unsigned i = 0; i < machine->cpu_count; i++) {
        const unsigned core = i / shape.threads, domain = core / cores_per_domain;
        machine->cpus[i] = (struct machine_cpu){.number = core + i % shape.threads * cores,
                                                .core = core,
                                                .l3 = core / shape.cores,
                                                .numa = domain,
                                                .package = domain / shape.domains};
        hwloc_bitmap_set(machine->memory_nodes, domain);
    }
    machine_index_cpus(machine);
    for (unsigned gpu = 0; gpu < domains * shape.gpus; gpu++) {
        hwloc_bitmap_t near = machine_add_gpu(machine, GPU_NVIDIA)->near;
        for (size_t i = 0; i < machine->cpu_count; i++)
            if (machine->cpus[i].numa == domains - 1 - gpu / shape.gpus)
                hwloc_bitmap_set(near, machine->cpus[i].number);
    }
    machine_index_gpus(machine);
    return machine;
}

struct allocation *model_job(struct shape shape, size_t node_count)
{
    struct allocation *job = allocation_create();
    allocation_add_machine(job, model_machine(shape));
    for (size_t i = 1; i <= node_count; i++) {
        struct node *node = allocation_add_node(job, phrase("n%zu", i).text, job->machines[0]);
        node_hold_all(node);
        node->held.memory_mib = 1000;
    }
    return job;
}

void model_set(hwloc_bitmap_t set, const char *ranges)
{
    hwloc_bitmap_zero(set);
    if (!bitmap_parse(ranges, MAX_CPUS, set))
        abort();
}

static const struct {
    const char *name;
    enum setting_key key;
} variables[] = {
    {"SLURM_CPUS_PER_TASK", SET_CPUS_PER_TASK},
    {"SRUN_CPUS_PER_TASK", SET_CPUS_PER_TASK},
    {"SLURM_HOSTFILE", SET_NODELIST},
};

static bool add_word(struct request *request, const char *word, struct error *error)
{
    static const char marks[] = {[FROM_DEFAULT] = ' ',
                                 [FROM_SLURM_CONF] = '@',
                                 [FROM_SITE_FILE] = '/',
                                 [FROM_USER_FILE] = '~',
                                 [FROM_ENVIRONMENT] = '$',
                                 [FROM_COMMAND_LINE] = '-',
                                 '\0'};
    const char *mark = strchr(marks, *word);
    const size_t length = strcspn(word, "=");
    const struct phrase origin = phrase("%.*s", (int)length, word);
    struct setting setting = {
        .value = word[length] ? word + length + 1 : "",
        .origin = {mark ? (enum source)(mark - marks) : FROM_DEFAULT, origin.text},
    };
    const char *name = origin.text + strspn(origin.text, marks);
    while (setting.key < SETTING_KEY_COUNT && strcmp(name, setting_key_name(setting.key)) != 0)
        setting.key++;
    for (size_t i = 0; i < LENGTH_OF(variables); i++)
        if (strcmp(name, variables[i].name) == 0) {
            setting.key = variables[i].key;
            setting.origin.source = FROM_ENVIRONMENT;
        }
    return request_add(request, &setting, error);
}

struct request *model_request(const char *settings, struct error *error)
{
    struct request *request = request_create();
    struct strings words = {0};
    strings_split(&words, settings, " ");
    for (size_t i = 0; request && i < words.count; i++)
        if (!add_word(request, words.items[i], error)) {
            request_destroy(request);
            request = NULL;
        }
    strings_free(&words);
    return request;
}

enum plan_status model_plan(const struct allocation *job, const struct resources *free_now,
                            const char *line, struct plan **plan, struct error *error)
{
    struct request *parts[4];
    struct placement_input input = {0, parts, job, free_now, .explain = true};
    bool well_formed = true;
    while (well_formed && line && input.part_count < LENGTH_OF(parts)) {
        const char *colon = strstr(line, " : ");
        char *settings = xstrndup(line, colon ? (size_t)(colon - line) : strlen(line));
        parts[input.part_count] = model_request(settings, error);
        well_formed = parts[input.part_count++] != NULL;
        free(settings);
        line = colon ? colon + strlen(" : ") : NULL;
    }
    *plan = NULL;
    const enum plan_status status = well_formed ? plan_create(&input, plan, error) : PLAN_REFUSED;
    for (size_t i = 0; i < input.part_count; i++)
        request_destroy(parts[i]);
    return status;
}

static void describe_slot(struct buffer *text, const struct slot *slot)
{
    char *cpus = bitmap_format(slot->cpus);
    buffer_printf(text, "%s", cpus);
    free(cpus);
    for (size_t i = 0; i < slot->gpu_count; i++)
        buffer_printf(text, "%c%u", i ? ',' : '/', slot->gpus[i]);
    if (slot->memory_policy != MEMORY_DEFAULT)
        buffer_printf(text, "@%s%s", slot->memory_policy == MEMORY_BIND ? "bind" : "prefer",
                      members(slot->memory_nodes).text);
}

char *model_describe(const struct plan *plan, const struct allocation *job)
{
    struct buffer text = {0};
    size_t *seen = xcalloc(plan->node_count, sizeof *seen);
    for (size_t rank = 0; rank < plan->task_count; rank++) {
        const struct plan_node *node = &plan->nodes[plan->node_of_rank[rank]];
        buffer_printf(&text, "%s%s:", rank ? " " : "", job->nodes[node->node].name);
        describe_slot(&text, &plan->layouts[node->layout].slots[seen[plan->node_of_rank[rank]]++]);
    }
    free(seen);
    return buffer_take(&text);
}

struct running_step {
    struct claim claim;
    struct plan *plan;
    struct running_step *earlier;
};

void model_steps_init(struct model_steps *steps, const struct allocation *job)
{
    *steps = (struct model_steps){.ledger = ledger_create(job)};
}

const struct resources *model_steps_leave(const struct model_steps *steps)
{
    return ledger_offer(steps->ledger, &(struct ledger_query){0});
}

bool model_steps_start(struct model_steps *steps, struct plan *plan)
{
    const struct resources *left = model_steps_leave(steps);
    bool was_free = true;
    for (size_t i = 0; i < plan->node_count; i++)
        was_free &= resources_include(&left[plan->nodes[i].node],
                                      &plan->layouts[plan->nodes[i].layout].claim);
    struct running_step *step = xcalloc(1, sizeof *step);
    *step = (struct running_step){.plan = plan, .earlier = steps->last};
    steps->last = step;
    ledger_claim(steps->ledger, &step->claim, plan);
    return was_free;
}

void model_steps_free(struct model_steps *steps)
{
    while (steps->last) {
        struct running_step *step = steps->last;
        steps->last = step->earlier;
        ledger_release(steps->ledger, &step->claim);
        plan_destroy(step->plan);
        free(step);
    }
    ledger_destroy(steps->ledger);
}
