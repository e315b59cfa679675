/* Lets a pxrun on this node, a task's above all, reach the hub through the tree. */
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/agent/agent.h"
#include "wire/transport/rendezvous.h"

#include <stdlib.h>
#include <unistd.h>

struct tunnel {
    LIST_ENTRY(tunnel) entry;
    struct agent *agent;
    uint32_t id;
    struct channel *channel;
};

static void on_frame(void *owner, const struct frame *frame)
{
    const struct tunnel *tunnel = owner;
    agent_send_up(
        tunnel->agent, tunnel->id,
        &(struct message){TUNNEL_UP, .tunnelled = {frame->type, frame->id, frame->payload}});
}

static void on_closed(void *owner, int cause)
{
    (void)cause;
    struct tunnel *tunnel = owner;
    struct agent *agent = tunnel->agent;
    agent_send_up(agent, tunnel->id, &(struct message){.type = TUNNEL_CLOSED});
    channel_destroy(tunnel->channel);
    LIST_REMOVE(tunnel, entry);
    free(tunnel);
    if (agent->client_listener.fd >= 0)
        ev_io_start(agent->loop, &agent->client_listener);
}

static void on_caller(struct ev_loop *loop, ev_io *listener, int events)
{
    (void)events;
    static const struct channel_handlers handlers = {on_frame, on_closed};
    struct agent *agent = listener->data;
    const int fd = rendezvous_accept(listener->fd);
    if (fd < 0) {
        /* Out of descriptors: the caller waits until a tunnel closes. */
        if (!would_block() && !LIST_EMPTY(&agent->tunnels))
            ev_io_stop(loop, listener);
        return;
    }
    struct tunnel *tunnel = xcalloc(1, sizeof *tunnel);
    *tunnel = (struct tunnel){.agent = agent, .id = ++agent->last_tunnel};
    tunnel->channel = channel_create(loop, fd, "client", &handlers, tunnel);
    LIST_INSERT_HEAD(&agent->tunnels, tunnel, entry);
}

void tunnels_open(struct agent *agent)
{
    char *name;
    const int fd = rendezvous_listen_anyhow(agent->settings.socket_name, &name);
    agent->host.socket_name = name;
    ev_io_init(&agent->client_listener, on_caller, fd, EV_READ);
    agent->client_listener.data = agent;
    if (fd >= 0)
        ev_io_start(agent->loop, &agent->client_listener);
}

void tunnels_deliver(struct agent *agent, const struct frame *frame)
{
    struct message message;
    if (!frame_decode(frame, &message))
        return;
    struct tunnel *tunnel;
    LIST_FOREACH (tunnel, &agent->tunnels, entry)
        if (tunnel->id == frame->id)
            break;
    struct bytes rest = message.frames.stream;
    for (struct frame inner; tunnel && frame_next(&rest, &inner);)
        channel_send(tunnel->channel, &inner);
}

void tunnels_close(struct agent *agent)
{
    if (agent->retiring) {
        ev_io_stop(agent->loop, &agent->client_listener);
        close_once(&agent->client_listener.fd);
    }
    for (struct tunnel *next, *tunnel = LIST_FIRST(&agent->tunnels); tunnel; tunnel = next) {
        next = LIST_NEXT(tunnel, entry);
        channel_flush(tunnel->channel, 0);
        on_closed(tunnel, 0);
    }
}
