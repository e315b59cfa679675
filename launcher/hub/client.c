#include "launcher/hub/client.h"

#include "common/memory.h"
#include "common/number.h"
#include "launcher/hub/flow.h"
#include "launcher/hub/listing.h"
#include "launcher/hub/outcome.h"
#include "launcher/hub/queue.h"
#include "launcher/hub/startup.h"
#include "launcher/hub/step.h"
#include "placement/model/allocation_json.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

static const double FAREWELL_SECONDS = 0.2;

void client_forward(struct client *client, enum message type, struct bytes payload)
{
    if (client->channel)
        channel_send(client->channel, &(struct frame){.type = type, .payload = payload});
    else if (!client->gone)
        hub_multicast(client->hub, type, client->tunnel, &client->agent, 1, payload);
}

void client_send(struct client *client, enum message type, struct buffer *payload)
{
    client_forward(client, type, payload ? bytes_of(payload) : (struct bytes){0});
    if (payload)
        buffer_free(payload);
}

void client_note(struct client *client, enum note_kind kind, const char *format, ...)
{
    struct buffer text = {0}, payload = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    pack_u32(&payload, kind);
    pack_text(&payload, buffer_text(&text));
    buffer_free(&text);
    client_send(client, TELL_NOTE, &payload);
}

static void conclude(struct client *client, int status, bool gave_up_waiting)
{
    struct buffer payload = {0};
    pack_u32(&payload, (uint32_t)status);
    pack_u32(&payload, gave_up_waiting);
    client_send(client, TELL_FINISHED, &payload);
    client->state = CLIENT_IS_SERVED;
}

static void refuse(struct client *client, const struct error *error)
{
    client_note(client, NOTE_ERROR, "%s", error->text);
    conclude(client, (int)error->status, false);
}

static void answer_with_json(struct client *client, json_t *json)
{
    char *text = must(json_dumps(json, JSON_COMPACT));
    struct buffer payload = {0};
    pack_text(&payload, text);
    client_send(client, TELL_JSON, &payload);
    conclude(client, 0, false);
    free(text);
    json_decref(json);
}

static void destroy(struct client *client)
{
    hub_review(client->hub);
    outcome_destroy(client->outcome);
    LIST_REMOVE(client, entry);
    free(client);
}

void client_finish(struct client *client)
{
    if (client->gone) {
        destroy(client);
        return;
    }
    if (client->hub->tree) {
        const struct traffic traffic = tree_traffic(client->hub->tree);
        client_note(client, NOTE_STAGE,
                    "the step has ended; the hub's links have carried %" PRIu64
                    " messages and %" PRIu64 " bytes so far",
                    traffic.frames, traffic.bytes);
    }
    const int status = outcome_conclude(client->outcome);
    /* When the agents' srun dies, Slurm kills from the tasks upwards, so they fail first. */
    if (status != 0 && client->hub->state == HUB_READY) {
        const char *trouble = startup_trouble(client->hub->startup);
        if (trouble)
            client_note(client, NOTE_ERROR, "the likely cause is that %s", trouble);
    }
    conclude(client, status, outcome_gave_up_waiting(client->outcome));
}

static void on_gone(void *owner, int cause)
{
    (void)cause;
    struct client *client = owner;
    channel_destroy(client->channel);
    client->channel = NULL;
    client->gone = true;
    if (LIST_EMPTY(&client->steps)) {
        destroy(client);
        return;
    }
    flow_confirm_output(client, client->unwritten);
    outcome_end(client->outcome, SIGKILL);
}

static void greet(struct client *client, struct reader *hello)
{
    struct error error;
    const uint32_t version = unpack_u32(hello);
    const char *release = unpack_text(hello);
    client_send(client, TELL_WELCOME, NULL);
    if (version != PROTOCOL_VERSION) {
        fail(&error,
             "this is pxrun %s with protocol %u, but the job's hub is pxrun " PACKAGE_VERSION
             " with protocol %d; use that one, or end its hub with its own pxrun --stop",
             release, version, PROTOCOL_VERSION);
        refuse(client, &error);
        return;
    }
    struct job job = {0};
    job_unpack(hello, &job);
    client->state = CLIENT_IS_WELCOME;
    hub_take_job(client->hub, client, &job);
    job_free(&job);
}

static void run(struct client *client, struct reader *reader)
{
    struct submission submission = {0};
    struct error error;
    if (!submission_unpack(reader, &submission, &error)) {
        submission_free(&submission);
        refuse(client, &error);
        return;
    }
    client->state = CLIENT_HAS_STEPS;
    client->policy = submission.policy;
    client->outcome = outcome_create(client);
    client->own_step =
        step_create(client, steps_find_number(client->hub, submission.outer_step), &submission);
    hub_review(client->hub);
}

static void cancel(struct client *client, uint64_t number)
{
    struct step *step = steps_find_number(client->hub, number);
    struct error error;
    if (!step) {
        fail(&error, "there is no step %" PRIu64 "; pxrun --steps lists them", number);
        refuse(client, &error);
        return;
    }
    client_note(step->client, NOTE_ERROR, "step %" PRIu64 " was cancelled by pxrun --cancel",
                number);
    outcome_end(step->client->outcome, SIGTERM);
    conclude(client, 0, false);
}

static void make_way_for(struct client *client)
{
    struct error error;
    fail(&error, "other steps of the job run %s --bootstrap=local; do the same, or wait for them",
         client->hub->job.options.bootstrap == BOOTSTRAP_LOCAL ? "with" : "without");
    if (clients_need_agents(client->hub))
        refuse(client, &error);
    else
        hub_leave(client->hub, NULL);
}

static void take_request(struct client *client, enum message type, struct reader *reader)
{
    struct hub *hub = client->hub;
    if (client->wants_other_nodes && (type == CLIENT_RUN || type == CLIENT_DESCRIBE)) {
        make_way_for(client);
    } else if (type == CLIENT_RUN) {
        run(client, reader);
    } else if (type == CLIENT_DESCRIBE && hub->state == HUB_READY) {
        answer_with_json(client, allocation_to_json(hub->allocation));
    } else if (type == CLIENT_DESCRIBE) {
        client->state = CLIENT_WANTS_ALLOCATION;
        hub_review(hub);
    } else if (type == CLIENT_LIST) {
        answer_with_json(client, list_steps(hub));
    } else if (type == CLIENT_CANCEL) {
        cancel(client, unpack_u64(reader));
    } else if (type == CLIENT_STOP) {
        /* Its answer is the end of the connection, once the agents are gone. */
        client->state = CLIENT_IS_SERVED;
        hub_leave(hub, &(struct error){STATUS_FAILED, "the agents were ended by pxrun --stop"});
    }
}

static void take_signal(struct client *client, struct reader *reader)
{
    const int number = (int)unpack_below(reader, NSIG);
    if (unpack_u32(reader)) {
        outcome_end(client->outcome, number);
        return;
    }
    struct step *step;
    LIST_FOREACH (step, &client->steps, of_client)
        step_signal(step, number, false);
}

static void take_order(struct client *client, const struct frame *frame, struct reader *reader)
{
    struct step *step = client->own_step;
    if (frame->type == CLIENT_SIGNAL)
        take_signal(client, reader);
    else if (frame->type == CLIENT_WRITTEN)
        flow_confirm_output(client, unpack_u32(reader));
    else if (frame->type == CLIENT_ASK_STATES)
        list_task_states(client);
    else if (frame->type == CLIENT_PROCEED && step && step->state == STEP_IS_PLACED)
        step_launch(step);
    else if (frame->type == CLIENT_INPUT && step && step->state == STEP_IS_RUNNING)
        flow_send_input(step, frame->payload);
    else if (frame->type == CLIENT_RESIZE && step && step->state == STEP_IS_RUNNING)
        member_send(&step->members[0], STEP_RESIZE, frame->payload);
}

static void on_frame(void *owner, const struct frame *frame)
{
    struct client *client = owner;
    struct reader reader = {.rest = frame->payload};
    if (client->hub->state == HUB_LEAVING)
        return;
    if (frame->type == CLIENT_GONE)
        on_gone(client, 0);
    else if (client->state == CLIENT_IS_NEW && frame->type == CLIENT_HELLO)
        greet(client, &reader);
    else if (client->state == CLIENT_IS_WELCOME)
        take_request(client, frame->type, &reader);
    else if (client->state == CLIENT_HAS_STEPS)
        take_order(client, frame, &reader);
}

static struct client *create(struct hub *hub)
{
    struct client *client = xcalloc(1, sizeof *client);
    client->hub = hub;
    LIST_INSERT_HEAD(&hub->clients, client, entry);
    return client;
}

void client_accept(struct hub *hub, int fd)
{
    static const struct channel_handlers handlers = {on_frame, on_gone};
    struct client *client = create(hub);
    client->channel = channel_create(hub->loop, fd, &handlers, client);
}

static bool comes_through(const struct client *client, uint32_t first_agent, uint32_t last_agent)
{
    return client->tunnel && !client->gone && first_agent <= client->agent &&
           client->agent <= last_agent;
}

void clients_receive_tunnelled(struct hub *hub, const struct frame *frame)
{
    struct client *client;
    LIST_FOREACH (client, &hub->clients, entry)
        if (client->tunnel == frame->step && comes_through(client, frame->first, frame->first))
            break;
    if (!client && frame->type == CLIENT_HELLO) {
        client = create(hub);
        client->agent = frame->first;
        client->tunnel = frame->step;
    }
    if (client)
        on_frame(client, frame);
}

void clients_lose_agents(struct hub *hub, uint32_t first, uint32_t last)
{
    for (struct client *next, *client = LIST_FIRST(&hub->clients); client; client = next) {
        next = LIST_NEXT(client, entry);
        if (comes_through(client, first, last))
            on_gone(client, 0);
    }
}

static bool needs_agents(const struct client *client)
{
    return client->state == CLIENT_WANTS_ALLOCATION || client->state == CLIENT_HAS_STEPS;
}

bool clients_need_agents(const struct hub *hub)
{
    const struct client *client;
    LIST_FOREACH (client, &hub->clients, entry)
        if (needs_agents(client))
            return true;
    return false;
}

void clients_note_stage(struct hub *hub, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    struct client *client;
    LIST_FOREACH (client, &hub->clients, entry)
        if (needs_agents(client))
            client_note(client, NOTE_STAGE, "%s", buffer_text(&text));
    buffer_free(&text);
}

void clients_announce_ready(struct hub *hub)
{
    const size_t count = hub->allocation->node_count;
    clients_note_stage(hub, "%zu node%s reported", count, plural(count));
    struct client *client;
    LIST_FOREACH (client, &hub->clients, entry)
        if (client->state == CLIENT_WANTS_ALLOCATION)
            answer_with_json(client, allocation_to_json(hub->allocation));
}

void clients_flush(struct hub *hub)
{
    struct client *client;
    LIST_FOREACH (client, &hub->clients, entry)
        if (client->channel)
            channel_flush(client->channel, FAREWELL_SECONDS);
}

void clients_dismiss(struct hub *hub, const struct error *error)
{
    struct client *client;
    LIST_FOREACH (client, &hub->clients, entry) {
        if (error && needs_agents(client))
            refuse(client, error);
        else if (client->state != CLIENT_IS_SERVED)
            client_send(client, TELL_RETRY, NULL);
    }
    clients_flush(hub);
    if (hub->tree)
        tree_flush(hub->tree, FAREWELL_SECONDS);
}
