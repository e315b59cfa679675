/* A connection opens with CLIENT_HELLO and CLIENT_JOB. After that, each message is a row of one
 * of the two tables at the end: a new request, or an order for a command that the hub has. */
#include "launcher/hub/requests.h"

#include "common/log.h"
#include "common/number.h"
#include "launcher/hub/lifecycle.h"
#include "launcher/hub/listing.h"
#include "launcher/hub/nodes.h"
#include "launcher/hub/records.h"
#include "launcher/hub/services/inspect.h"
#include "launcher/hub/services/stdio.h"
#include "launcher/hub/tries.h"
#include "wire/proto/signal_delays.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct client_request {
    struct hub *hub;
    struct connection *connection;
    uint32_t id;
    struct message *message;
};

static void reply(const struct client_request *request, const struct message *message)
{
    connection_tell(request->connection, request->id, message);
}

static void refuse(const struct client_request *request, const struct error *error)
{
    connection_refuse(request->connection, request->id, error);
}

static void take_hello(const struct client_request *request)
{
    const struct hello *hello = &request->message->hello;
    struct connection *connection = request->connection;
    reply(request, &(struct message){.type = TELL_WELCOME});
    connection->state = CONNECTION_GREETED;
    if (hello->protocol == PROTOCOL_VERSION)
        return;
    connection->state = CONNECTION_ALIEN;
    connection->refusal = xasprintf(
        "this is pxrun %.40s with protocol %u, but the job's hub is pxrun " PACKAGE_VERSION
        " with protocol %d; use that one, or end its hub and steps with pxrun --stop",
        hello->release, hello->protocol, PROTOCOL_VERSION);
}

static void note_if_fixed(const struct client_request *request, const char *option, bool differs)
{
    if (!differs)
        return;
    char *text = xasprintf(
        "%s has no effect, because the agents already run; pxrun --stop ends them", option);
    reply(request, &(struct message){TELL_NOTE, .note = {NOTE_REMARK, text}});
    free(text);
}

static void open_log(const struct client_request *request, const char *directory)
{
    struct error error;
    if (directory && !log_directory() && !log_open(directory, "hub", true, &error))
        reply(request, &(struct message){TELL_NOTE, .note = {NOTE_ERROR, error.text}});
}

static void compare_jobs(const struct client_request *request, const struct hub_options *asked)
{
    struct hub *hub = request->hub;
    const struct hub_options *own = &hub->job.options;
    struct connection *connection = request->connection;
    const bool differs_on_local =
        (asked->bootstrap == BOOTSTRAP_LOCAL) != (own->bootstrap == BOOTSTRAP_LOCAL);
    connection->wants_other_nodes = hub->job.id && connection->channel && differs_on_local;
    if (connection->wants_other_nodes)
        return;

    const unsigned width = given_or(own->tree_width, DEFAULT_TREE_WIDTH);
    const unsigned timeout =
        hub->state == HUB_READY ? agents_node_timeout(hub->agents) : own->node_timeout;
    note_if_fixed(request, "--bootstrap",
                  hub->job.id && asked->bootstrap != BOOTSTRAP_SRUN &&
                      asked->bootstrap != own->bootstrap);
    note_if_fixed(request, "--tree-width", given_or(asked->tree_width, width) != width);
    note_if_fixed(request, "--port-range",
                  asked->first_port && asked->first_port != own->first_port);
    note_if_fixed(request, "except for --retries with a spare node, --node-timeout",
                  given_or(asked->node_timeout, timeout) != timeout);
    note_if_fixed(request, "on the nodes, --debug-dir",
                  asked->debug_directory && !own->debug_directory);
}

static void compare_installations(const struct client_request *request, const char *clients)
{
    const char *own = request->hub->job.installation;
    if (strcmp(clients, own) == 0)
        return;
    char *text = xasprintf(
        "this is %s, but the job's hub and agents are %s; pxrun --stop ends them, with their steps",
        clients, own);
    reply(request, &(struct message){TELL_NOTE, .note = {NOTE_REMARK, text}});
    free(text);
}

/* The first client says what the job is. Of the later ones, only a --linger counts. */
static void take_job(const struct client_request *request)
{
    struct hub *hub = request->hub;
    struct job *job = &request->message->job;
    request->connection->state = CONNECTION_OPEN;
    open_log(request, job->options.debug_directory);
    if (hub->state == HUB_NEW) {
        job_free(&hub->job);
        hub->job = *job;
        *job = (struct job){0};
        return;
    }
    hub->job.options.linger = given_or(job->options.linger, hub->job.options.linger);
    compare_installations(request, job->installation);
    compare_jobs(request, &job->options);
}

/* Returns true if this hub has the wrong nodes for the request, and has dealt with that. */
static bool make_way(const struct client_request *request)
{
    struct hub *hub = request->hub;
    if (!request->connection->wants_other_nodes)
        return false;
    struct error error;
    fail(&error, "other steps of the job run %s --bootstrap=local; do the same, or wait for them",
         hub->job.options.bootstrap == BOOTSTRAP_LOCAL ? "with" : "without");
    if (TAILQ_EMPTY(&hub->commands))
        hub_leave(hub, NULL);
    else
        refuse(request, &error);
    return true;
}

/* Returns NULL if a setting is malformed. Frees the parts, which point into the frame. */
static struct request **take_requests(struct submission *submission, struct error *error)
{
    struct request **requests = xcalloc(submission->part_count, sizeof(struct request *));
    bool well_formed = true;
    for (size_t i = 0; i < submission->part_count; i++) {
        requests[i] = well_formed ? part_settings_to_request(&submission->parts[i], error) : NULL;
        well_formed = requests[i] != NULL;
        free(submission->parts[i].settings);
    }
    for (size_t i = 0; !well_formed && i < submission->part_count; i++)
        request_destroy(requests[i]);
    free(submission->parts);
    submission->parts = NULL;
    submission->part_count = 0;
    if (well_formed)
        return requests;
    free(requests);
    return NULL;
}

static uint32_t find_caller(const struct client_request *request, const struct step *outer)
{
    if (!request->connection->channel)
        return request->connection->agent;
    const char *name = request->message->submission.client_node;
    for (size_t i = 0; name && i < outer->plan->node_count; i++)
        if (strcmp(step_node_name(&outer->nodes[i]), name) == 0)
            return outer->nodes[i].agent;
    return NO_AGENT;
}

static void inherit_setting(const struct step *outer, const char *name, struct launch *launch)
{
    const char *value = outer ? plugin_option(&outer->launch, name) : NULL;
    if (value && !plugin_option(launch, name))
        plugin_settings_add(&launch->settings, name, value)->is_inherited = true;
}

static void take_run(const struct client_request *request)
{
    struct hub *hub = request->hub;
    struct submission *submission = &request->message->submission;
    if (make_way(request))
        return;
    struct error error;
    struct request **requests = take_requests(submission, &error);
    if (!requests) {
        refuse(request, &error);
        return;
    }

    struct step *outer = steps_find_number(hub->steps, submission->outer_step);
    if (outer && outer->state != STEP_IS_RUNNING)
        outer = NULL; /* it has no tasks, so the number is a leftover from somewhere else */
    /* What an inner step writes is progress of the outer one's, and it belongs to the same try. */
    inherit_setting(outer, "hang-timeout", &submission->launch);
    if (submission->policy.retries == 0 && !plugin_option(&submission->launch, "node-check")) {
        inherit_setting(outer, "try", &submission->launch);
        inherit_setting(outer, "lease", &submission->launch);
    }
    struct step *step = step_create(hub, outer, &submission->launch, requests);
    step->ticket.explain = submission->policy.explain;
    step->ticket.yields = step->ticket.claim.is_line = submission->policy.in_list;
    step->ticket.claim.gpu_sharers = submission->policy.gpu_sharers;
    if (outer)
        step->caller_agent = find_caller(request, outer);

    struct command *command = command_create(hub, request->connection, request->id);
    command->submission = *submission;
    *submission = (struct submission){0};
    command->own_step = step;
    command_add_step(command, step);
}

static bool has_lines_of_killed_list(const struct hub *hub)
{
    const struct command *command;
    TAILQ_FOREACH (command, &hub->commands, link)
        if (command->submission.policy.in_list && !command->connection)
            return true;
    return false;
}

/* A list begins with this request, and may be the killed one's resumption. */
static void take_describe(const struct client_request *request)
{
    if (make_way(request))
        return;
    struct command *command = command_create(request->hub, request->connection, request->id);
    if (has_lines_of_killed_list(request->hub))
        command_outwait_survivors(command, seconds_of_ms(RELAY_ALLOWANCE_MS));
}

static void take_list(const struct client_request *request)
{
    json_t *json = json_pack("{s:o, s:o}", "steps", list_steps(request->hub), "recent",
                             records_list_recent(request->hub->records));
    char *text = must(json_dumps(json, JSON_COMPACT));
    reply(request, &(struct message){TELL_JSON, .text = {text}});
    reply(request, &(struct message){.type = TELL_FINISHED});
    free(text);
    json_decref(json);
}

static void cancel(struct command *command, int signal_number)
{
    if (signal_number != 0) {
        command_signal(command, &(struct signal_order){signal_number, false, SIGNAL_ORDERED});
        return;
    }
    if (command->hub->state == HUB_READY) {
        char *label = command_label(command);
        command_note(command, NOTE_ERROR, "step %s was cancelled by pxrun --cancel", label);
        free(label);
    }
    command_signal(command, &(struct signal_order){SIGTERM, true, SIGNAL_ORDERED});
}

/* A list's client ends or signals its lines itself. Returns how many lists have the name. */
static size_t cancel_lists(const struct hub *hub, const struct cancellation *cancellation)
{
    const struct client_signal signal = {.number =
                                             cancellation->signal ? cancellation->signal : SIGTERM,
                                         .ends_step = !cancellation->signal};
    size_t count = 0;
    for (struct connection *connection = connections_first(hub->connections); connection;
         connection = LIST_NEXT(connection, link)) {
        if (!list_has_name(connection, cancellation->step.name))
            continue;
        connection_tell(connection, 0, &(struct message){TELL_CANCELLED, .client_signal = signal});
        count++;
    }
    return count;
}

/* A name stands for all steps that have it, as it does for scancel. */
static void take_cancel(const struct client_request *request)
{
    const struct cancellation *cancellation = &request->message->cancellation;
    size_t found = cancel_lists(request->hub, cancellation), reached = found;
    struct command *command;
    TAILQ_FOREACH (command, &request->hub->commands, link) {
        if (!command_is_selected(command, &cancellation->step) ||
            (command->connection && list_has_name(command->connection, cancellation->step.name)))
            continue;
        found++;
        reached += command->exit && exit_policy_state(command->exit) != EXIT_WAITING;
        cancel(command, cancellation->signal);
    }

    struct error error;
    if (found == 0)
        fail_no_such_step(&error, &cancellation->step);
    else if (cancellation->signal != 0 && reached == 0)
        fail(&error, "the step has not started, so it has no tasks to get the signal");
    else {
        reply(request, &(struct message){.type = TELL_FINISHED});
        return;
    }
    refuse(request, &error);
}

/* The answer is the end of the connection, once the agents are gone. */
static void take_stop(const struct client_request *request)
{
    const struct command *command;
    TAILQ_FOREACH (command, &request->hub->commands, link) {
        if (!command->own_step || request->hub->state != HUB_READY)
            continue;
        char *label = command_label(command);
        char *text = xasprintf("this ends step %s", label);
        reply(request, &(struct message){TELL_NOTE, .note = {NOTE_ERROR, text}});
        free(text);
        free(label);
    }
    request->connection->state = CONNECTION_DISMISSED;
    request->hub->was_stopped = true;
    hub_leave(request->hub, &(struct error){.status = STATUS_FAILED,
                                            .text = "the agents were ended by pxrun --stop"});
}

static void take_inspect(const struct client_request *request)
{
    inquiries_take_request(request->hub->inquiries, request->connection, request->id,
                           &request->message->inspection);
}

static void take_progress(const struct client_request *request)
{
    if (!request->connection->list.name)
        hub_review(request->hub); /* for the bulletin */
    schema_free(&list_progress_schema, &request->connection->list);
    schema_copy(&list_progress_schema, &request->connection->list, &request->message->list);
}

static void take_received(const struct client_request *request)
{
    stdio_take_receipt(request->connection, request->message->count.bytes);
}

static void take_amend(const struct client_request *request)
{
    records_amend(request->hub->records, &request->message->amendment);
    reply(request, &(struct message){.type = TELL_FINISHED});
}

static void take_ping(const struct client_request *request)
{
    reply(request, &(struct message){.type = TELL_PONG});
}

static void take_proceed(struct command *command, const struct message *message)
{
    (void)message;
    if (command->own_step->state == STEP_IS_PLACED &&
        exit_policy_state(command->exit) == EXIT_WAITING)
        lifecycle_launch(command->own_step);
}

static void take_signal(struct command *command, const struct message *message)
{
    const struct client_signal *got = &message->client_signal;
    if (got->for_lost_reader && command->exit && exit_policy_state(command->exit) == EXIT_ENDING)
        return;
    /* No client can relay SIGKILL or SIGSTOP: it sends those because it has decided to. */
    enum signal_origin origin = got->from_slurm ? SIGNAL_RELAYED_FROM_SLURM : SIGNAL_RELAYED;
    if (got->number == SIGKILL || got->number == SIGSTOP)
        origin = SIGNAL_ORDERED;
    command_signal(command, &(struct signal_order){got->number, got->ends_step, origin});
}

static void take_withdraw(struct command *command, const struct message *message)
{
    (void)message;
    if (command->own_step->state < STEP_IS_RUNNING)
        command_signal(command, &(struct signal_order){SIGKILL, true, SIGNAL_ORDERED});
}

static void take_ask_states(struct command *command, const struct message *message)
{
    (void)message;
    list_task_states(command);
}

static void take_input(struct command *command, const struct message *message)
{
    if (message->input.data.length > 0)
        tries_take_input(command);
    if (command->own_step->state == STEP_IS_RUNNING)
        stdio_send_input(command->own_step, &message->input);
}

static void take_written(struct command *command, const struct message *message)
{
    stdio_confirm_output(command, message->count.bytes);
}

static void take_resize(struct command *command, const struct message *message)
{
    if (command->own_step->state == STEP_IS_RUNNING)
        step_node_send(step_node_of_rank(command->own_step, 0),
                       &(struct message){STEP_RESIZE, .size = message->size});
}

static void (*const requests[MESSAGE_TYPE_LIMIT])(const struct client_request *request) = {
    [CLIENT_RUN] = take_run,           [CLIENT_DESCRIBE] = take_describe,
    [CLIENT_LIST] = take_list,         [CLIENT_CANCEL] = take_cancel,
    [CLIENT_PING] = take_ping,         [CLIENT_INSPECT] = take_inspect,
    [CLIENT_PROGRESS] = take_progress, [CLIENT_RECEIVED] = take_received,
    [CLIENT_AMEND] = take_amend,
};

static void (*const orders[MESSAGE_TYPE_LIMIT])(struct command *, const struct message *) = {
    [CLIENT_PROCEED] = take_proceed,       [CLIENT_SIGNAL] = take_signal,
    [CLIENT_ASK_STATES] = take_ask_states, [CLIENT_INPUT] = take_input,
    [CLIENT_WRITTEN] = take_written,       [CLIENT_RESIZE] = take_resize,
    [CLIENT_WITHDRAW] = take_withdraw,
};

/* The command may have finished meanwhile. */
static void take_order(const struct client_request *request)
{
    struct command *command = command_find(request->connection, request->id);
    if (command && command->own_step)
        orders[request->message->type](command, request->message);
}

static void take_message(const struct client_request *request)
{
    const enum connection_state state = request->connection->state;
    const enum message_type type = request->message->type;
    if (state == CONNECTION_NEW && type == CLIENT_HELLO)
        take_hello(request);
    else if (state == CONNECTION_GREETED && type == CLIENT_JOB)
        take_job(request);
    else if (state == CONNECTION_OPEN && requests[type])
        requests[type](request);
    else if (state == CONNECTION_OPEN && orders[type])
        take_order(request);
}

static void on_frame(void *hub, struct connection *connection, const struct frame *frame)
{
    struct message message;
    const struct client_request request = {hub, connection, frame->id, &message};
    struct error error;
    if (frame->type == CLIENT_STOP && connection->state != CONNECTION_NEW) {
        take_stop(&request);
    } else if (connection->state != CONNECTION_ALIEN && frame_decode(frame, &message)) {
        take_message(&request);
        message_free(&message);
    } else {
        if (connection->state == CONNECTION_ALIEN)
            fail(&error, "%s", connection->refusal);
        else
            fail(&error, "the hub got a malformed %s", message_name(frame->type));
        refuse(&request, &error);
        connection->state = CONNECTION_DISMISSED;
    }
}

static void on_closed(void *owner, struct connection *connection)
{
    struct hub *hub = owner;
    inquiries_drop_connection(hub->inquiries, connection);
    nodes_drop_connection(hub, connection);
    for (struct command *command; (command = LIST_FIRST(&connection->commands));) {
        command_detach(command);
        command_set_due(command);
        if (!command->own_step)
            continue;
        stdio_confirm_output(command, command->unwritten);
        command_signal(command, &(struct signal_order){SIGKILL, true, SIGNAL_RELAYED});
    }
    hub_review(hub);
}

const struct connection_callbacks request_callbacks = {on_frame, on_closed};
