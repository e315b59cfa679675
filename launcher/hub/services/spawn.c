#include "launcher/hub/services/spawn.h"

#include "common/limits.h"
#include "launcher/hub/backend/backend.h"
#include "launcher/hub/command.h"

#include <stdlib.h>

static const double SECONDS_TO_WAIT_FOR_ROOM = 5;
static const char NO_ROOM[] = "too few of the job's cores are free; with --overcommit, children "
                              "may share their parents' CPUs";

struct spawn {
    enum { SPAWN_UNANSWERED, SPAWN_SUCCEEDED, SPAWN_FAILED } state;
    uint32_t caller_agent;
    uint64_t call;
    bool may_share_cpus;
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

static bool add_hosts(struct request *request, const struct strings *hosts, struct error *error)
{
    char *list = strings_join(hosts, ',');
    char *count = xasprintf("%zu", hosts->count);
    const bool added = add_setting(request, SET_NODELIST, list, error) &&
                       add_setting(request, SET_NODES, count, error);
    free(count);
    free(list);
    return added;
}

static bool fill_request(struct request *request, const struct spawned_program *program,
                         struct error *error)
{
    char *count = xasprintf("%u", program->task_count);
    bool filled =
        add_setting(request, SET_NTASKS, count, error) &&
        add_setting(request, SET_CORES_PER_TASK, "1", error) &&
        request_add(request, &(struct setting){SET_EXACT, "", {FROM_DEFAULT, "a spawn"}}, error);
    free(count);
    if (filled && program->hosts.count > 0)
        filled = add_hosts(request, &program->hosts, error);
    return filled;
}

static char *copy_text(const char *text)
{
    return text ? xstrdup(text) : NULL;
}

/* The children live in their parents' world, with the same prologs, limits and inherited options.
 * What names ranks or is meant for one program stays with the parents: --multi-prog, --wrap,
 * --pty, --torch, input, and output files. The children's output joins the client's. */
static struct launch describe_children(const struct launch *parents, struct spawn_call *call)
{
    struct launch launch = {.program_count = call->program_count,
                            .programs = xcalloc(call->program_count, sizeof *launch.programs),
                            .input.kind = ROUTE_NOWHERE,
                            .job_name = copy_text(parents->job_name),
                            .task_prolog = copy_text(parents->task_prolog),
                            .task_epilog = copy_text(parents->task_epilog),
                            .umask = parents->umask,
                            .site = {.task_prolog = copy_text(parents->site.task_prolog),
                                     .task_epilog = copy_text(parents->site.task_epilog),
                                     .kill_wait = parents->site.kill_wait,
                                     .propagate_nice = parents->site.propagate_nice},
                            .nice = parents->nice,
                            .kill_wait = parents->kill_wait,
                            .label = parents->label,
                            .unbuffered = parents->unbuffered,
                            .offer_mpi = true,
                            .report_start = true};
    plugin_settings_copy(&launch.settings, &parents->settings, true);
    plugin_settings_copy(&launch.settings, &call->settings, false);
    for (size_t i = 0; i < call->program_count; i++) {
        launch.programs[i] = call->programs[i].program;
        call->programs[i].program = (struct program){0};
    }
    for (size_t i = 0; i < LENGTH_OF(launch.limits); i++)
        launch.limits[i] = parents->limits[i];
    for (size_t i = 0; i < STREAM_COUNT; i++)
        if (parents->output[i].kind == ROUTE_NOWHERE)
            launch.output[i].kind = ROUTE_NOWHERE;
    return launch;
}

/* The user's --overcommit holds for all generations. */
static bool may_share_cpus(const struct step *parent)
{
    if (parent->spawn)
        return parent->spawn->may_share_cpus;
    const struct request *request = parent->ticket.parts[0];
    for (size_t i = 0; i < request_setting_count(request); i++)
        if (request_setting(request, i)->key == SET_OVERCOMMIT)
            return true;
    return parent->hub->allocation->unscheduled;
}

static enum plan_status plan_children(struct step *step, const struct spawn_call *call,
                                      struct plan **plan, struct error *error)
{
    struct request **requests = step->ticket.parts;
    if (call->program_count > MAX_PARTS) {
        fail(error, "it names more programs than the limit of %d", MAX_PARTS);
        return PLAN_REFUSED;
    }
    for (size_t i = 0; i < call->program_count; i++)
        if (!fill_request(requests[i], &call->programs[i], error))
            return PLAN_REFUSED;
    const enum plan_status status = queue_try(step->hub->queue, &step->ticket, NULL, plan, error);
    if (status == PLAN_PLACED || !step->spawn->may_share_cpus)
        return status;

    for (size_t i = 0; i < call->program_count; i++)
        if (!add_setting(requests[i], SET_OVERCOMMIT, "", error) ||
            !add_setting(requests[i], SET_OVERLAP, "", error))
            return PLAN_REFUSED;
    return queue_try(step->hub->queue, &step->ticket, NULL, plan, error);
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

bool spawn_has_failed(const struct step *step)
{
    return step->spawn && step->spawn->state == SPAWN_FAILED;
}

static void on_timeout(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct step *step = timer->data;
    if (step->state == STEP_IS_WAITING)
        spawn_refuse(step, NO_ROOM);
}

static struct step *create_children(const struct step_node *caller, struct message *message)
{
    struct step *parent = caller->step;
    struct spawn_call *call = &message->spawn;
    struct launch launch = describe_children(&parent->launch, call);
    struct request **requests = xcalloc(call->program_count, sizeof(struct request *));
    for (size_t i = 0; i < call->program_count; i++)
        requests[i] = request_create();

    struct step *step = step_create(parent->hub, parent, &launch, requests);
    command_add_step(parent->command, step);
    step->backend = parent->backend;
    step->ticket.claim.spawned = true;
    step->info.parent_step = step->exit.parent_id = parent->info.id;
    step->info.root_step = step_is_spawned(parent) ? parent->info.root_step : parent->info.id;
    step->info.parent_rank = call->rank;
    step->exit.joined_mpi = call->children_use_mpi;
    step->spawn = xcalloc(1, sizeof *step->spawn);
    *step->spawn = (struct spawn){.caller_agent = caller->agent,
                                  .call = message->call,
                                  .may_share_cpus = may_share_cpus(parent)};
    ev_timer_init(&step->spawn->timeout, on_timeout, SECONDS_TO_WAIT_FOR_ROOM, 0);
    step->spawn->timeout.data = step;
    return step;
}

struct step *spawn_take_call(struct step_node *caller, struct message *message, struct plan **plan)
{
    struct hub *hub = caller->step->hub;
    const struct command *command = caller->step->command;
    if (exit_policy_is_doomed(command->exit))
        return NULL;

    struct step *step = create_children(caller, message);
    struct error error;
    const enum plan_status status = plan_children(step, &message->spawn, plan, &error);
    if (status == PLAN_PLACED) {
        ledger_claim(hub->ledger, &step->ticket.claim, *plan);
        return step;
    }
    if (status == PLAN_REFUSED || !has_running_children(command)) {
        spawn_refuse(step, status == PLAN_REFUSED ? error.text : NO_ROOM);
        return NULL;
    }
    *plan = NULL;
    step_set_state(step, STEP_IS_WAITING);
    queue_add(hub->queue, &step->ticket);
    ev_timer_start(hub->loop, &step->spawn->timeout);
    hub_review(hub);
    return step;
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
        step->backend->signal(step, &(struct signal_order){SIGKILL, true, SIGNAL_ORDERED});
        const int ended_before = hwloc_bitmap_weight(step->ended_ranks) - 1;
        command_apply(step->command,
                      (struct exit_event){.kind = EVENT_UNWANTED,
                                          .count = step->plan->task_count - (size_t)ended_before});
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
    free(step->spawn);
    step->spawn = NULL;
}
