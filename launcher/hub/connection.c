#include "launcher/hub/connection.h"

#include "wire/transport/channel.h"

#include <stdlib.h>

static const double FLUSH_SECONDS = 0.2;
enum { MOST_UNSENT = 256 << 10 };

struct connections {
    struct ev_loop *loop;
    struct agents *agents;
    const struct connection_callbacks *callbacks;
    void *owner;
    LIST_HEAD(, connection) list;
};

struct connections *connections_create(struct ev_loop *loop, struct agents *agents,
                                       const struct connection_callbacks *callbacks, void *owner)
{
    struct connections *all = xcalloc(1, sizeof *all);
    *all = (struct connections){
        .loop = loop, .agents = agents, .callbacks = callbacks, .owner = owner};
    return all;
}

static struct connection *add_connection(struct connections *all)
{
    struct connection *connection = xcalloc(1, sizeof *connection);
    connection->all = all;
    LIST_INSERT_HEAD(&all->list, connection, link);
    return connection;
}

static void on_frame(void *owner, const struct frame *frame)
{
    struct connection *connection = owner;
    if (connection->state != CONNECTION_DISMISSED)
        connection->all->callbacks->received(connection->all->owner, connection, frame);
}

static void on_closed(void *owner, int cause)
{
    (void)cause;
    struct connection *connection = owner;
    connection->state = CONNECTION_DISMISSED;
    connection->all->callbacks->closed(connection->all->owner, connection);
    channel_destroy(connection->channel);
    LIST_REMOVE(connection, link);
    buffer_free(&connection->unsent);
    free(connection->refusal);
    schema_free(&list_progress_schema, &connection->list);
    free(connection);
}

void connections_accept(struct connections *all, int fd)
{
    static const struct channel_handlers handlers = {on_frame, on_closed};
    struct connection *connection = add_connection(all);
    connection->channel = channel_create(all->loop, fd, "client", &handlers, connection);
}

static bool comes_through(const struct connection *connection, uint32_t agent)
{
    return !connection->channel && connection->agent == agent;
}

void connections_receive_tunnelled(struct connections *all, const struct frame *frame)
{
    struct connection *connection;
    LIST_FOREACH (connection, &all->list, link)
        if (connection->tunnel == frame->id && comes_through(connection, frame->first))
            break;
    if (frame->type == TUNNEL_CLOSED) {
        if (connection)
            on_closed(connection, 0);
        return;
    }

    struct message message;
    if (!frame_decode(frame, &message))
        return;
    const struct frame inner = {.type = (enum message_type)message.tunnelled.type,
                                .id = message.tunnelled.id,
                                .payload = message.tunnelled.payload};
    frame_log("from", "tunnelled client", &inner);
    if (!connection && inner.type == CLIENT_HELLO) {
        connection = add_connection(all);
        connection->agent = frame->first;
        connection->tunnel = frame->id;
    }
    if (connection)
        on_frame(connection, &inner);
}

void connections_lose_agent(struct connections *all, uint32_t agent)
{
    struct connection *next;
    for (struct connection *connection = LIST_FIRST(&all->list); connection; connection = next) {
        next = LIST_NEXT(connection, link);
        if (comes_through(connection, agent))
            on_closed(connection, 0);
    }
}

struct connection *connections_first(const struct connections *all)
{
    return LIST_FIRST(&all->list);
}

void connections_flush(struct connections *all)
{
    struct connection *connection;
    LIST_FOREACH (connection, &all->list, link)
        if (connection->channel)
            channel_flush(connection->channel, FLUSH_SECONDS);
}

static void tell_through_agent(struct connection *connection, uint32_t command,
                               const struct message *message)
{
    frame_append_message(&connection->unsent, &(struct frame){.id = command}, message);
    /* There is one of these for each node, and TELL_FINISHED follows them. */
    if (message->type == TELL_INSPECTED && connection->unsent.length < MOST_UNSENT)
        return;
    struct buffer outer = {0};
    message_encode(&(struct message){TUNNEL_DOWN, .frames = {bytes_of(&connection->unsent)}},
                   &outer);
    agents_send(connection->all->agents,
                &(struct frame){TUNNEL_DOWN, connection->tunnel, connection->agent,
                                connection->agent, bytes_of(&outer)});
    buffer_free(&connection->unsent);
    buffer_free(&outer);
}

void connection_tell(struct connection *connection, uint32_t command, const struct message *message)
{
    if (connection->state == CONNECTION_DISMISSED)
        return;
    if (connection->channel)
        channel_send_message(connection->channel, &(struct frame){.id = command}, message);
    else
        tell_through_agent(connection, command, message);
}

void connection_deliver_welcome(struct connection *connection)
{
    if (connection->has_its_welcome)
        return;
    connection->has_its_welcome = true;
    if (connection->channel)
        channel_flush(connection->channel, 0);
}

void connection_refuse(struct connection *connection, uint32_t command, const struct error *error)
{
    connection_tell(connection, command,
                    &(struct message){TELL_NOTE, .note = {NOTE_ERROR, error->text}});
    connection_tell(connection, command,
                    &(struct message){TELL_FINISHED, .result.status = error->status});
}
