/* Runs the stages for each program of a step, in order.
 *
 * The step is first placed as if it were alone in the job. That fixes its tasks and their sizes,
 * and tells a refusal from a wait. Only if that place is taken is it placed again on what is free.
 */
#include "placement/plan.h"

#include "common/limits.h"
#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/nodes/distribute.h"
#include "placement/report/explain.h"
#include "placement/report/phrase.h"
#include "placement/report/refusal.h"
#include "placement/tasks/node_assignment.h"

/* What is decided about one program whatever else runs. */
struct program {
    struct terms terms;
    struct count count;
    size_t node_count;
    struct strings notes;
};

struct attempt {
    const struct placement_input *input;
    struct program *programs;
    struct scene scene;
    struct plan *plan;
    size_t made_count;
    struct layout **made; /* every layout so far, including those that later programs replaced */
};

static void keep_layout(struct attempt *attempt, struct layout *layout)
{
    attempt->made = xreallocarray(attempt->made, attempt->made_count + 1, sizeof(struct layout *));
    attempt->made[attempt->made_count++] = layout;
}

/* Gives each share's node its layout, or none of them. Returns the room that failed, or NULL. */
static struct room *lay_out(struct attempt *attempt, const struct nodes *nodes, size_t part,
                            struct strings *notes, struct error *error)
{
    struct memo memo = {0};
    struct layout **layouts = xcalloc(nodes->share_count, sizeof(struct layout *));
    struct room *failed = NULL;
    for (size_t i = 0; !failed && i < nodes->share_count; i++) {
        const struct share *share = &nodes->shares[i];
        memo_key_pointer(&memo, share->room);
        memo_key_number(&memo, share->tasks);
        memo_key_number(&memo, share->gpu_quota);
        void **layout = memo_result(&memo);
        if (!*layout) {
            /* Messages name the room's node, which should be one that the step is on. */
            share->room->node = &attempt->scene.allocation->nodes[share->node];
            *layout = layout_create(nodes->terms, share->room, part, share->tasks, share->gpu_quota,
                                    notes, error);
            if (*layout)
                keep_layout(attempt, *layout);
            else
                failed = share->room;
        }
        layouts[i] = *layout;
    }
    for (size_t i = 0; !failed && i < nodes->share_count; i++)
        attempt->scene.layouts[nodes->shares[i].node] = layouts[i];
    free(layouts);
    memo_free(&memo, NULL);
    return failed;
}

/* Returns where the ranks of a program go. */
static uint32_t *add_ranks(struct plan *plan, size_t part, const struct program *program)
{
    const size_t first = plan->task_count;
    const struct terms *terms = &program->terms;
    plan->parts[part] =
        (struct plan_part){program->count.tasks, (unsigned)terms->number[SET_CPUS_PER_TASK]};
    plan->task_count += program->count.tasks;
    plan->node_of_rank = xreallocarray(plan->node_of_rank, plan->task_count, sizeof(uint32_t));
    return plan->node_of_rank + first;
}

static bool place_alone(struct attempt *attempt, struct nodes *nodes, size_t part,
                        struct error *error)
{
    struct program *program = &attempt->programs[part];
    struct plan *plan = attempt->plan;
    if (!count_and_fit(&program->count, &program->terms, nodes, &program->notes, error))
        return false;
    if (plan->task_count + program->count.tasks > MAX_TASKS)
        return fail(error, "the programs have more than %d tasks, the limit", MAX_TASKS);
    strings_add_all(&plan->notes, program->notes.items);
    if (!distribute(nodes, program->count.tasks, add_ranks(plan, part, program), &plan->notes,
                    error) ||
        lay_out(attempt, nodes, part, &plan->notes, error))
        return false;
    program->node_count = nodes->share_count;
    bool whole_cores = program->terms.cpu_method != BIND_THREADS;
    for (const struct share *share = nodes->shares; share < nodes->shares + nodes->share_count;
         share++)
        whole_cores &=
            room_cores_needed(&program->terms, share->room, share->tasks) <= share->room->own.cores;
    program->terms.keeps_whole_cores = whole_cores;
    return true;
}

/* Whether the tasks come out the same on fewer nodes than the step would take alone. */
static bool can_huddle(const struct program *program)
{
    const struct terms *terms = &program->terms;
    const bool gpus_follow_tasks = terms_gpus_for_tasks(terms) && !is_typed(terms_gpu_count(terms));
    const bool gpus_do_not_matter = !terms_claim_gpus(terms) && !terms->of[SET_CPUS_PER_GPU];
    return terms->narrowed && !terms->overcommit && program->count.rule != COUNT_ONE_A_NODE &&
           (gpus_follow_tasks || gpus_do_not_matter);
}

static bool place_beside_others(struct attempt *attempt, struct nodes *nodes, size_t part,
                                struct error *error)
{
    const struct program *program = &attempt->programs[part];
    struct plan *plan = attempt->plan;
    if (!can_huddle(program))
        nodes->fewest = nodes->preferred = nodes->most = program->node_count;
    uint32_t *ranks = add_ranks(plan, part, program);
    strings_add_all(&plan->notes, program->notes.items);
    struct strings notes = {0};
    bool placed = false;
    struct shortage shortage;
    while (!placed && nodes_choose(nodes, program->count.tasks, &shortage) &&
           distribute(nodes, program->count.tasks, ranks, &notes, error)) {
        struct room *failed = lay_out(attempt, nodes, part, &notes, error);
        placed = !failed;
        if (placed)
            strings_add_all(&plan->notes, notes.items);
        else
            failed->capacity = 0; /* it lacks the very CPUs or GPUs that a map names */
        strings_free(&notes);
    }
    strings_free(&notes);
    return placed;
}

/* SLURM_CPUS_PER_TASK counts as -c does, whichever option gave the size. */
static void derive_cpus_per_task(struct plan_part *part, const struct nodes *nodes)
{
    const struct terms *terms = nodes->terms;
    const struct share *share = &nodes->shares[0];
    if (terms->of[SET_CORES_PER_TASK])
        part->cpus_per_task =
            (unsigned)(terms->number[SET_CORES_PER_TASK] * share->room->widest_core);
}

static bool place_program(struct attempt *attempt, size_t part, struct error *error)
{
    const struct placement_input *input = attempt->input;
    struct program *program = &attempt->programs[part];
    struct plan *plan = attempt->plan;
    const bool is_alone = !attempt->scene.free;
    if (is_alone && !terms_settle(&program->terms, input, part, &program->notes, error))
        return false;
    struct nodes nodes;
    const bool placed =
        nodes_init(&nodes, &program->terms, &attempt->scene, &plan->notes, error) &&
        (is_alone ? place_alone : place_beside_others)(attempt, &nodes, part, error);
    if (placed)
        derive_cpus_per_task(&plan->parts[part], &nodes);
    if (placed && input->explain) {
        if (input->part_count > 1)
            say(&plan->explanation, "Program %zu, from rank %zu:", part + 1,
                plan->task_count - program->count.tasks);
        explain_program(input->parts[part], &nodes, &program->count, &plan->explanation);
    }
    nodes_free(&nodes);
    return placed;
}

/* Numbers nodes and layouts in the order of their lowest ranks, and moves the layouts in. */
static void collect_nodes(struct attempt *attempt)
{
    struct plan *plan = attempt->plan;
    const size_t most = MIN(plan->task_count, attempt->scene.allocation->node_count);
    plan->nodes = xcalloc(most, sizeof *plan->nodes);
    plan->layouts = xcalloc(attempt->made_count, sizeof *plan->layouts);
    struct plan_node **entries =
        xcalloc(attempt->scene.allocation->node_count, sizeof(struct plan_node *));
    struct memo moved = {0};
    for (size_t rank = 0; rank < plan->task_count; rank++) {
        const size_t node = plan->node_of_rank[rank];
        if (!entries[node]) {
            struct layout *layout = attempt->scene.layouts[node];
            memo_key_pointer(&moved, layout);
            void **place = memo_result(&moved);
            if (!*place) {
                *place = &plan->layouts[plan->layout_count];
                plan->layouts[plan->layout_count++] = *layout;
                *layout = (struct layout){0};
            }
            entries[node] = &plan->nodes[plan->node_count++];
            *entries[node] =
                (struct plan_node){node, (size_t)((struct layout *)*place - plan->layouts)};
        }
        plan->node_of_rank[rank] = (uint32_t)(entries[node] - plan->nodes);
    }
    memo_free(&moved, NULL);
    free(entries);
}

static void describe_step(struct plan *plan, const struct program *programs)
{
    const struct distribution *distribution = &programs[0].terms.distribution;
    const enum order nodes = distribution->nodes ? distribution->nodes : ORDER_BLOCK;
    const bool has_third = distribution->cores, has_second = distribution->sockets || has_third;
    plan->distribution = xasprintf(
        "%s%s%s%s%s%s", order_name(nodes), has_second ? ":" : "",
        has_second ? order_name(distribution->sockets) : "", has_third ? ":" : "",
        has_third ? order_name(distribution->cores) : "", distribution->pack ? ",Pack" : "");
    plan->plane_size = nodes == ORDER_PLANE ? distribution->plane_size : 0;
    for (size_t i = 0; i < plan->part_count; i++) {
        plan->verbose_cpus |= (programs[i].terms.cpu_flags & FLAG_VERBOSE) != 0;
        plan->verbose_gpus |= (programs[i].terms.gpu_flags & FLAG_VERBOSE) != 0;
        plan->verbose_memory |= (programs[i].terms.memory_flags & FLAG_VERBOSE) != 0;
    }
}

static bool keeps_rules(const struct plan *plan, const struct program *programs,
                        struct error *error)
{
    size_t gpus = 0;
    for (size_t i = 0; i < plan->node_count; i++) {
        const struct layout *layout = &plan->layouts[plan->nodes[i].layout];
        if (layout->task_count > MAX_TASKS_PER_NODE)
            return fail(error, "the programs put more than %d tasks on a node, the limit",
                        MAX_TASKS_PER_NODE);
        gpus += bitmap_size(layout->step_gpus);
    }
    const struct value *policy = programs[0].terms.of[SET_MIN_GPUS];
    return !policy || gpus >= policy->number ||
           fail(error,
                "the step has %s, and the policy %s asks for more. Try --gpus, in a job "
                "that holds GPUs",
                counted(gpus, "GPU").text, policy->label);
}

/* `free` is NULL the first time, which fills in `programs`. */
static struct plan *attempt_plan(const struct placement_input *input, struct program *programs,
                                 const struct resources *free_now, struct error *error)
{
    struct plan *plan = xcalloc(1, sizeof *plan);
    plan->part_count = input->part_count;
    plan->parts = xcalloc(input->part_count, sizeof *plan->parts);
    struct attempt attempt = {
        .input = input,
        .programs = programs,
        .scene = {input->allocation, free_now,
                  xcalloc(input->allocation->node_count, sizeof(struct layout *))},
        .plan = plan,
    };
    bool placed = true;
    for (size_t part = 0; placed && part < input->part_count; part++) {
        placed = place_program(&attempt, part, error);
        if (!placed && input->part_count > 1)
            fail(error, "program %zu: %s", part + 1, error->text);
    }
    if (placed) {
        collect_nodes(&attempt);
        describe_step(plan, programs);
        placed = keeps_rules(plan, programs, error);
    }
    for (size_t i = 0; i < attempt.made_count; i++) {
        layout_free(attempt.made[i]);
        free(attempt.made[i]);
    }
    free(attempt.made);
    free(attempt.scene.layouts);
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
        if (!hwloc_bitmap_isincluded(claim->cpus, free->cpus) ||
            !hwloc_bitmap_isincluded(claim->gpus, free->gpus) ||
            claim->memory_mib > free->memory_mib)
            return fail_busy(error, &input->allocation->nodes[node], claim, free);
    }
    return true;
}

static void waive_claims_if_overlapping(struct plan *plan, const struct program *programs)
{
    bool overlaps = false;
    for (size_t i = 0; i < plan->part_count; i++)
        overlaps |= programs[i].terms.number[SET_OVERLAP] != 0;
    for (size_t i = 0; overlaps && i < plan->layout_count; i++) {
        struct resources *claim = &plan->layouts[i].claim;
        hwloc_bitmap_zero(claim->cpus);
        hwloc_bitmap_zero(claim->gpus);
        claim->memory_mib = 0;
    }
}

enum plan_status plan_create(const struct placement_input *input, struct plan **plan,
                             struct error *error)
{
    struct program *programs = xcalloc(input->part_count, sizeof *programs);
    struct plan *made = attempt_plan(input, programs, NULL, error);
    enum plan_status verdict = made ? PLAN_PLACED : PLAN_REFUSED;
    if (made)
        waive_claims_if_overlapping(made, programs);
    if (made && !is_free(made, input, error)) {
        struct error unheard;
        plan_destroy(made);
        made = attempt_plan(input, programs, input->free, &unheard);
        verdict = made ? PLAN_PLACED : PLAN_MUST_WAIT;
    }
    if (made && input->explain)
        explain_findings(made, input->allocation, &made->explanation);
    if (made)
        *plan = made;
    for (size_t i = 0; i < input->part_count; i++)
        strings_free(&programs[i].notes);
    free(programs);
    return verdict;
}

void plan_destroy(struct plan *plan)
{
    if (!plan)
        return;
    for (size_t i = 0; i < plan->layout_count; i++)
        layout_free(&plan->layouts[i]);
    strings_free(&plan->notes);
    strings_free(&plan->explanation);
    free(plan->node_of_rank);
    free(plan->nodes);
    free(plan->layouts);
    free(plan->parts);
    free(plan->distribution);
    free(plan);
}
