#include "launcher/hub/services/spawn.h"

#include "common/limits.h"
#include "launcher/hub/backend/backend.h"
#include "launcher/hub/services/inheritance.h"
#include "launcher/hub/tries.h"
#include "placement/request/setting_value.h"

#include <stdlib.h>
#include <string.h>

static const double SECONDS_TO_WAIT_FOR_ROOM = 5;

struct spawn {
    enum { SPAWN_UNANSWERED, SPAWN_SUCCEEDED, SPAWN_FAILED } state;
    uint32_t caller_agent;
    uint64_t call;
    struct spawn_call asked;
    size_t root_part; /* the program of the command line that the children descend from */
    size_t checks_awaited;
    bool has_unfit_node;
    int failure; /* the wait status of the first child that failed */
    ev_timer timeout;
};

static bool add_setting(struct request *request, enum setting_key key, const char *value,
                        struct error *error)
{
    /* Errors name what MPI_Comm_spawn was given. */
    const char *name = key == SET_NODELIST || key == SET_NODES ? "host" : "maxprocs";
    return request_add(request, &(struct setting){key, value, {FROM_COMMAND_LINE, name}}, error);
}

static bool add_number(struct request *request, enum setting_key key, unsigned number,
                       struct error *error)
{
    char *text = xasprintf("%u", number);
    const bool added = add_setting(request, key, text, error);
    free(text);
    return added;
}

static bool add_hosts(struct request *request, const struct strings *hosts, struct error *error)
{
    char *list = strings_join(hosts, ',');
    const bool added = add_setting(request, SET_NODELIST, list, error) &&
                       add_number(request, SET_NODES, (unsigned)hosts->count, error);
    free(list);
    return added;
}

/* The caller's, unless the first host is only in another. */
static unsigned choose_component(const struct allocation *allocation, uint32_t caller_agent,
                                 const struct strings *hosts)
{
    const unsigned callers = allocation->nodes[caller_agent].component;
    unsigned chosen = callers;
    for (size_t i = 0; hosts->count > 0 && i < allocation->node_count; i++) {
        if (strcmp(allocation->nodes[i].name, hosts->items[0]) != 0)
            continue;
        chosen = allocation->nodes[i].component;
        if (chosen == callers)
            break;
    }
    return chosen;
}

static bool fill_request(const struct step *step, size_t index, struct error *error)
{
    const struct allocation *allocation = step->hub->allocation;
    const struct spawned_program *program = &step->spawn->asked.programs[index];
    struct request *request = step->ticket.parts[index];
    bool filled =
        add_number(request, SET_NTASKS, program->task_count, error) &&
        add_number(request, SET_CORES_PER_TASK, 1, error) &&
        request_add(request, &(struct setting){SET_EXACT, "", {FROM_DEFAULT, "a spawn"}}, error);
    if (filled && allocation->component_count > 1)
        filled = add_number(
            request, SET_HET_GROUP,
            choose_component(allocation, step->spawn->caller_agent, &program->hosts), error);
    if (filled && program->hosts.count > 0)
        filled = add_hosts(request, &program->hosts, error);
    return filled;
}

/* Each of these changes the requests of children that have no room, and returns whether it has. */
static bool stop_avoiding_nodes(struct step *step)
{
    struct request **requests = step->ticket.parts;
    if (!request_strongest(requests[0], SET_AVOID))
        return false;
    for (size_t i = 0; i < step->ticket.part_count; i++) {
        struct request *rest = request_copy_without(requests[i], SET_AVOID);
        request_destroy(requests[i]);
        requests[i] = rest;
    }
    return true;
}

/* Of those programs that name no host. */
static void set_component(struct step *step, unsigned component)
{
    for (size_t i = 0; i < step->ticket.part_count; i++)
        if (step->spawn->asked.programs[i].hosts.count == 0)
            add_number(step->ticket.parts[i], SET_HET_GROUP, component, &(struct error){0});
}

static bool change_component(struct step *step)
{
    const struct allocation *allocation = step->hub->allocation;
    if (allocation->component_count <= 1)
        return false;
    for (unsigned component = 0; component < allocation->component_count; component++) {
        set_component(step, component);
        struct plan *plan;
        if (queue_try(step->hub->queue, &step->ticket, NULL, &plan, &(struct error){0}) ==
            PLAN_PLACED) {
            plan_destroy(plan);
            return true;
        }
    }
    set_component(step, allocation->nodes[step->spawn->caller_agent].component);
    return false;
}

static bool share_cpus(struct step *step)
{
    const size_t part = step->spawn->root_part;
    const bool overcommits =
        step->hub->allocation->unscheduled || inherits_flag(step->command, part, SET_OVERCOMMIT);
    if (!overcommits && !inherits_flag(step->command, part, SET_OVERLAP))
        return false;
    for (size_t i = 0; i < step->ticket.part_count; i++) {
        add_setting(step->ticket.parts[i], SET_OVERLAP, "", &(struct error){0});
        if (overcommits)
            add_setting(step->ticket.parts[i], SET_OVERCOMMIT, "", &(struct error){0});
    }
    return true;
}

static enum plan_status plan_children(struct step *step, struct plan **plan, struct error *error)
{
    if (step->ticket.part_count > MAX_PARTS) {
        fail(error, "it names more programs than the limit of %d", MAX_PARTS);
        return PLAN_REFUSED;
    }
    for (size_t i = 0; i < step->ticket.part_count; i++)
        if (!fill_request(step, i, error))
            return PLAN_REFUSED;
    if (!inherit_placement(step, step->spawn->root_part, error))
        return PLAN_REFUSED;

    static bool (*const concessions[])(struct step *) = {stop_avoiding_nodes, change_component,
                                                         share_cpus};
    enum plan_status status = queue_try(step->hub->queue, &step->ticket, NULL, plan, error);
    for (size_t i = 0; status != PLAN_PLACED && i < LENGTH_OF(concessions); i++)
        if (concessions[i](step))
            status = queue_try(step->hub->queue, &step->ticket, NULL, plan, error);
    return status;
}

static bool has_running_children(const struct command *command)
{
    const struct step *step;
    LIST_FOREACH (step, &command->steps, of_command)
        if (step_is_spawned(step) && step->state == STEP_IS_RUNNING)
            return true;
    return false;
}

/* A client asks only its own server about a step as a whole, and does not wait for it to find out.
 */
static void introduce_to_all(const struct step *step, const struct step *other)
{
    for (size_t i = 0; i < step->plan->node_count; i++)
        step_node_introduce(&step->nodes[i], other);
}

static void answer(struct step *step, enum reply_status status)
{
    struct spawn *spawn = step->spawn;
    if (!spawn || spawn->state != SPAWN_UNANSWERED)
        return;
    spawn->state = status == REPLY_OK ? SPAWN_SUCCEEDED : SPAWN_FAILED;
    ev_timer_stop(step->hub->loop, &spawn->timeout);

    const struct step *parent = steps_find(step->hub->steps, step->info.parent_step);
    if (!parent)
        return;
    if (status == REPLY_OK)
        introduce_to_all(parent, step);
    step_node_reply(step_node_of_agent(parent, spawn->caller_agent), spawn->call,
                    &(struct reply){.status = status, .number = step->info.id});
}

static void fail_call(struct step *step, enum reply_status status, const char *reason)
{
    command_note(step->command, NOTE_REMARK, "rank %u cannot spawn: %s", step->info.parent_rank,
                 reason);
    answer(step, status);
}

void spawn_refuse(struct step *step, const char *reason)
{
    fail_call(step, REPLY_NO_ROOM, reason);
    command_set_due(step->command);
}

static void refuse_for_lack_of_room(struct step *step)
{
    const bool needs_memory = step->command->own_step->nodes[0].layout->step_memory_mib > 0;
    char *reason = xasprintf("too few of the job's cores are free%s; with --overcommit, children "
                             "may share their parents' CPUs",
                             needs_memory ? ", or too little of its memory" : "");
    spawn_refuse(step, reason);
    free(reason);
}

bool spawn_has_failed(const struct step *step)
{
    return step->spawn && step->spawn->state == SPAWN_FAILED;
}

static void on_timeout(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct step *step = timer->data;
    if (step->state == STEP_IS_WAITING)
        refuse_for_lack_of_room(step);
}

static size_t part_of_rank(const struct plan *plan, size_t rank)
{
    size_t part = 0;
    while (part + 1 < plan->part_count && rank >= plan->parts[part].task_count)
        rank -= plan->parts[part++].task_count;
    return part;
}

static struct step *create_children(const struct step_node *caller, uint64_t call,
                                    const struct spawn_call *asked)
{
    struct step *parent = caller->step;
    struct spawn *spawn = xcalloc(1, sizeof *spawn);
    *spawn = (struct spawn){.caller_agent = caller->agent,
                            .call = call,
                            .root_part = parent->spawn ? parent->spawn->root_part
                                                       : part_of_rank(parent->plan, asked->rank)};
    schema_copy(&spawn_call_schema, &spawn->asked, asked);
    struct launch launch = inherit_launch(parent->command, spawn->root_part, asked);
    struct request **requests = xcalloc(asked->program_count, sizeof(struct request *));
    for (size_t i = 0; i < asked->program_count; i++)
        requests[i] = request_create();

    struct step *step = step_create(parent->hub, parent, &launch, requests);
    command_add_step(parent->command, step);
    step->backend = parent->backend;
    step->ticket.claim.spawned = true;
    step->info.parent_step = step->exit.parent_id = parent->info.id;
    step->info.root_step = step_is_spawned(parent) ? parent->info.root_step : parent->info.id;
    step->info.parent_rank = asked->rank;
    step->exit.joined_mpi = asked->children_use_mpi;
    step->spawn = spawn;
    ev_timer_init(&spawn->timeout, on_timeout, SECONDS_TO_WAIT_FOR_ROOM, 0);
    spawn->timeout.data = step;
    return step;
}

struct step *spawn_take_call(struct step_node *caller, uint64_t call,
                             const struct spawn_call *asked, struct plan **plan)
{
    struct hub *hub = caller->step->hub;
    const struct command *command = caller->step->command;
    if (exit_policy_is_doomed(command->exit))
        return NULL;

    struct step *step = create_children(caller, call, asked);
    struct error error;
    const enum plan_status status = plan_children(step, plan, &error);
    if (status == PLAN_PLACED) {
        ledger_claim(hub->ledger, &step->ticket.claim, *plan);
        return step;
    }
    if (status == PLAN_REFUSED) {
        spawn_refuse(step, error.text);
        return NULL;
    }
    if (!has_running_children(command)) {
        refuse_for_lack_of_room(step);
        return NULL;
    }
    *plan = NULL;
    step_set_state(step, STEP_IS_WAITING);
    queue_add(hub->queue, &step->ticket);
    ev_timer_start(hub->loop, &step->spawn->timeout);
    hub_review(hub);
    return step;
}

void spawn_take_plan(struct step *step)
{
    inherit_file_names(step, step->spawn->root_part);
    step->spawn->checks_awaited = tries_take_children(step) ? step->plan->node_count : 0;
}

static void kill_unwanted(struct step *step, size_t uncounted_tasks)
{
    step->backend->signal(step, &(struct signal_order){SIGKILL, true, SIGNAL_ORDERED});
    command_apply(step->command,
                  (struct exit_event){.kind = EVENT_UNWANTED, .count = uncounted_tasks});
}

struct step *spawn_take_check(struct step_node *node, const char *failure, struct plan **plan)
{
    struct step *step = node->step;
    struct spawn *spawn = step->spawn;
    if (spawn->checks_awaited == 0)
        return NULL;
    tries_note_check(node, failure);
    spawn->has_unfit_node |= *failure != '\0';
    if (--spawn->checks_awaited > 0 || spawn->state != SPAWN_UNANSWERED)
        return NULL;
    if (!spawn->has_unfit_node) {
        step_send(step, &(struct message){.type = STEP_CHECKED});
        return NULL;
    }
    spawn->state = SPAWN_FAILED; /* with no answer: the call passes to the next step */
    kill_unwanted(step, step->plan->task_count - (size_t)hwloc_bitmap_weight(step->ended_ranks));
    const struct step *parent = steps_find(step->hub->steps, step->info.parent_step);
    if (!parent)
        return NULL;
    return spawn_take_call(step_node_of_agent(parent, spawn->caller_agent), spawn->call,
                           &spawn->asked, plan);
}

void spawn_take_launch(struct step *step)
{
    const struct step *parent = steps_find(step->hub->steps, step->info.parent_step);
    if (parent && step->spawn)
        introduce_to_all(step, parent);
}

void spawn_take_start(struct step *step)
{
    answer(step, REPLY_OK);
}

bool spawn_take_end(struct step *step, const struct task_end *end)
{
    if (step->spawn && step->spawn->failure == 0)
        step->spawn->failure = end->wait_status;
    if (step->spawn && step->spawn->state == SPAWN_UNANSWERED && *end->start_failure) {
        fail_call(step, REPLY_FAILED, end->start_failure);
        const int ended_before = hwloc_bitmap_weight(step->ended_ranks) - 1;
        kill_unwanted(step, step->plan->task_count - (size_t)ended_before);
    }
    return spawn_has_failed(step);
}

static void tell_caller_of_end(const struct step *step)
{
    const struct step *parent = steps_find(step->hub->steps, step->info.parent_step);
    struct rank_gone all = {ALL_RANKS, step->spawn->failure};
    if (parent && parent->state == STEP_IS_RUNNING)
        step_node_send(step_node_of_agent(parent, step->spawn->caller_agent),
                       &(struct message){STEP_RANKS_GONE, .gone = {step->info.id, 1, &all}});
}

void spawn_end(struct step *step)
{
    if (step->spawn && step->spawn->state == SPAWN_SUCCEEDED)
        tell_caller_of_end(step);
    answer(step, REPLY_FAILED);
    if (step->spawn)
        schema_free(&spawn_call_schema, &step->spawn->asked);
    free(step->spawn);
    step->spawn = NULL;
}
