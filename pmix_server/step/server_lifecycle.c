/* Messages, signals and ended processes only record what has happened. After each turn of the
 * loop lifecycle_advance looks at what the present state waits for, and moves on as far as it
 * can. So no other file needs to know what comes next, or to call back here. */
#include "pmix_server/step/server_lifecycle.h"

#include "common/log.h"
#include "common/memory.h"
#include "placement/tasks/node_layout.h"
#include "pmix_server/cleanup.h"
#include "pmix_server/step/calls.h"
#include "pmix_server/step/children.h"
#include "pmix_server/step/helpers.h"
#include "pmix_server/step/hooks.h"
#include "pmix_server/step/sampler.h"
#include "pmix_server/step/strays.h"
#include "pmix_server/step/task_files.h"
#include "pmix_server/step/task_input.h"
#include "pmix_server/step/task_output.h"
#include "pmix_server/step/task_signals.h"

#include <assert.h>
#include <signal.h>
#include <stdlib.h>

struct lifecycle {
    struct server server;
    struct input *input;
    struct children *children;
    struct signals *signals;
    struct strays *strays;
    struct helpers *helpers;
    bool has_killed;
    bool reported_vacant;
};

struct lifecycle *lifecycle_create(const struct server_base *base, const struct step_launch *launch)
{
    struct lifecycle *step = xcalloc(1, sizeof *step);
    struct server *server = &step->server;
    *server = (struct server){
        .loop = base->loop,
        .agent = base->agent,
        .worker = base->worker,
        .host = base->host,
        .agent_number = base->agent_number,
        .folder = folder_choose(),
        .folder_lock = -1,
        .launch = launch->launch,
        .info = launch->info,
    };
    log_debug("step %u is new", server->info.id);
    server->calls = calls_create(server);
    server->output = output_create(server);
    server->files = files_create(server, output_resume);
    step->input = input_create(server);
    step->strays = strays_create(server);
    step->children = children_create(server, step->input, step->strays);
    step->signals = signals_create(server, step->strays);
    step->helpers = helpers_create(server, step->children, step->signals);
    return step;
}

/* Only a step that ran its course is sure to have left no file half closed and no timer due. */
static bool ended_plainly(const struct lifecycle *step)
{
    const struct server *server = &step->server;
    return server->agent && server->ending == ENDING_NONE && !server->job_is_ending &&
           !children_remain(step->children) && files_are_closed(server->files) &&
           input_can_be_destroyed(step->input);
}

bool lifecycle_forget(struct lifecycle *step)
{
    struct server *server = &step->server;
    assert(server->state == SERVER_DONE);
    if (!ended_plainly(step) || !sampler_stop() || !hooks_forget(server))
        return false;
    helpers_destroy(step->helpers);
    signals_destroy(step->signals);
    children_destroy(step->children);
    strays_destroy(step->strays);
    input_destroy(step->input);
    files_destroy(server->files);
    output_destroy(server->output);
    calls_destroy(server->calls);
    for (size_t i = 0; i < server->layout.task_count; i++)
        variables_free(&server->tasks[i].environment);
    free(server->tasks);
    layout_free(&server->layout);
    step_info_free(&server->info);
    launch_free(&server->launch);
    free(server->folder);
    free(step);
    return true;
}

static void prepare(struct lifecycle *step)
{
    struct server *server = &step->server;
    struct error error;
    server_set_state(server, SERVER_PREPARING);
    if (helpers_listen(step->helpers, &error) && hooks_prepare(server, &error))
        files_open(server->files);
    else
        server_fault(server, &error);
}

static void start_tasks(struct lifecycle *step)
{
    struct server *server = &step->server;
    struct error error;
    server_set_state(server, SERVER_RUNNING);
    if (!children_start(step->children, &error))
        server_fault(server, &error);
    signals_send_missed(step->signals);
    input_start(step->input);
    sampler_start(server, hooks_take_sample);
}

static void drain(struct lifecycle *step)
{
    struct server *server = &step->server;
    const bool is_read = output_drain(server->output);
    if (!is_read || !files_close(server->files)) {
        /* The CPUs are free now. That is worth a message only if the output will take long. */
        const bool is_slow = !is_read || files_are_stalled(server->files);
        if (is_slow && !step->reported_vacant) {
            server_send(server, &(struct message){.type = NODE_VACATED});
            step->reported_vacant = true;
        }
        return;
    }
    output_report_tails(server->output);
    hooks_finish(server);
    server_remove_folder(server);
    calls_flush(server->calls);
    server_send(server, &(struct message){.type = NODE_DONE});
    server_set_state(server, SERVER_DONE);
}

bool lifecycle_advance(struct lifecycle *step)
{
    struct server *server = &step->server;
    if (server->state < SERVER_RUNNING && server->ending != ENDING_NONE)
        server_set_state(server, SERVER_CLEARING);
    if (server->state == SERVER_PREPARING && hooks_are_ready(server) &&
        helpers_are_ready(step->helpers) && files_are_idle(server->files))
        start_tasks(step);
    if (server->ending == ENDING_FORCED && !step->has_killed) {
        signals_send(step->signals, SIGKILL);
        step->has_killed = true;
    }
    if (server->state == SERVER_RUNNING && children_finish(step->children))
        server_set_state(server, SERVER_CLEARING);
    if (server->state == SERVER_CLEARING &&
        strays_clear_away(step->strays, children_remain(step->children) ||
                                            helpers_have_children(step->helpers))) {
        helpers_release(step->helpers);
        server_set_state(server, SERVER_DRAINING);
    }
    if (server->state == SERVER_DRAINING)
        drain(step);
    return server->state == SERVER_DONE && (!server->agent || hooks_may_exit(server));
}

/* Takes the layout out of the message. */
static void take_layout(struct lifecycle *step, struct node_layout *given)
{
    struct server *server = &step->server;
    if (server->state != SERVER_NEW)
        return;
    const uint32_t node = given->first_node + (server->agent_number - given->first_agent);
    if (!layout_fits_step(&given->layout, &server->info, node)) {
        struct error error;
        fail(&error, "the layout does not fit the step");
        server_fault(server, &error);
        return;
    }
    server->node_number = node;
    server->layout = given->layout;
    given->layout = (struct layout){0};

    const struct layout *layout = &server->layout;
    uint32_t *ranks = xcalloc(layout->task_count, sizeof *ranks);
    taskmap_ranks_of(&server->info.map, node, ranks);
    server->tasks = xcalloc(layout->task_count, sizeof *server->tasks);
    for (uint32_t i = 0; i < layout->task_count; i++)
        server->tasks[i] = (struct task){
            .server = server, .rank = ranks[i], .local_rank = i, .slot = &layout->slots[i]};
    free(ranks);
    prepare(step);
}

static void take_order(struct lifecycle *step, const struct signal_order *order)
{
    if (order->number == SIGKILL)
        server_send(&step->server, &(struct message){.type = NODE_KILLING});
    signals_take(step->signals, SIGNAL_BY_ORDER, *order);
}

static void take_message(struct lifecycle *step, struct message *message)
{
    struct server *server = &step->server;
    switch (message->type) {
    case STEP_LAYOUT:
        take_layout(step, &message->layout);
        break;
    case STEP_SIGNAL:
        take_order(step, &message->signal);
        break;
    case STEP_SIGNALLED:
        signals_take(step->signals, SIGNAL_AT_AGENT, message->signal);
        break;
    case STEP_INPUT:
        input_receive(step->input, message->input.data);
        break;
    case STEP_CREDIT:
        output_add_credit(server->output, message->count.bytes);
        break;
    case STEP_RESIZE:
        output_resize_terminal(server->output, message->size.rows, message->size.columns);
        break;
    case STEP_UNCALLED:
        helpers_expect_no_more(step->helpers);
        break;
    case STEP_REPLY:
        calls_answer(server->calls, message);
        break;
    case STEP_SHARED:
        hooks_take_shared(server, &message->shared);
        break;
    default:
        hooks_take_message(server, message);
    }
}

void lifecycle_take_frame(struct lifecycle *step, const struct frame *frame)
{
    struct message message;
    if (!frame_decode(frame, &message)) {
        struct error error;
        fail(&error, "the hub's %s is malformed", message_name(frame->type));
        server_fault(&step->server, &error);
        return;
    }
    take_message(step, &message);
    message_free(&message);
}

void lifecycle_take_signal(struct lifecycle *step, int number)
{
    if (number == SIGCHLD) {
        children_reap(step->children);
    } else if (number != SIGPIPE) {
        signals_take(step->signals, SIGNAL_AT_SERVER, (struct signal_order){.number = number});
    }
}

/* The kill counts as relayed, since this may be the first sign of the job's end. But a dead
 * agent's locks are gone, so its tasks must not outlive it. */
void lifecycle_lose_hub(struct lifecycle *step, bool agent_is_dead)
{
    if (!step->server.agent)
        return;
    log_debug("the way to the hub is lost");
    step->server.agent = NULL;
    signals_take(
        step->signals, SIGNAL_BY_ORDER,
        (struct signal_order){SIGKILL, true, agent_is_dead ? SIGNAL_ORDERED : SIGNAL_RELAYED});
    output_resume(&step->server);
}
