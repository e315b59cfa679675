/* A connection is calling until it has a socket, and greeting until the hub's TELL_WELCOME. A hub
 * that is leaving closes the socket before that, or says TELL_RETRY, and the calling starts over.
 *
 * A hub that is stopped or stuck keeps its socket open, so a watchdog asks it now and then. Its
 * silence always earns a note. It ends the connection only where there is a limit, because the hub
 * kills the tasks of a client that has left. */
#include "launcher/client/hub_connection.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/own_programs.h"
#include "launcher/client/hub_process.h"
#include "launcher/client/watchdog.h"
#include "launcher/slurm/hub_socket.h"
#include "wire/transport/rendezvous.h"

#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    TRIES_BEFORE_SUFFIX = 20, /* a name that stays taken this long is another user's */
    MAX_TRIES = 200,
    MAX_HUBS_STARTED = 3,
};

/* Seconds of silence. */
enum {
    NOTE_IF_STOPPED = 2,
    NOTE_IF_SLOW = 10,
    SHORTEST_QUERY_LIMIT = 3,
    LONGEST_QUERY_LIMIT = 10,
    LIMIT_FOR_LEAVING = 120, /* a hub that is ending its agents answers nothing */
};

enum connection_state { CALLING, GREETING, WELCOMED, ENDED };

struct silence_limit {
    unsigned seconds;
    const char *why;
};

struct hub_connection {
    struct ev_loop *loop;
    const struct job *job;
    struct printer *printer;
    enum message_type request;
    struct buffer payload;
    const struct hub_connection_handlers *handlers;
    const struct command_handlers *command_handlers;
    void *owner;

    enum connection_state state;
    unsigned tries, hubs_started; /* since the last welcome */
    ev_timer retry;

    /* These exist while it is greeting or welcomed. */
    struct channel *channel;
    int fd;
    struct watchdog *watchdog;

    struct silence_limit owners_limit;
    bool has_noted_silence;
    bool has_started; /* the request's step, so that no other hub may get it */
};

static bool may_start_hub(const struct hub_connection *connection)
{
    return connection->request == CLIENT_RUN || connection->request == CLIENT_DESCRIBE;
}

static struct silence_limit limit_in_force(const struct hub_connection *connection)
{
    const struct hub_options *options = &connection->job->options;
    if (connection->request == CLIENT_STOP && connection->state == WELCOMED)
        return (struct silence_limit){LIMIT_FOR_LEAVING, NULL};
    if (!may_start_hub(connection)) {
        const unsigned seconds = MIN(options->node_timeout, LONGEST_QUERY_LIMIT);
        return (struct silence_limit){MAX(seconds, SHORTEST_QUERY_LIMIT), NULL};
    }

    const struct silence_limit owners = connection->owners_limit;
    const unsigned start_timeout = given_or(options->start_timeout, DEFAULT_START_TIMEOUT);
    if (connection->state == GREETING && (owners.seconds == 0 || start_timeout < owners.seconds))
        return (struct silence_limit){start_timeout, "--start-timeout"};
    return owners;
}

static void set_state(struct hub_connection *connection, enum connection_state state)
{
    static const char *const names[] = {"calling", "greeting", "welcomed", "ended"};
    log_debug("the connection to the hub is %s", names[state]);
    connection->state = state;
    if (state == GREETING || state == WELCOMED) {
        watchdog_set_limit(connection->watchdog, limit_in_force(connection).seconds);
        return;
    }
    channel_destroy(connection->channel);
    connection->channel = NULL;
    watchdog_destroy(connection->watchdog);
    connection->watchdog = NULL;
    connection->has_noted_silence = false;
}

/* The owner may close the connection. */
static void end(struct hub_connection *connection, const struct error *error)
{
    set_state(connection, ENDED);
    connection->handlers->ended(connection->owner, error);
}

void hub_connection_send_for(struct hub_connection *connection, uint32_t id,
                             const struct message *message)
{
    if (connection->channel)
        channel_send_message(connection->channel, &(struct frame){.id = id}, message);
}

void hub_connection_send(struct hub_connection *connection, const struct message *message)
{
    hub_connection_send_for(connection, 0, message);
}

void hub_connection_flush(struct hub_connection *connection)
{
    if (connection->channel)
        channel_flush(connection->channel, 1);
}

void hub_connection_limit_silence(struct hub_connection *connection, unsigned seconds,
                                  const char *why)
{
    connection->owners_limit = (struct silence_limit){seconds, why};
    if (connection->watchdog)
        watchdog_set_limit(connection->watchdog, limit_in_force(connection).seconds);
}

static void ask_hub(void *owner)
{
    struct hub_connection *connection = owner;
    if (connection->request != CLIENT_STOP) /* which may be talking to another version */
        hub_connection_send(connection, &(struct message){.type = CLIENT_PING});
}

static void describe_silence(struct hub_process hub, unsigned seconds, struct error *text)
{
    if (hub.is_stopped)
        fail(text,
             "the job's hub (" HUB_PROGRAM_NAME ") is stopped, and has not answered for %u s; "
             "kill -CONT %d continues it, unless Slurm has suspended the job",
             seconds, hub.pid);
    else if (hub.pid)
        fail(text,
             "the job's hub (" HUB_PROGRAM_NAME ", process %d) has not answered for %u s; "
             "pxrun --stop ends it, with all its steps",
             hub.pid, seconds);
    else
        fail(text,
             "the job's hub (" HUB_PROGRAM_NAME "), or the agent that leads to it, has not "
             "answered for %u s",
             seconds);
}

/* Returns true if that has dealt with the silence. A killed hub's agents end by themselves. */
static bool force_stop(struct hub_connection *connection, struct hub_process hub,
                       bool is_past_limit)
{
    if (hub.pid && is_past_limit) {
        printer_note(connection->printer, NOTE_ERROR,
                     "the job's hub does not answer, so pxrun kills it (process %d)", hub.pid);
        return kill(hub.pid, SIGKILL) == 0;
    }
    return hub.is_stopped && kill(hub.pid, SIGCONT) == 0;
}

static void give_up(struct hub_connection *connection, struct error *error)
{
    const char *why = limit_in_force(connection).why;
    if (why)
        fail(error, "gave up waiting (%s): %s", why, error->text);
    else if (connection->request == CLIENT_CANCEL || connection->request == CLIENT_STOP)
        fail(error, "gave up waiting, but the request stands: %s", error->text);
    else
        fail(error, "gave up waiting: %s", error->text);
    /* A hub that wakes reads this along with the request, and so starts nothing. */
    if (connection->request == CLIENT_RUN) {
        const struct client_signal kill_step = {.number = SIGKILL, .ends_step = true};
        hub_connection_send(connection,
                            &(struct message){CLIENT_SIGNAL, .client_signal = kill_step});
        channel_flush(connection->channel, 0);
    }
    end(connection, error);
}

static void on_unanswered(void *owner, unsigned seconds, bool is_past_limit)
{
    struct hub_connection *connection = owner;
    const struct hub_process hub = hub_process_behind(connection->fd);
    if (connection->request == CLIENT_STOP && force_stop(connection, hub, is_past_limit))
        return;

    struct error error;
    describe_silence(hub, seconds, &error);
    const unsigned worth_a_note = hub.is_stopped ? NOTE_IF_STOPPED : NOTE_IF_SLOW;
    if (is_past_limit) {
        give_up(connection, &error);
    } else if (seconds >= worth_a_note && !connection->has_noted_silence) {
        connection->has_noted_silence = true;
        if (connection->request == CLIENT_STOP && connection->state == WELCOMED)
            fail(&error, "the job's hub is still ending the agents");
        printer_note(connection->printer, NOTE_WAITING, "waiting: %s", error.text);
    }
}

/* At a random time, so that two clients that got in each other's way do not again. */
static void retry_soon(struct hub_connection *connection)
{
    enum { LONGEST_PAUSE_US = 10000 };
    set_state(connection, CALLING);
    ev_timer_set(&connection->retry, randombytes_uniform(LONGEST_PAUSE_US) / 1e6, 0);
    ev_timer_start(connection->loop, &connection->retry);
    if (connection->command_handlers)
        connection->command_handlers->dropped(connection->owner);
}

static void take_message(struct hub_connection *connection, uint32_t id,
                         const struct message *message)
{
    connection->has_started |= id == 0 && message->type == TELL_STARTED;
    if (message->type == TELL_WELCOME) {
        connection->tries = connection->hubs_started = 0;
        set_state(connection, WELCOMED);
    } else if (message->type == TELL_RETRY && connection->has_started) {
        end(connection,
            &(struct error){STATUS_FAILED, "the job's hub has left between two tries", false});
    } else if (message->type == TELL_RETRY) {
        retry_soon(connection);
    } else if (id != 0 && connection->command_handlers) {
        connection->command_handlers->received(connection->owner, id, message);
    } else if (message->type == TELL_NOTE) {
        printer_note(connection->printer, message->note.kind, "%s", message->note.text);
    } else if (message->type != TELL_PONG) {
        connection->handlers->received(connection->owner, message);
    }
}

static void on_frame(void *owner, const struct frame *frame)
{
    struct hub_connection *connection = owner;
    watchdog_hear(connection->watchdog);
    if (connection->has_noted_silence)
        printer_note(connection->printer, NOTE_WAITING, "the job's hub answers again");
    connection->has_noted_silence = false;

    struct message message;
    if (frame_decode(frame, &message)) {
        take_message(connection, frame->id, &message);
        message_free(&message);
        return;
    }
    struct error error;
    fail(&error, "the job's hub sent a malformed %s; try pxrun --stop", message_name(frame->type));
    end(connection, &error);
}

static void on_closed(void *owner, int cause)
{
    (void)cause;
    struct hub_connection *connection = owner;
    if (connection->state != WELCOMED) {
        retry_soon(connection);
        return;
    }
    struct error error;
    fail(&error, "lost the job's hub (" HUB_PROGRAM_NAME "), or the agent that led to it%s",
         may_start_hub(connection) ? "; the tasks are being killed" : "");
    end(connection, connection->request == CLIENT_STOP ? NULL : &error);
}

/* Whoever binds the name starts the hub. */
static bool start_hub(struct hub_connection *connection, struct error *error)
{
    const int listener = rendezvous_listen_alone(connection->job->socket_name,
                                                 connection->tries > TRIES_BEFORE_SUFFIX);
    if (listener < 0)
        return errno == EADDRINUSE || fail_errno(error, "cannot make the hub's socket");
    printer_note(connection->printer, NOTE_STAGE, "starting the hub");
    bool started = false;
    if (++connection->hubs_started <= MAX_HUBS_STARTED)
        started = hub_process_start(listener, error);
    else
        fail(error, "cannot start " HUB_PROGRAM_NAME " (see ulimit -a): it exits at once");
    close(listener);
    return started;
}

static void send_job(struct hub_connection *connection)
{
    struct job job = *connection->job;
    char *program = own_program_find(FULL_PROGRAM_NAME, &(struct error){0});
    job.installation = xasprintf(PACKAGE_STRING " in %s", program ? dirname(program) : "?");
    hub_connection_send(connection, &(struct message){CLIENT_JOB, .job = job});
    free(job.installation);
    free(program);
}

static void send_request(struct hub_connection *connection, int fd)
{
    static const struct channel_handlers handlers = {on_frame, on_closed};
    static const struct watchdog_handlers watchdog_handlers = {ask_hub, on_unanswered};
    connection->fd = fd;
    connection->channel = channel_create(connection->loop, fd, "hub", &handlers, connection);
    connection->watchdog = watchdog_create(connection->loop, &watchdog_handlers, connection);
    set_state(connection, GREETING);

    hub_connection_send(
        connection, &(struct message){CLIENT_HELLO, .hello = {PROTOCOL_VERSION, PACKAGE_VERSION}});
    if (connection->request != CLIENT_STOP) /* which must suit a hub of any version */
        send_job(connection);
    channel_send(connection->channel, &(struct frame){.type = connection->request,
                                                      .payload = bytes_of(&connection->payload)});
}

static void on_try(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct hub_connection *connection = timer->data;
    const bool may_start = may_start_hub(connection);
    struct error error;
    if (++connection->tries > MAX_TRIES) {
        fail(&error, "the job's hub does not answer; try pxrun --stop");
        end(connection, &error);
        return;
    }

    int fd = hub_socket_call(connection->job, !may_start);
    if (fd < 0 && !may_start) {
        end(connection, NULL);
        return;
    }
    if (fd < 0 && !start_hub(connection, &error)) {
        end(connection, &error);
        return;
    }
    if (fd < 0)
        fd = hub_socket_call(connection->job, false);
    if (fd >= 0)
        send_request(connection, fd);
    else
        retry_soon(connection);
}

struct hub_connection *hub_connection_open(struct ev_loop *loop, const struct job *job,
                                           struct printer *printer, const struct message *request,
                                           const struct hub_connection_handlers *handlers,
                                           void *owner)
{
    struct hub_connection *connection = xcalloc(1, sizeof *connection);
    *connection = (struct hub_connection){.loop = loop,
                                          .job = job,
                                          .printer = printer,
                                          .request = request->type,
                                          .handlers = handlers,
                                          .owner = owner};
    message_encode(request, &connection->payload);
    ev_init(&connection->retry, on_try);
    connection->retry.data = connection;
    ev_feed_event(loop, &connection->retry, EV_TIMER);
    return connection;
}

void hub_connection_carry_commands(struct hub_connection *connection,
                                   const struct command_handlers *handlers)
{
    connection->command_handlers = handlers;
}

void hub_connection_close(struct hub_connection *connection)
{
    if (!connection)
        return;
    if (connection->channel)
        channel_flush(connection->channel, 0);
    ev_timer_stop(connection->loop, &connection->retry);
    set_state(connection, ENDED);
    buffer_free(&connection->payload);
    free(connection);
}
