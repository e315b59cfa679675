/* A step is first placed as if it were alone in the job. That fixes its tasks and their sizes, and
 * tells a refusal from a wait. Only if that place is taken is it placed again, on what is free,
 * with the same tasks. A step that is to avoid nodes gets an attempt in between, in the idle job
 * without them; if that fails, there is no point in waiting for other nodes.
 *
 * Each attempt takes the programs of `a : b` in turn: it chooses nodes, distributes the ranks,
 * and makes a layout for each kind of node. A later program finds on a node the layout of the
 * earlier ones, and replaces it by one that has its own slots too. The first attempt also finds the
 * arrangement that the others keep: whether programs have nodes of their own, and in which order
 * they are placed. Their ranks are put back in the written order afterwards. */
#include "placement/plan.h"

#include "common/buffer.h"
#include "common/limits.h"
#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/nodes/distribute.h"
#include "placement/nodes/fit.h"
#include "placement/report/explain.h"
#include "placement/report/findings.h"
#include "placement/report/phrase.h"
#include "placement/report/refusal.h"
#include "placement/request/site_defaults.h"
#include "placement/request/srun_quirks.h"
#include "placement/tasks/node_layout.h"
#include "placement/tasks/program_order.h"
#include "placement/tasks/slot_sets.h"

#include <assert.h>
#include <string.h>

/* What the first attempt decides about a program, and later ones keep. */
struct sized_program {
    struct effective_options options; /* after what gave way */
    struct task_count count;
    size_t node_count;
    bool has_whole_cores; /* no two of its tasks share one */
    struct strings notes;
};

enum { MOST_ORDERS_TRIED = 24 };

/* What all attempts share. */
struct planner {
    const struct placement_input *input;
    const struct request *site_defaults;
    struct sized_program *programs;
    bool is_sized; /* the first attempt has filled in `programs` */
    bool avoids_nodes;
    hwloc_const_bitmap_t shunned;
    bool keeps_apart;   /* each program has nodes of its own */
    bool shrinks_sizes; /* an inherited -c is 1 for all programs */
    size_t *order;      /* in which the programs are placed */
    size_t failed;      /* the place in that order of the last one that did not fit */
};

struct plan_attempt {
    const struct placement_input *input;
    struct planner *planner;
    struct job_occupancy state;
    struct plan *plan;
    struct strings *explanations; /* for each program */
    size_t made_count;
    struct layout **made; /* every layout so far, including those that later programs replaced */
};

/* Gives each share's node its layout, or none of them. Returns the share that failed, or NULL. */
static const struct node_share *lay_out(struct plan_attempt *attempt,
                                        const struct node_selection *selection, size_t part,
                                        struct strings *notes, struct error *error)
{
    struct layout_maker maker = {.options = selection->options,
                                 .part = part,
                                 .sets = attempt->plan->slot_sets,
                                 .notes = notes};
    struct result_cache cache = {0};
    struct layout **layouts = xcalloc(selection->share_count, sizeof(struct layout *));
    attempt->made = xreallocarray(attempt->made, attempt->made_count + selection->share_count,
                                  sizeof(struct layout *));
    const struct node_share *failed = NULL;
    for (size_t i = 0; i < selection->share_count; i++) {
        const struct node_share *share = &selection->shares[i];
        cache_key_add_pointer(&cache, share->capacity);
        cache_key_add_number(&cache, share->tasks);
        cache_key_add_number(&cache, share->gpu_quota);
        void **layout = cache_lookup(&cache);
        if (!*layout) {
            const struct node *node = &attempt->state.allocation->nodes[share->node];
            *layout = layout_create(&maker, node, share, error);
            if (!*layout) {
                failed = share;
                break;
            }
            attempt->made[attempt->made_count++] = *layout;
        }
        layouts[i] = *layout;
    }
    for (size_t i = 0; !failed && i < selection->share_count; i++)
        attempt->state.layouts[selection->shares[i].node] = layouts[i];
    free(layouts);
    cache_free(&cache, NULL);
    layout_maker_free(&maker);
    return failed;
}

/* Returns where the nodes of the new ranks go. */
static uint32_t *add_ranks(struct plan *plan, size_t count)
{
    const size_t first = plan->task_count;
    plan->task_count += count;
    plan->node_of_rank = xreallocarray(plan->node_of_rank, plan->task_count, sizeof(uint32_t));
    return plan->node_of_rank + first;
}

/* SLURM_CPUS_PER_TASK counts as -c does, whichever option gave the size. */
static unsigned cpus_per_task_of(const struct node_selection *selection)
{
    const struct effective_options *options = selection->options;
    if (!options->value[SET_CORES_PER_TASK])
        return (unsigned)options->number[SET_CPUS_PER_TASK];
    return (unsigned)(options->number[SET_CORES_PER_TASK] *
                      selection->shares[0].capacity->threads_per_core);
}

static void finish_program(struct plan_attempt *attempt, const struct node_selection *selection,
                           size_t part, const struct task_count *count)
{
    const struct placement_input *input = attempt->input;
    struct plan *plan = attempt->plan;
    plan->parts[part] = (struct plan_part){
        .task_count = count->tasks,
        .cpus_per_task = cpus_per_task_of(selection),
        .gpus_by_local_rank = effective_gpu_binding(selection->options).method == BIND_LOCAL_RANK,
    };
    if (input->explain)
        explain_program(input->parts[part], selection, count, &attempt->explanations[part]);
}

static void join_explanations(struct plan_attempt *attempt)
{
    struct plan *plan = attempt->plan;
    for (size_t part = 0, rank = 0; attempt->input->explain && part < plan->part_count; part++) {
        if (plan->part_count > 1)
            say(&plan->explanation, "Program %zu, from rank %zu%s:", part + 1, rank,
                attempt->planner->keeps_apart ? ", on nodes of its own" : "");
        strings_add_all(&plan->explanation, attempt->explanations[part].items);
        rank += plan->parts[part].task_count;
    }
}

/* SLURM_NTASKS_PER_NODE only describes how the job was spread. */
static bool has_given_way(const struct effective_options *requested,
                          const struct sized_program *program)
{
    for (size_t key = 0; key < SETTING_KEY_COUNT; key++)
        if (key != SET_NTASKS_PER_NODE && program->options.number[key] != requested->number[key])
            return true;
    return program->count.tasks < program->count.asked ||
           program->options.overcommit != requested->overcommit;
}

static bool has_whole_cores(const struct node_selection *selection)
{
    if (selection->options->cpu_method == BIND_THREADS)
        return false;
    for (size_t i = 0; i < selection->share_count; i++) {
        const struct node_share *share = &selection->shares[i];
        if (cores_needed(selection->options, share->capacity, share->tasks) >
            share->capacity->own.cores)
            return false;
    }
    return true;
}

static bool place_fitted(struct plan_attempt *attempt, struct node_selection *selection,
                         size_t part, struct sized_program *program, struct error *error)
{
    struct plan *plan = attempt->plan;
    const size_t tasks = program->count.tasks;
    if (plan->task_count + tasks > MAX_TASKS)
        return fail(error, "the programs have more than %d tasks, the limit", MAX_TASKS);
    strings_add_all(&plan->notes, program->notes.items);
    if (!distribute(selection, tasks, add_ranks(plan, tasks), &plan->notes, error) ||
        lay_out(attempt, selection, part, &plan->notes, error))
        return false;
    program->options = *selection->options;
    program->node_count = selection->share_count;
    program->has_whole_cores = has_whole_cores(selection);
    finish_program(attempt, selection, part, &program->count);
    return true;
}

/* Fills in `program`. */
static bool place_alone(struct plan_attempt *attempt, size_t part, struct sized_program *program,
                        struct error *error)
{
    struct effective_options requested;
    const bool keeps_apart = attempt->planner->keeps_apart;
    strings_free(&program->notes);
    if (!effective_options_resolve(&requested, attempt->input, part, keeps_apart, &program->notes,
                                   error))
        return false;
    site_defaults_apply(&requested, attempt->planner->site_defaults);
    const struct setting_value *size = requested.value[SET_CPUS_PER_TASK];
    if (attempt->planner->shrinks_sizes && size && !is_explicit(size))
        requested.number[SET_CPUS_PER_TASK] = 1;
    struct node_selection selection;
    const bool placed =
        selection_init(&selection, &requested, &attempt->state, &attempt->plan->notes, error) &&
        fit_tasks(&program->count, &requested, &selection, &program->notes, error) &&
        place_fitted(attempt, &selection, part, program, error);
    selection_free(&selection);
    /* Nodes of its own are not worth fewer or smaller tasks. */
    return placed && !(keeps_apart && has_given_way(&requested, program));
}

/* Whether the tasks come out the same on fewer nodes than the step would take alone. */
static bool can_use_fewer_nodes(const struct sized_program *program)
{
    const struct effective_options *options = &program->options;
    if (!options->narrowed || options->overcommit || program->count.rule == COUNT_ONE_A_NODE)
        return false;
    const bool gpus_follow_tasks =
        effective_gpus_for_tasks(options) && !is_explicit(effective_gpu_count(options));
    const bool gpus_do_not_matter = !step_claims_gpus(options) && !options->value[SET_CPUS_PER_GPU];
    return gpus_follow_tasks || gpus_do_not_matter;
}

/* A node may have enough free, yet lack the very CPUs or GPUs that a map names. That shows only in
 * its layout, and then nodes are chosen again without it. */
static bool place_on_free_nodes(struct plan_attempt *attempt, struct node_selection *selection,
                                size_t part, size_t tasks, struct error *error)
{
    uint32_t *ranks = add_ranks(attempt->plan, tasks);
    for (;;) {
        struct strings notes = {0};
        struct shortage shortage;
        const bool distributed = selection_choose(selection, tasks, &shortage) &&
                                 distribute(selection, tasks, ranks, &notes, error);
        const struct node_share *failed = NULL;
        if (distributed)
            failed = lay_out(attempt, selection, part, &notes, error);
        if (distributed && !failed)
            strings_add_all(&attempt->plan->notes, notes.items);
        strings_free(&notes);
        if (!failed)
            return distributed;
        selection_rule_out(selection, failed->capacity);
    }
}

static bool place_beside_others(struct plan_attempt *attempt, size_t part,
                                const struct sized_program *program, struct error *error)
{
    struct effective_options options = program->options;
    options.needs_whole_cores = program->has_whole_cores;
    struct node_selection selection;
    bool placed =
        selection_init(&selection, &options, &attempt->state, &attempt->plan->notes, error);
    if (placed) {
        if (!can_use_fewer_nodes(program))
            selection_fix_node_count(&selection, program->node_count);
        strings_add_all(&attempt->plan->notes, program->notes.items);
        placed = place_on_free_nodes(attempt, &selection, part, program->count.tasks, error);
    }
    if (placed)
        finish_program(attempt, &selection, part, &program->count);
    selection_free(&selection);
    return placed;
}

/* Moves a layout into the plan, unless it is there already. Returns its index. */
static size_t adopt_layout(struct plan *plan, struct layout *layout, struct result_cache *adopted)
{
    cache_key_add_pointer(adopted, layout);
    void **place = cache_lookup(adopted);
    if (!*place) {
        *place = &plan->layouts[plan->layout_count];
        plan->layouts[plan->layout_count++] = *layout;
        *layout = (struct layout){0};
    }
    return (size_t)((struct layout *)*place - plan->layouts);
}

static int compare_plan_nodes(const void *left, const void *right)
{
    const struct plan_node *a = left, *b = right;
    return (a->node > b->node) - (a->node < b->node);
}

/* Numbers the nodes, and the layouts in the order of their first nodes. Until now ranks have named
 * nodes of the allocation. */
static void collect_nodes(struct plan_attempt *attempt)
{
    struct plan *plan = attempt->plan;
    const size_t job_node_count = attempt->state.allocation->node_count;
    plan->nodes = xcalloc(MIN(plan->task_count, job_node_count), sizeof *plan->nodes);
    bool *is_listed = xcalloc(job_node_count, sizeof *is_listed);
    size_t rank = 0;
    for (size_t part = 0; part < plan->part_count; part++) {
        const size_t first = plan->node_count;
        for (size_t task = 0; task < plan->parts[part].task_count; task++) {
            const size_t node = plan->node_of_rank[rank++];
            if (!is_listed[node])
                plan->nodes[plan->node_count++].node = node;
            is_listed[node] = true;
        }
        qsort(plan->nodes + first, plan->node_count - first, sizeof *plan->nodes,
              compare_plan_nodes);
    }
    free(is_listed);

    plan->layouts = xcalloc(attempt->made_count, sizeof *plan->layouts);
    uint32_t *index_of_node = xreallocarray(NULL, job_node_count, sizeof *index_of_node);
    struct result_cache adopted = {0};
    for (uint32_t i = 0; i < plan->node_count; i++) {
        struct plan_node *entry = &plan->nodes[i];
        entry->layout = adopt_layout(plan, attempt->state.layouts[entry->node], &adopted);
        index_of_node[entry->node] = i;
    }
    for (rank = 0; rank < plan->task_count; rank++)
        plan->node_of_rank[rank] = index_of_node[plan->node_of_rank[rank]];
    cache_free(&adopted, NULL);
    free(index_of_node);
}

/* As srun spells it in SLURM_DISTRIBUTION. */
static char *format_distribution(const struct distribution *distribution)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s", order_name(distribution->nodes));
    const bool has_levels =
        distribution->nodes == ORDER_BLOCK || distribution->nodes == ORDER_CYCLIC;
    if (has_levels && distribution->sockets != ORDER_DEFAULT)
        buffer_printf(&text, ":%s", order_name(distribution->sockets));
    else if (has_levels && distribution->cores != ORDER_DEFAULT)
        buffer_printf(&text, ":%s", order_name(ORDER_CYCLIC));
    if (has_levels && distribution->cores != ORDER_DEFAULT)
        buffer_printf(&text, ":%s", order_name(distribution->cores));
    if (distribution->pack || distribution->no_pack)
        buffer_printf(&text, distribution->pack ? ",pack" : ",nopack");
    return buffer_take(&text);
}

static void describe_step(struct plan *plan, const struct sized_program *programs,
                          const struct site_config *site)
{
    struct distribution distribution = programs[0].options.distribution;
    /* srun leaves the site's default out too. */
    if (source_of(programs[0].options.socket_order_cause) == FROM_SLURM_CONF)
        distribution.sockets = ORDER_DEFAULT;
    const bool is_uncounted = programs[0].count.rule == COUNT_AS_MANY_AS_FIT &&
                              quirk_order_precedes_count(site->slurm_version);
    const size_t tasks = is_uncounted ? SIZE_MAX : programs[0].count.tasks;
    distribution.nodes = quirk_node_order(&programs[0].options, tasks, programs[0].node_count);
    plan->distribution = format_distribution(&distribution);
    if (distribution.nodes == ORDER_PLANE)
        plan->plane_size = distribution.plane_size;
    for (size_t i = 0; i < plan->part_count; i++) {
        plan->verbose_cpus |= (programs[i].options.cpu_flags & FLAG_VERBOSE) != 0;
        plan->verbose_gpus |= (programs[i].options.gpu_flags & FLAG_VERBOSE) != 0;
        plan->verbose_memory |= (programs[i].options.memory_flags & FLAG_VERBOSE) != 0;
    }
}

/* What only the programs together can break. */
static bool check_step_limits(const struct plan *plan, const struct sized_program *programs,
                              struct error *error)
{
    size_t tasks = 0, gpus = 0;
    for (size_t i = 0; i < plan->node_count; i++) {
        const struct layout *layout = &plan->layouts[plan->nodes[i].layout];
        if (layout->task_count > MAX_TASKS_PER_NODE)
            return fail(error, "the programs put more than %d tasks on a node, the limit",
                        MAX_TASKS_PER_NODE);
        tasks += layout->task_count;
        gpus += bitmap_size(layout->step_gpus);
    }
    assert(tasks == plan->task_count);
    const struct setting_value *policy = programs[0].options.value[SET_MIN_GPUS];
    if (policy && gpus < policy->number) {
        fail(error,
             "the step has %s, and the policy %s asks for more. Try --gpus, in a job "
             "that holds GPUs",
             counted(gpus, "GPU").text, policy->label);
        error->is_policy = true;
        return false;
    }
    return true;
}

static void waive_claims_if_overlapping(struct plan *plan, const struct sized_program *programs)
{
    bool overlaps = false;
    for (size_t i = 0; i < plan->part_count; i++)
        overlaps |= programs[i].options.number[SET_OVERLAP] != 0;
    for (size_t i = 0; overlaps && i < plan->layout_count; i++) {
        struct resources *claim = &plan->layouts[i].claim;
        hwloc_bitmap_zero(claim->cpus);
        hwloc_bitmap_zero(claim->gpus);
        claim->memory_mib = 0;
    }
}

static bool place_programs(struct plan_attempt *attempt, struct error *error)
{
    struct sized_program *programs = attempt->planner->programs;
    const size_t part_count = attempt->input->part_count;
    for (size_t turn = 0; turn < part_count; turn++) {
        const size_t part = attempt->planner->order[turn];
        attempt->planner->failed = turn;
        bool placed;
        if (attempt->planner->is_sized)
            placed = place_beside_others(attempt, part, &programs[part], error);
        else
            placed = place_alone(attempt, part, &programs[part], error);
        if (!placed && part_count > 1)
            return fail(error, "program %zu: %s", part + 1, error->text);
        if (!placed)
            return false;
    }
    attempt->planner->failed = 0;
    restore_rank_order(attempt->plan, attempt->planner->order);
    collect_nodes(attempt);
    for (size_t i = 0; part_count > 1 && i < attempt->plan->layout_count; i++)
        restore_slot_order(attempt->plan, &attempt->plan->layouts[i]);
    join_explanations(attempt);
    describe_step(attempt->plan, programs, &attempt->input->allocation->site);
    waive_claims_if_overlapping(attempt->plan, programs);
    return check_step_limits(attempt->plan, programs, error);
}

/* `free_now` is NULL for an idle job. */
static struct plan *attempt_plan(struct planner *planner, const struct resources *free_now,
                                 struct error *error)
{
    const struct placement_input *input = planner->input;
    struct plan *plan = xcalloc(1, sizeof *plan);
    plan->slot_sets = slot_sets_create();
    plan->part_count = input->part_count;
    plan->parts = xcalloc(input->part_count, sizeof *plan->parts);
    struct plan_attempt attempt = {
        .input = input,
        .planner = planner,
        .state.allocation = input->allocation,
        .state.free = free_now,
        .state.avoids_nodes = planner->avoids_nodes,
        .state.shunned = planner->shunned,
        .state.layouts = xcalloc(input->allocation->node_count, sizeof(struct layout *)),
        .plan = plan,
        .explanations = xcalloc(input->part_count, sizeof(struct strings)),
    };
    const bool placed = place_programs(&attempt, error);
    for (size_t i = 0; i < attempt.made_count; i++) {
        layout_free(attempt.made[i]);
        free(attempt.made[i]);
    }
    for (size_t i = 0; i < input->part_count; i++)
        strings_free(&attempt.explanations[i]);
    free(attempt.explanations);
    free(attempt.made);
    free(attempt.state.layouts);
    if (placed)
        return plan;
    plan_destroy(plan);
    return NULL;
}

static bool is_free(const struct plan *plan, const struct placement_input *input,
                    struct error *error)
{
    for (size_t i = 0; input->free && i < plan->node_count; i++) {
        const size_t node = plan->nodes[i].node;
        const struct resources *claim = &plan->layouts[plan->nodes[i].layout].claim;
        const struct resources *free = &input->free[node];
        if (!resources_include(free, claim))
            return fail_busy(error, &input->allocation->nodes[node], claim, free);
    }
    return true;
}

/* Returns the plan for an idle job that keeps off the nodes to avoid, or else `plan`. */
static struct plan *try_to_avoid_nodes(struct planner *planner, struct plan *plan)
{
    for (size_t i = 0; i < plan->part_count; i++)
        planner->avoids_nodes |= planner->programs[i].options.value[SET_AVOID] != NULL;
    planner->shunned = planner->input->shunned;
    while (planner->avoids_nodes || planner->shunned) {
        struct error unused;
        struct plan *elsewhere = attempt_plan(planner, NULL, &unused);
        if (elsewhere) {
            plan_destroy(plan);
            return elsewhere;
        }
        if (!planner->avoids_nodes) /* the step's own wish yields first */
            planner->shunned = NULL;
        planner->avoids_nodes = false;
    }
    return plan;
}

/* The programs are placed as they are written. One that finds no room is moved to the front, and
 * they are tried again. The error is that of the first try. */
static struct plan *search_orders(struct planner *planner, struct error *error)
{
    const size_t count = planner->input->part_count;
    size_t *order = planner->order;
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    struct plan *plan = attempt_plan(planner, NULL, error);
    const size_t most_tries = MIN(count * (count - 1), MOST_ORDERS_TRIED);
    for (size_t tries = 1; !plan && planner->failed > 0 && tries < most_tries; tries++) {
        const size_t part = order[planner->failed];
        memmove(order + 1, order, planner->failed * sizeof *order);
        order[0] = part;
        plan = attempt_plan(planner, NULL, &(struct error){0});
    }
    return plan;
}

/* As under srun. But what pxrun narrows by itself, such as a spawn, is to take little. */
static bool may_keep_apart(const struct placement_input *input)
{
    const struct allocation *allocation = input->allocation;
    if (input->part_count == 1 || input->part_count > allocation->node_count ||
        allocation->component_count > 1)
        return false;
    const struct setting_value *exact = request_strongest(input->parts[0], SET_EXACT);
    return !exact || source_of(exact) != FROM_DEFAULT;
}

static struct plan *search_arrangements(struct planner *planner, struct error *error)
{
    planner->keeps_apart = may_keep_apart(planner->input);
    struct plan *plan = planner->keeps_apart ? search_orders(planner, &(struct error){0}) : NULL;
    if (plan)
        return plan;
    planner->keeps_apart = false;
    return search_orders(planner, error);
}

/* A program shrinks an inherited size only for its own sake, and may so leave the others no room.
 */
static struct plan *place_in_idle_job(struct planner *planner, struct error *error)
{
    struct plan *plan = search_arrangements(planner, error);
    if (plan || planner->input->part_count == 1)
        return plan;
    planner->shrinks_sizes = true;
    return search_arrangements(planner, &(struct error){0});
}

/* Programs that are narrowed anyway lose nothing by it. Returns whether anything has changed. */
static bool let_share_nodes(struct planner *planner)
{
    for (size_t i = 0; i < planner->input->part_count; i++)
        if (!planner->keeps_apart || !planner->programs[i].options.narrowed)
            return false;
    planner->keeps_apart = false;
    for (size_t i = 0; i < planner->input->part_count; i++)
        planner->programs[i].options.has_own_nodes = false;
    return true;
}

static enum plan_status place_step(struct planner *planner, struct plan **plan, struct error *error)
{
    const struct placement_input *input = planner->input;
    struct plan *made = place_in_idle_job(planner, error);
    if (!made)
        return PLAN_REFUSED;
    planner->is_sized = true;
    made = try_to_avoid_nodes(planner, made);
    if (!is_free(made, input, error)) {
        /* The reason to wait stays that of the idle job's plan, which is in terms of resources. */
        struct error unused;
        plan_destroy(made);
        made = attempt_plan(planner, input->free, &unused);
        if (!made && let_share_nodes(planner))
            made = attempt_plan(planner, input->free, &unused);
        if (!made)
            return PLAN_MUST_WAIT;
        assert(is_free(made, input, &unused));
    }
    if (input->explain)
        explain_findings(made, input->allocation, &made->explanation);
    *plan = made;
    return PLAN_PLACED;
}

enum plan_status plan_create(const struct placement_input *input, struct plan **plan,
                             struct error *error)
{
    assert(input->part_count > 0);
    struct request *site_defaults = site_defaults_create(&input->allocation->site, error);
    if (!site_defaults)
        return PLAN_REFUSED;
    struct planner planner = {
        .input = input,
        .site_defaults = site_defaults,
        .programs = xcalloc(input->part_count, sizeof *planner.programs),
        .order = xcalloc(input->part_count, sizeof *planner.order),
    };
    const enum plan_status status = place_step(&planner, plan, error);
    for (size_t i = 0; i < input->part_count; i++)
        strings_free(&planner.programs[i].notes);
    free(planner.programs);
    free(planner.order);
    request_destroy(site_defaults);
    return status;
}

struct plan *plan_hold(struct plan *plan)
{
    plan->holds++;
    return plan;
}

void plan_destroy(struct plan *plan)
{
    if (!plan || plan->holds-- > 0)
        return;
    for (size_t i = 0; i < plan->layout_count; i++)
        layout_free(&plan->layouts[i]);
    slot_sets_destroy(plan->slot_sets);
    strings_free(&plan->notes);
    strings_free(&plan->explanation);
    free(plan->node_of_rank);
    free(plan->nodes);
    free(plan->layouts);
    free(plan->parts);
    free(plan->distribution);
    free(plan);
}
