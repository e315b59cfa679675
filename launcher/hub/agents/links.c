/* A firewall between a login node and the others lets little through: Slurm's ports on the nodes,
 * and srun's on the login node. So where a node does not take the hub's call at once, the hub also
 * listens on a port such as srun would use, and asks that agent, through the bootstrap's input, to
 * call. Whichever link is made first serves. */
#include "launcher/hub/agents/links.h"

#include "common/hostlist.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/hub/agents/split.h"
#include "wire/transport/dial.h"
#include "wire/transport/listener.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { FLUSH_SECONDS = 1 };
static const double CALLBACK_DELAY = 0.15;

struct links {
    struct ev_loop *loop;
    const struct job_nodes *nodes;
    size_t agent_count, address_count;
    char **addresses; /* NULL until that agent answers */
    uint32_t width, node_timeout;
    struct tree *tree;
    tree_receiver *receive;
    void *owner;

    struct bootstrap *bootstrap;
    struct secret callback_secret;
    struct port_range callback_ports;
    ev_timer callback_clock;
    struct listener *listener; /* while any agent is yet to call back */
    uint32_t next_to_ask;
};

static void on_called_back(void *owner, struct channel *link, const struct frame *frame)
{
    struct links *links = owner;
    if (frame->type == LINK_CALLBACK)
        tree_take_link(links->tree, frame->first, link);
    else
        channel_destroy(link);
}

static void stop_listening(struct links *links)
{
    ev_timer_stop(links->loop, &links->callback_clock);
    listener_close(links->listener);
    links->listener = NULL;
}

static bool start_listening(struct links *links)
{
    links->listener = listener_open(links->loop, links->callback_ports, false);
    if (!links->listener) {
        log_debug("no port is free for agents to call back: %s", strerror(errno));
        return false;
    }
    listener_start(links->listener, &links->callback_secret, on_called_back, links);
    return true;
}

static void on_callback_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct links *links = timer->data;
    if (!tree_next_unreached(links->tree, &(uint32_t){0})) {
        stop_listening(links);
        return;
    }
    if (!links->listener && !start_listening(links))
        return;
    for (; tree_next_unreached(links->tree, &links->next_to_ask); links->next_to_ask++) {
        const struct callback_request request = {listener_port(links->listener), links->next_to_ask,
                                                 links->addresses[links->next_to_ask]};
        log_debug("asking agent %u to call back on port %u", request.agent, request.port);
        if (!bootstrap_request_callback(links->bootstrap, &request))
            break;
    }
}

struct links *links_create(struct ev_loop *loop, const struct job_nodes *nodes)
{
    struct links *links = xcalloc(1, sizeof *links);
    *links = (struct links){.loop = loop, .nodes = nodes};
    while (links->agent_count < nodes->count && !nodes->items[links->agent_count]->lost)
        links->agent_count++;
    links->addresses = xcalloc(links->agent_count + 1, sizeof *links->addresses);
    ev_timer_init(&links->callback_clock, on_callback_tick, 0, CALLBACK_DELAY);
    links->callback_clock.data = links;
    return links;
}

void links_destroy(struct links *links)
{
    if (!links)
        return;
    links_flush(links);
    stop_listening(links);
    tree_destroy(links->tree);
    for (size_t i = 0; i < links->agent_count; i++)
        free(links->addresses[i]);
    free(links->addresses);
    free(links);
}

void links_set_address(struct links *links, size_t agent, const char *address)
{
    assert(!links_address(links, agent));
    links->addresses[agent] = xstrdup(address);
    links->address_count++;
}

const char *links_address(const struct links *links, size_t agent)
{
    assert(agent < links->agent_count);
    return links->addresses[agent];
}

bool links_has_all_addresses(const struct links *links)
{
    return links->address_count == links->agent_count;
}

/* The hub has just given up all steps of silent agents. If they come back, they must know. */
static void abandon_if_silent(struct links *links, const struct frame *frame)
{
    struct message message;
    if (frame->type == AGENT_LOST && frame_decode(frame, &message) &&
        message.loss.loss == LOSS_SILENT)
        tree_send(links->tree, &(struct frame){AGENT_ABANDON, 0, frame->first, frame->last, {0}});
}

static void on_frame(void *owner, const struct frame *frame)
{
    struct links *links = owner;
    split_frame(frame, links->receive, links->owner);
    abandon_if_silent(links, frame);
}

void links_dial(struct links *links, const struct secret *secret,
                const struct tree_settings *settings, tree_receiver *receive, void *owner)
{
    assert(links_has_all_addresses(links) && !links->tree);
    links->width = settings->width;
    links->node_timeout = settings->node_timeout;
    links->receive = receive;
    links->owner = owner;
    links->callback_secret = secret_for_listener(secret, CALLBACK_LISTENER);
    const struct adoption all = {
        .settings = *settings,
        .addresses = {.items = links->addresses, .count = links->agent_count},
        .next_address = ""};
    links->tree = tree_create(links->loop, secret, 0, &all, on_frame, links);
}

void links_allow_callbacks(struct links *links, struct bootstrap *bootstrap, const char *ports)
{
    uint64_t first, last;
    if (ports && number_scan(&ports, UINT16_MAX, &first) && *ports++ == '-' &&
        number_scan(&ports, UINT16_MAX, &last))
        links->callback_ports = (struct port_range){(unsigned)first, (unsigned)last};
    links->bootstrap = bootstrap;
    ev_timer_again(links->loop, &links->callback_clock);
}

void links_send(struct links *links, const struct frame *frame)
{
    if (links->tree)
        tree_send(links->tree, frame);
}

void links_flush(struct links *links)
{
    if (links->tree)
        tree_flush(links->tree, FLUSH_SECONDS);
}

bool links_any_left(const struct links *links)
{
    return links->tree && tree_has_links(links->tree);
}

struct traffic links_traffic(const struct links *links)
{
    return links->tree ? tree_traffic(links->tree) : (struct traffic){0};
}

static void describe_failed_dial(const struct links *links, uint32_t agent, int obstacle,
                                 struct error *error)
{
    uint32_t parent;
    const char *dialer = "this host";
    if (tree_find_parent((uint32_t)links->agent_count, links->width, agent, &parent))
        dialer = links->nodes->items[parent]->name;
    char *where = dial_describe_failure(links->addresses[agent], obstacle);
    fail(error, "%s cannot reach the agent on %s %s", dialer, links->nodes->items[agent]->name,
         where);
    free(where);
}

void links_describe_loss(const struct links *links, uint32_t first, uint32_t last,
                         struct agent_loss loss, struct error *error)
{
    assert(first <= last && last < links->agent_count);
    if (loss.loss == LOSS_UNREACHABLE) {
        describe_failed_dial(links, first, loss.error_number, error);
        return;
    }
    const char *name = links->nodes->items[first]->name;
    if (loss.loss == LOSS_SILENT)
        fail(error, "lost node %s: it was silent for %u s (--node-timeout)", name,
             links->node_timeout);
    else if (loss.loss == LOSS_CRASHED)
        fail(error,
             "lost the agent on %s: it crashed with signal %d (%s), which is a bug; "
             "--debug-dir=DIR keeps its stack",
             name, loss.signal, strsignal(loss.signal));
    else
        fail(error, "lost the agent on %s: it died", name);
    if (last == first)
        return;

    struct strings names = {0};
    for (uint32_t agent = first + 1; agent <= last; agent++)
        strings_add(&names, links->nodes->items[agent]->name);
    char *below = hostlist_fold(&names);
    fail(error, "%s, and it was the link to %s", error->text, below);
    free(below);
    strings_free(&names);
}
