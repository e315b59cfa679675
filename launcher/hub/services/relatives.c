#include "launcher/hub/services/relatives.h"

#include "launcher/hub/command.h"

#include <signal.h>
#include <stdlib.h>

struct step_set {
    size_t count;
    struct step **steps;
};

/* Passes over a step that does not run, or is in the set. */
static void add_step(struct step_set *set, struct step *step)
{
    if (!step || step->state != STEP_IS_RUNNING)
        return;
    for (size_t i = 0; i < set->count; i++)
        if (set->steps[i] == step)
            return;
    set->steps = xreallocarray(set->steps, set->count + 1, sizeof(struct step *));
    set->steps[set->count++] = step;
}

static struct step_set find_relatives(const struct step *step)
{
    struct step_set set = {0};
    struct step *other;
    LIST_FOREACH (other, &step->command->steps, of_command)
        add_step(&set, other);
    const uint32_t *peers = (const uint32_t *)step->peers.data;
    for (size_t i = 0; i < step->peers.length / sizeof *peers; i++)
        add_step(&set, steps_find(step->hub->steps, peers[i]));
    return set;
}

void relatives_announce(struct step_node *node, struct message *message)
{
    const struct announcement *announcement = &message->announcement;
    struct step_set set = {0};
    if (announcement->step_count == 0)
        set = find_relatives(node->step);
    for (size_t i = 0; i < announcement->step_count; i++)
        add_step(&set, steps_find(node->step->hub->steps, announcement->steps[i]));
    for (size_t i = 0; i < set.count; i++)
        step_send(set.steps[i], &(struct message){STEP_SHARED, .shared = announcement->shared});
    free(set.steps);
}

/* Those on which the step's children could start now. */
static uint32_t count_free_cores(struct step *step)
{
    const struct allocation *allocation = step->hub->allocation;
    const struct claim children = {.outer = &step->ticket.claim, .spawned = true};
    const struct resources *offer =
        ledger_offer(step->hub->ledger, &(struct ledger_query){.asker = &children});
    size_t count = 0;
    for (size_t i = 0; i < allocation->node_count; i++)
        count += machine_count_cores(allocation->nodes[i].machine, offer[i].cpus);
    return (uint32_t)count;
}

void relatives_describe(struct step_node *node, struct message *message)
{
    const struct allocation *allocation = node->step->hub->allocation;
    const struct step_set set = find_relatives(node->step);
    struct relatives relatives = {.count = set.count,
                                  .steps = xcalloc(set.count, sizeof *relatives.steps),
                                  .free_cores = count_free_cores(node->step)};
    for (size_t i = 0; i < set.count; i++)
        relatives.steps[i] =
            (struct relative){set.steps[i]->info, set.steps[i]->launch.programs[0].argv};
    for (size_t i = 0; i < allocation->node_count; i++)
        strings_add(&relatives.job_nodes, allocation->nodes[i].name);

    struct buffer encoded = {0};
    schema_encode(&relatives_schema, &relatives, &encoded);
    step_node_reply(node, message->call, &(struct reply){.data = bytes_of(&encoded)});
    buffer_free(&encoded);
    strings_free(&relatives.job_nodes);
    free(relatives.steps);
    free(set.steps);
}

/* Frees the list. */
static void tell_survivors(const struct step *step, struct buffer *list)
{
    const struct ranks_gone gone = {step->info.id, list->length / sizeof(struct rank_gone),
                                    (struct rank_gone *)list->data};
    const struct step_set set = gone.count > 0 ? find_relatives(step) : (struct step_set){0};
    for (size_t i = 0; i < set.count; i++)
        if (set.steps[i]->exit.joined_mpi && !exit_policy_is_doomed(set.steps[i]->command->exit))
            step_send(set.steps[i], &(struct message){STEP_RANKS_GONE, .gone = gone});
    free(set.steps);
    buffer_free(list);
}

static void add_rank(struct buffer *list, uint32_t rank, int wait_status)
{
    buffer_append(list, &(struct rank_gone){rank, wait_status}, sizeof(struct rank_gone));
}

void relatives_take_ends(struct step *step, const struct task_ends *ends)
{
    struct buffer list = {0};
    for (size_t i = 0; step->exit.joined_mpi && i < ends->count; i++)
        if (ends->ends[i].mpi != MPI_FINALIZED)
            add_rank(&list, ends->ends[i].rank, ends->ends[i].wait_status);
    tell_survivors(step, &list);
}

void relatives_take_lost_rank(struct step *step, uint32_t rank)
{
    struct buffer list = {0};
    add_rank(&list, rank, 0);
    tell_survivors(step, &list);
}

void relatives_take_lost_node(const struct step_node *node)
{
    const struct step *step = node->step;
    struct buffer list = {0};
    for (uint32_t rank = 0; step->exit.joined_mpi && rank < step->plan->task_count; rank++)
        if (step_node_of_rank(step, rank) == node && !hwloc_bitmap_isset(step->ended_ranks, rank))
            add_rank(&list, rank, SIGKILL);
    tell_survivors(step, &list);
}
