#include "launcher/hub/spawn.h"

#include "common/limits.h"
#include "common/memory.h"
#include "launcher/hub/ledger.h"
#include "launcher/hub/outcome.h"
#include "launcher/hub/queue.h"

#include <signal.h>
#include <stdlib.h>

static const double PATIENCE = 5;
static const char NO_ROOM[] = "too few of the job's cores are free; with --overcommit, children "
                              "may share their parents' CPUs";

struct spawn_call {
    uint32_t step, agent;
    uint64_t call;
    ev_timer patience;
};

static bool add_setting(struct request *request, enum setting_key key, const char *value,
                        struct error *error)
{
    const struct setting setting = {
        key, value, {FROM_COMMAND_LINE, key == SET_NODELIST ? "host" : "maxprocs"}};
    return request_add(request, &setting, error);
}

static bool add_program(struct submission *submission, struct reader *reader, struct error *error)
{
    const size_t part = submission->launch.program_count++;
    struct request *request = submission->requests[part] = request_create();
    char *count = xasprintf("%u", unpack_u32(reader));
    const char *hosts = unpack_text(reader);
    program_unpack(reader, &submission->launch.programs[part]);
    const bool added = add_setting(request, SET_NTASKS, count, error) &&
                       add_setting(request, SET_CORES_PER_TASK, "1", error) &&
                       (!*hosts || add_setting(request, SET_NODELIST, hosts, error));
    free(count);
    return added;
}

/* The children live in their parents' world. Their output joins the client's, since files named
 * by rank are the parents'. */
static bool describe_children(const struct launch *parents, struct reader *reader,
                              struct submission *submission, struct error *error)
{
    const size_t count = unpack_below(reader, MAX_PARTS + 1);
    struct launch *launch = &submission->launch;
    *launch = (struct launch){.programs = xcalloc(count, sizeof *launch->programs),
                              .input.kind = ROUTE_NOWHERE,
                              .umask = parents->umask,
                              .kill_wait = parents->kill_wait,
                              .label = parents->label,
                              .unbuffered = parents->unbuffered,
                              .offer_mpi = true,
                              .report_start = true};
    for (size_t i = 0; i < LENGTH_OF(launch->limits); i++)
        launch->limits[i] = parents->limits[i];
    for (size_t i = 0; i < STREAM_COUNT; i++)
        if (parents->output[i].kind == ROUTE_NOWHERE)
            launch->output[i].kind = ROUTE_NOWHERE;
    submission->requests = xcalloc(count, sizeof(struct request *));
    for (size_t i = 0; i < count; i++)
        if (!add_program(submission, reader, error))
            return false;
    return (count > 0 && !reader->failed) || fail(error, "the request is malformed");
}

static bool may_share_cpus(const struct step *parent)
{
    const struct request *request = parent->submission.requests[0];
    for (size_t i = 0; i < request_setting_count(request); i++)
        if (request_setting(request, i)->key == SET_OVERCOMMIT)
            return true;
    return parent->hub->allocation->unscheduled;
}

static enum plan_status plan_children(struct step *step, struct plan **plan, struct error *error)
{
    const enum plan_status verdict = queue_plan(step, NULL, plan, error);
    if (verdict == PLAN_PLACED || !may_share_cpus(step->outer))
        return verdict;
    for (size_t i = 0; i < step->submission.launch.program_count; i++)
        if (!add_setting(step->submission.requests[i], SET_OVERCOMMIT, "", error) ||
            !add_setting(step->submission.requests[i], SET_OVERLAP, "", error))
            return PLAN_REFUSED;
    return queue_plan(step, NULL, plan, error);
}

static bool has_running_children(const struct client *client)
{
    const struct step *step;
    LIST_FOREACH (step, &client->steps, of_client)
        if (step->spawned && step->state == STEP_IS_RUNNING)
            return true;
    return false;
}

static void give_up(struct step *step, const char *reason)
{
    client_note(step->client, NOTE_REMARK, "rank %u cannot spawn: %s", step->facts.parent_rank,
                reason);
    spawn_answer(step, REPLY_NO_ROOM);
    step_finish(step);
}

static void on_patience_spent(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct step *step = timer->data;
    if (step->state == STEP_IS_WAITING)
        give_up(step, NO_ROOM);
}

void spawn_step(struct member *caller, uint64_t call, struct reader *reader)
{
    struct step *parent = caller->step;
    struct client *client = parent->client;
    if (outcome_is_sealed(client->outcome))
        return;
    const uint32_t rank = unpack_u32(reader);
    struct submission submission = {0};
    struct error error;
    const bool described =
        describe_children(&parent->submission.launch, reader, &submission, &error);
    struct step *step = step_create(client, parent, &submission);
    step->spawned = true;
    step->facts.parent_step = parent->id;
    step->facts.parent_rank = rank;
    step->spawn_call = xcalloc(1, sizeof *step->spawn_call);
    *step->spawn_call =
        (struct spawn_call){.step = parent->id, .agent = caller->agent, .call = call};

    struct plan *plan;
    const enum plan_status verdict = described ? plan_children(step, &plan, &error) : PLAN_REFUSED;
    if (verdict == PLAN_PLACED) {
        step_place(step, plan);
    } else if (verdict == PLAN_MUST_WAIT && has_running_children(client)) {
        ev_timer *patience = &step->spawn_call->patience;
        step->waiting.reason = xstrdup(error.text);
        ev_timer_init(patience, on_patience_spent, PATIENCE, 0);
        patience->data = step;
        ev_timer_start(step->hub->loop, patience);
    } else {
        give_up(step, verdict == PLAN_REFUSED ? error.text : NO_ROOM);
    }
}

void spawn_answer(struct step *step, enum reply reply)
{
    const struct spawn_call *call = step->spawn_call;
    if (!call)
        return;
    ev_timer_stop(step->hub->loop, &step->spawn_call->patience);
    struct member *caller = ledger_find_member(step->hub->ledger, call->agent, call->step);
    if (caller && reply == REPLY_OK)
        member_introduce(caller, step);
    struct buffer answer = {0};
    pack_u32(&answer, step->id);
    steps_reply(step->hub, call->step, &call->agent, 1, call->call, reply, bytes_of(&answer));
    buffer_free(&answer);
    free(step->spawn_call);
    step->spawn_call = NULL;
    step->spawn_failed = reply != REPLY_OK;
}

bool spawn_take_end(struct step *step, const struct task_end *end)
{
    if (step->spawn_call && *end->reason) {
        client_note(step->client, NOTE_REMARK, "rank %u cannot spawn: %s", step->facts.parent_rank,
                    end->reason);
        spawn_answer(step, REPLY_FAILED);
        step_signal(step, SIGKILL, true);
    }
    return step->spawn_failed;
}
