#include "launcher/client/connection.h"

#include "common/memory.h"
#include "common/process.h"
#include "launcher/slurm/hub_socket.h"
#include "pmix_server/transport/rendezvous.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TRIES_BEFORE_SUFFIX = 20, /* a name that stays taken this long is another user's */
    MAX_TRIES = 200,
    MAX_HUBS_STARTED = 3,
};

struct connection {
    struct ev_loop *loop;
    const struct job *job;
    struct printer *printer;
    enum message_type request;
    struct buffer payload;
    const struct connection_handlers *handlers;
    void *owner;

    struct channel *channel;
    bool welcomed;
    unsigned tries, hubs_started; /* since the last welcome */
    ev_timer retry;
};

void connection_send(struct connection *connection, const struct message *message)
{
    if (connection->channel)
        channel_send_message(connection->channel, &(struct frame){0}, message);
}

/* At a random time, so that two clients that got in each other's way do not again. */
static void retry_soon(struct connection *connection)
{
    enum { LONGEST_PAUSE_US = 10000 };
    channel_destroy(connection->channel);
    connection->channel = NULL;
    connection->welcomed = false;
    ev_timer_set(&connection->retry, randombytes_uniform(LONGEST_PAUSE_US) / 1e6, 0);
    ev_timer_start(connection->loop, &connection->retry);
}

static void on_frame(void *owner, const struct frame *frame)
{
    struct connection *connection = owner;
    struct message message;
    if (!frame_decode(frame, &message)) {
        struct error error;
        fail(&error, "the job's hub sent a malformed %s; try pxrun --stop",
             message_name(frame->type));
        connection->handlers->ended(connection->owner, &error);
        return;
    }
    if (message.type == TELL_WELCOME) {
        connection->welcomed = true;
        connection->tries = connection->hubs_started = 0;
    } else if (message.type == TELL_RETRY) {
        retry_soon(connection);
    } else if (message.type == TELL_NOTE) {
        /* A hub of the first version remarks on the options that a stopping client leaves out. */
        if (connection->request != CLIENT_STOP || message.note.kind == NOTE_ERROR)
            printer_note(connection->printer, message.note.kind, "%s", message.note.text);
    } else {
        connection->handlers->received(connection->owner, &message);
    }
    message_free(&message);
}

static void on_closed(void *owner, int cause)
{
    (void)cause;
    struct connection *connection = owner;
    if (!connection->welcomed) {
        retry_soon(connection);
        return;
    }
    channel_destroy(connection->channel);
    connection->channel = NULL;
    connection->handlers->ended(
        connection->owner,
        &(struct error){STATUS_FAILED,
                        "lost the job's hub (" HUB_PROGRAM_NAME
                        "), or the agent that led to it; the tasks are being killed"});
}

/* Whoever binds the name starts the hub, which gets the socket as its standard input. */
static bool start_hub(struct connection *connection, struct error *error)
{
    const int listener = rendezvous_listen_alone(connection->job->socket_name,
                                                 connection->tries > TRIES_BEFORE_SUFFIX);
    if (listener < 0)
        return errno == EADDRINUSE || fail_errno(error, "cannot make the hub's socket");
    printer_note(connection->printer, NOTE_STAGE, "starting the hub");
    const struct subprocess command = {.path = "/proc/self/exe",
                                       .argv = (char *const[]){HUB_PROGRAM_NAME, NULL},
                                       .environment = environ,
                                       .fds = {listener, -1, -1},
                                       .own_session = true};
    pid_t pid = -1;
    if (++connection->hubs_started <= MAX_HUBS_STARTED)
        pid = subprocess_start(&command, error);
    else
        fail(error, "cannot start " HUB_PROGRAM_NAME " (see ulimit -a): it exits at once");
    close(listener);
    /* It forks at once, and only its child stays. */
    return pid > 0 && waitpid(pid, NULL, 0) == pid;
}

static void send_request(struct connection *connection, int fd)
{
    static const struct channel_handlers handlers = {on_frame, on_closed};
    connection->channel = channel_create(connection->loop, fd, "hub", &handlers, connection);
    const bool stops = connection->request == CLIENT_STOP;
    const struct hello hello = {stops ? PROTOCOL_VERSION_FOR_STOP : PROTOCOL_VERSION,
                                PACKAGE_VERSION};
    connection_send(connection, &(struct message){CLIENT_HELLO, .hello = hello});
    if (!stops)
        connection_send(connection, &(struct message){CLIENT_JOB, .job = *connection->job});
    channel_send(connection->channel, &(struct frame){.type = connection->request,
                                                      .payload = bytes_of(&connection->payload)});
}

static void on_try(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct connection *connection = timer->data;
    const bool may_start =
        connection->request == CLIENT_RUN || connection->request == CLIENT_DESCRIBE;
    struct error error;
    if (++connection->tries > MAX_TRIES) {
        fail(&error, "the job's hub does not answer; try pxrun --stop");
        connection->handlers->ended(connection->owner, &error);
        return;
    }
    int fd = hub_socket_call(connection->job, !may_start);
    if (fd < 0 && (!may_start || !start_hub(connection, &error))) {
        connection->handlers->ended(connection->owner, may_start ? &error : NULL);
        return;
    }
    if (fd >= 0 || (fd = hub_socket_call(connection->job, !may_start)) >= 0)
        send_request(connection, fd);
    else
        retry_soon(connection);
}

struct connection *connection_open(struct ev_loop *loop, const struct job *job,
                                   struct printer *printer, const struct message *request,
                                   const struct connection_handlers *handlers, void *owner)
{
    struct connection *connection = xcalloc(1, sizeof *connection);
    *connection = (struct connection){.loop = loop,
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

void connection_close(struct connection *connection)
{
    if (!connection)
        return;
    ev_timer_stop(connection->loop, &connection->retry);
    channel_destroy(connection->channel);
    buffer_free(&connection->payload);
    free(connection);
}
