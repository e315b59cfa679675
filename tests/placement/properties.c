/* What must hold for every request on every machine, tried on random ones.
 * `properties ROUNDS FIRST_SEED` tries others than the usual. */
#include "tests/placement/model.h"

#include "common/buffer.h"
#include "common/memory.h"
#include "common/number.h"
#include "placement/model/bitmap.h"
#include "placement/report/phrase.h"
#include "tests/tap.h"

#include <inttypes.h>
#include <string.h>

enum property { ANSWERS, STAYS_INSIDE, OBEYS, OWN_CORES, DERIVED, ANY_ORDER, SIDE_BY_SIDE, COUNT };

static struct {
    const char *claim;
    size_t tried, broken;
    uint64_t reported; /* the last seed that was */
} properties[COUNT] = {
    [ANSWERS] = {.claim = "every request gives a plan or a refusal"},
    [STAYS_INSIDE] = {.claim = "no task leaves the allocation, or its step's claim"},
    [OBEYS] = {.claim = "counts and sizes on the command line are obeyed"},
    [OWN_CORES] = {.claim = "no two tasks share a core unless asked to or out of cores"},
    [DERIVED] = {.claim = "a derived count places like the same count given with -n"},
    [ANY_ORDER] = {.claim = "the order of different options does not matter"},
    [SIDE_BY_SIDE] = {.claim = "other steps change only where a step goes, and nothing goes twice"},
};

struct trial {
    uint64_t seed, random;
    struct allocation *job;
    struct strings words;
    char *line;
};

static unsigned below(struct trial *trial, size_t limit)
{
    trial->random = trial->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (unsigned)((trial->random >> 33) % limit);
}

static void check(const struct trial *trial, enum property property, bool holds)
{
    properties[property].tried++;
    if (holds || ++properties[property].broken > 10 || properties[property].reported == trial->seed)
        return;
    properties[property].reported = trial->seed;
    tap_note("seed %" PRIu64 " breaks '%s': %s", trial->seed, properties[property].claim,
             trial->line);
    for (size_t i = 0; i < trial->job->node_count; i++) {
        const struct node *node = &trial->job->nodes[i];
        tap_note("  %s holds CPUs %s, which are %s, and GPUs %s", node->name,
                 members(node->held.cpus).text,
                 cores_and_threads(node->machine, node->held.cpus).text,
                 members(node->held.gpus).text);
    }
}

/* Some nodes are whole. Others lack some cores and GPUs, or even single threads. */
static void thin_out(struct trial *trial, struct node *node)
{
    const bool by_thread = below(trial, 5) == 0;
    hwloc_bitmap_t lost = bitmap_create();
    for (EACH_MEMBER(cpu, node->held.cpus))
        if (below(trial, 5) == 0)
            hwloc_bitmap_set(lost, (unsigned)cpu);
    if (!by_thread)
        machine_add_siblings(node->machine, lost);
    if (!hwloc_bitmap_isequal(lost, node->held.cpus))
        hwloc_bitmap_andnot(node->held.cpus, node->held.cpus, lost);
    for (EACH_MEMBER(gpu, node->held.gpus))
        if (below(trial, 3) == 0)
            hwloc_bitmap_clr(node->held.gpus, (unsigned)gpu);
    hwloc_bitmap_free(lost);
}

static struct shape random_shape(struct trial *trial)
{
    struct shape shape;
    shape.packages = 1 + below(trial, 2);
    shape.domains = 1 + below(trial, 2);
    shape.caches = 1 + below(trial, 3);
    shape.cores = 1 + below(trial, 4);
    shape.threads = 1U << below(trial, 3);
    shape.gpus = below(trial, 4);
    return shape;
}

static void make_job(struct trial *trial)
{
    const struct shape shape = random_shape(trial);
    struct allocation *job = trial->job = model_job(shape, 1 + below(trial, 3));
    if (below(trial, 4) == 0) {
        allocation_add_machine(job, model_machine(random_shape(trial)));
        node_hold_all(allocation_add_node(job, "odd", job->machines[1]));
    }
    for (size_t i = 0; i < job->node_count; i++)
        if (below(trial, 3) == 0)
            thin_out(trial, &job->nodes[i]);
}

static void make_words(struct trial *trial)
{
    static const struct {
        unsigned percent;
        const char *name, *values;
    } options[] = {
        {55, "ntasks", "1 2 3 4 5 6 8 12 17 40"},
        {15, "ntasks-per-node", "1 2 3 8"},
        {7, "ntasks-per-socket", "1 2 3"},
        {7, "ntasks-per-core", "1 2"},
        {12, "ntasks-per-gpu", "1 2 3"},
        {10, "gpus", "0 1 2 3 5"},
        {8, "gpus-per-node", "1 2 a:1,b:1"},
        {4, "gpus-per-socket", "1 2"},
        {12, "gpus-per-task", "1 1 2 a:1,b:1"},
        {3, "gres", "gpu gpu:2 none"},
        {3, "tres-per-task", "cpu=2,gres/gpu=1"},
        {30, "cpus-per-task", "1 1 2 3 4 8"},
        {6, "cores-per-task", "1 2 3"},
        {7, "cpus-per-gpu", "1 2 3 8"},
        {10, "threads-per-core", "1 2"},
        {8, "hint", "compute_bound memory_bound multithread nomultithread"},
        {4, "mem", "0 300 2G"},
        {4, "mem-per-cpu", "10 200"},
        {3, "mem-per-gpu", "300"},
        {25, "nodes", "1 1 2 3 1-2"},
        {8, "nodelist", "n1 n2 n[1-2] n1,n1,n2,n1"},
        {4, "exclude", "n1 n2"},
        {3, "relative", "1"},
        {7, "overcommit", "1"},
        {30, "distribution",
         "block cyclic plane=2 plane=3 arbitrary block,Pack *:block *:cyclic *:fcyclic *:*:cyclic "
         "*:block:fcyclic"},
        {10, "socket", "numa l3"},
        {30, "cpu-bind",
         "none cores cores threads sockets ldoms rank rank_ldom map_cpu:1,0 mask_cpu:3,c "
         "map_ldom:0"},
        {15, "gpu-bind", "none closest local-rank single:2 per_task:2 map_gpu:1,0 mask_gpu:3,6"},
        {8, "mem-bind", "local rank prefer map_mem:1"},
        {10, "exact", "1"},
        {3, "torch", "1"},
        {2, "min-gpus", "1"},
    };
    static const char *const marks[] = {"--", "--", "--", "--", "$", "$", "/"};
    for (size_t i = 0; i < LENGTH_OF(options); i++) {
        if (below(trial, 100) >= options[i].percent)
            continue;
        struct strings values = {0};
        strings_split(&values, options[i].values, " ");
        const char *mark = marks[below(trial, LENGTH_OF(marks))];
        say(&trial->words, "%s%s=%s", mark, options[i].name,
            values.items[below(trial, values.count)]);
        strings_free(&values);
    }
}

static char *shuffled_line(struct trial *trial)
{
    struct buffer line = {0};
    char **words = trial->words.items;
    for (size_t i = trial->words.count; i > 0; i--) {
        const size_t other = below(trial, i);
        char *word = words[other];
        words[other] = words[i - 1];
        words[i - 1] = word;
        buffer_printf(&line, "%s ", word);
    }
    return buffer_take(&line);
}

static bool mentions_any(const struct trial *trial, const char *pieces)
{
    struct strings list = {0};
    strings_split(&list, pieces, " ");
    bool found = false;
    for (size_t i = 0; i < list.count; i++)
        found = found || strstr(trial->line, list.items[i]);
    strings_free(&list);
    return found;
}

/* The number after `prefix` on the line, or 0. */
static size_t typed(const struct trial *trial, const char *prefix)
{
    const char *text = strstr(trial->line, prefix);
    uint64_t number = 0;
    if (text) {
        text += strlen(prefix);
        number_scan(&text, SIZE_MAX, &number);
    }
    return number;
}

static bool stays_inside(const struct layout *layout, const struct node *node)
{
    bool inside = hwloc_bitmap_isincluded(layout->claim.cpus, node->held.cpus) &&
                  hwloc_bitmap_isincluded(layout->step_cpus, layout->claim.cpus) &&
                  hwloc_bitmap_isincluded(layout->step_gpus, node->held.gpus) &&
                  hwloc_bitmap_isincluded(layout->claim.gpus, layout->step_gpus) &&
                  layout->claim.memory_mib <= node->held.memory_mib;
    for (const struct slot *slot = layout->slots; slot < layout->slots + layout->task_count;
         slot++) {
        inside = inside && !hwloc_bitmap_iszero(slot->cpus) &&
                 hwloc_bitmap_isincluded(slot->cpus, layout->claim.cpus) &&
                 hwloc_bitmap_isincluded(slot->memory_nodes, node->machine->memory_nodes);
        hwloc_bitmap_t left = bitmap_copy(layout->step_gpus);
        for (size_t i = 0; i < slot->gpu_count; i++) {
            inside = inside && hwloc_bitmap_isset(left, slot->gpus[i]);
            hwloc_bitmap_clr(left, slot->gpus[i]);
        }
        hwloc_bitmap_free(left);
    }
    return inside;
}

static bool keeps_socket_limit(const struct trial *trial, const struct layout *layout,
                               const struct machine *machine)
{
    const size_t limit = typed(trial, "--ntasks-per-socket=");
    if (!limit || mentions_any(trial, "socket=numa socket=l3 overcommit =none _ldom _cpu:"))
        return true;
    size_t inside[2] = {0}; /* tasks that lie wholly in each package */
    for (size_t task = 0; task < layout->task_count; task++) {
        unsigned packages = 0;
        for (size_t i = 0; i < machine->cpu_count; i++)
            if (hwloc_bitmap_isset(layout->slots[task].cpus, machine->cpus[i].number))
                packages |= 1U << machine->cpus[i].package;
        inside[0] += packages == 1;
        inside[1] += packages == 2;
    }
    return MAX(inside[0], inside[1]) <= limit;
}

static bool obeys(const struct trial *trial, const struct layout *layout, const struct node *node)
{
    const size_t per_node = typed(trial, "--ntasks-per-node=");
    const size_t gpus =
        mentions_any(trial, "gpu-bind torch") ? 0 : typed(trial, "--gpus-per-task=");
    const size_t node_gpus = typed(trial, "--gpus-per-node=");
    const bool keeps_size = !mentions_any(trial, "overcommit map_ mask_ rank_ldom");
    bool obeyed = (!per_node || layout->task_count <= per_node) &&
                  (!node_gpus || bitmap_size(layout->step_gpus) == node_gpus) &&
                  layout->task_count * gpus <= bitmap_size(layout->step_gpus) &&
                  !(keeps_size && layout->oversubscribed) &&
                  keeps_socket_limit(trial, layout, node->machine);
    for (const struct slot *slot = layout->slots; slot < layout->slots + layout->task_count;
         slot++) {
        const size_t cores = machine_count_cores(node->machine, slot->cpus);
        obeyed = obeyed && (!gpus || slot->gpu_count == gpus) &&
                 (!keeps_size || (bitmap_size(slot->cpus) >= typed(trial, "--cpus-per-task=") &&
                                  cores >= typed(trial, "--cores-per-task=")));
    }
    return obeyed;
}

static void check_own_cores(const struct trial *trial, const struct layout *layout,
                            const struct node *node)
{
    const bool may_be_asked =
        mentions_any(trial, "=none =threads =sockets ldom =rank _cpu: =multithread "
                            "threads-per-core=2 ntasks-per-core=2 *:block:fcyclic");
    hwloc_bitmap_t used = bitmap_create(), cores = bitmap_create();
    bool shares = false;
    for (size_t i = 0; i < layout->task_count; i++) {
        hwloc_bitmap_copy(cores, layout->slots[i].cpus);
        machine_add_siblings(node->machine, cores);
        shares = shares || hwloc_bitmap_intersects(used, cores);
        hwloc_bitmap_or(used, used, cores);
    }
    /* Tasks are out of cores if each would need `needed` to itself, at the worst. */
    size_t needed = 1;
    for (size_t i = 0; i < layout->task_count; i++)
        needed = MAX(needed, bitmap_size(layout->slots[i].cpus));
    const bool is_by_socket = mentions_any(trial, "ntasks-per-socket"); /* one can run out alone */
    const bool has_size = mentions_any(trial, "cpus-per-task cores-per-task tres-per-task");
    hwloc_const_bitmap_t supply =
        mentions_any(trial, "cpus-per-gpu") ? layout->step_cpus : node->held.cpus;
    if (!may_be_asked && !is_by_socket &&
        layout->task_count * (has_size ? needed : 1) <= machine_count_cores(node->machine, supply))
        check(trial, OWN_CORES, !shares);
    hwloc_bitmap_free(used);
    hwloc_bitmap_free(cores);
}

static void check_plan(const struct trial *trial, const struct plan *plan)
{
    size_t tasks = 0, gpus = 0;
    for (size_t i = 0; i < plan->node_count; i++) {
        const struct node *node = &trial->job->nodes[plan->nodes[i].node];
        const struct layout *layout = &plan->layouts[plan->nodes[i].layout];
        check(trial, STAYS_INSIDE, stays_inside(layout, node));
        check(trial, OBEYS, layout->task_count > 0 && obeys(trial, layout, node));
        check_own_cores(trial, layout, node);
        tasks += layout->task_count;
        gpus += bitmap_size(layout->step_gpus);
    }
    const size_t asked_tasks = typed(trial, "--ntasks="), asked_gpus = typed(trial, "--gpus=");
    check(trial, OBEYS,
          tasks == plan->task_count && (!asked_tasks || tasks == asked_tasks) &&
              (!asked_gpus || gpus == asked_gpus));
}

/* Whether `line` gives the same plan, or is refused too. */
static bool gives(const struct trial *trial, const char *line, const struct plan *expected)
{
    struct plan *plan;
    model_plan(trial->job, NULL, line, &plan, &(struct error){0});
    char *one = plan ? model_describe(plan, trial->job) : xstrdup("");
    char *other = expected ? model_describe(expected, trial->job) : xstrdup("");
    const bool same = strcmp(one, other) == 0;
    free(one);
    free(other);
    plan_destroy(plan);
    return same;
}

/* Starts the step again and again, after a small one, until it must wait. */
static void check_side_by_side(const struct trial *trial, const struct plan *alone)
{
    struct model_steps running;
    model_steps_init(&running, trial->job);
    struct error error;
    struct plan *plan;
    if (model_plan(trial->job, NULL, "--ntasks=1 --exact", &plan, &error) == PLAN_PLACED)
        model_steps_start(&running, plan);
    enum plan_status status = PLAN_PLACED;
    for (bool sound = true; sound;) {
        status = model_plan(trial->job, model_steps_leave(&running), trial->line, &plan, &error);
        if (status != PLAN_PLACED)
            break;
        sound = model_steps_start(&running, plan) && plan->task_count == alone->task_count;
        check(trial, SIDE_BY_SIDE, sound);
        check_plan(trial, plan);
    }
    check(trial, SIDE_BY_SIDE, status == PLAN_MUST_WAIT && starts_with(error.text, "waiting for "));
    model_steps_free(&running);
}

static void try_seed(uint64_t seed)
{
    struct trial trial = {.seed = seed, .random = seed * UINT64_C(0x9e3779b97f4a7c15)};
    make_job(&trial);
    make_words(&trial);
    trial.line = shuffled_line(&trial);
    struct plan *plan;
    struct error error = {0};
    const enum plan_status status = model_plan(trial.job, NULL, trial.line, &plan, &error);
    check(&trial, ANSWERS,
          status == PLAN_PLACED ||
              (status == PLAN_REFUSED && error.status == STATUS_FAILED && *error.text));

    char *other = shuffled_line(&trial);
    check(&trial, ANY_ORDER, gives(&trial, other, plan));
    free(other);
    if (plan) {
        check_plan(&trial, plan);
        check_side_by_side(&trial, plan);
    }
    if (plan && !typed(&trial, "--ntasks=")) {
        other = xasprintf("%s --ntasks=%zu", trial.line, plan->task_count);
        check(&trial, DERIVED, gives(&trial, other, plan));
        free(other);
    }
    plan_destroy(plan);
    free(trial.line);
    strings_free(&trial.words);
    allocation_destroy(trial.job);
}

int main(int argc, char *argv[])
{
    uint64_t rounds = 10000, first_seed = 1;
    if (argc == 3 && !(number_parse(argv[1], UINT32_MAX, &rounds) &&
                       number_parse(argv[2], UINT32_MAX, &first_seed)))
        return STATUS_USAGE;
    for (uint64_t seed = first_seed; seed < first_seed + rounds; seed++)
        try_seed(seed);
    /* A property that was hardly tried shows nothing. */
    for (size_t i = 0; i < COUNT; i++)
        tap_ok(properties[i].broken == 0 && properties[i].tried >= rounds / 10, "%s (%zu of %zu)",
               properties[i].claim, properties[i].tried - properties[i].broken,
               properties[i].tried);
    return tap_done();
}
