/* The hub starts with one tree of all agents. When an agent is lost, or only stops answering, the
 * hub makes a further tree of those that were below it, and they catch up from their journals
 * (wire/transport/journal.h). Each agent belongs to the latest tree that has it. What an older tree
 * still says of it is ignored, and nothing more is sent to it that way.
 *
 * A firewall between a login node and the others lets little through: Slurm's ports on the nodes,
 * and srun's on the login node. So where a node does not take the hub's call at once, the hub also
 * listens on a port such as srun would use, and asks that agent, through the bootstrap's input, to
 * call. Whichever link is made first serves. */
#include "launcher/hub/agents/links.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/hub/agents/split.h"
#include "wire/transport/dial.h"
#include "wire/transport/journal.h"
#include "wire/transport/listener.h"

#include <assert.h>
#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum { FLUSH_SECONDS = 1, SECONDS_BEFORE_PRUNING = 30 };
static const double CALLBACK_DELAY = 0.15;

struct hub_tree {
    LIST_ENTRY(hub_tree) link;
    struct links *links;
    struct tree *tree;
    uint32_t first, count;
    uint32_t member_count; /* of those, the agents that still belong to it */
    uint32_t next_to_ask;  /* to call back */
};

struct agent_route {
    char *address;         /* NULL until the agent answers */
    struct hub_tree *tree; /* NULL before it is dialled, and once it is gone */
    bool keeps_journal;
    struct hub_journal journal;
};

struct links {
    struct ev_loop *loop;
    const struct job_nodes *nodes;
    uint32_t agent_count, address_count;
    struct agent_route *routes;
    const struct links_handlers *handlers; /* NULL before links_dial */
    void *owner;

    struct secret secret;
    struct secret *port_secrets; /* by agent, for the hub's children; NULL after links_dial */
    struct tree_settings settings;
    LIST_HEAD(, hub_tree) trees;
    uint32_t next_generation;
    bool heals, job_is_suspended;
    ev_timer pruning;

    struct bootstrap *bootstrap;
    struct secret callback_secret;
    struct port_range callback_ports;
    ev_timer callback_clock;
    struct listener *listener; /* while any agent is yet to call back */
};

static void on_called_back(void *owner, struct channel *link, const struct frame *frame)
{
    const struct links *links = owner;
    const bool is_wanted = frame->type == LINK_CALLBACK && links_reach(links, frame->first);
    if (!is_wanted || !tree_take_link(links->routes[frame->first].tree->tree, frame->first, link))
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
    struct hub_tree *tree;
    LIST_FOREACH (tree, &links->trees, link)
        tree->next_to_ask = 0;
    return true;
}

static void ask_to_call_back(struct links *links, struct hub_tree *tree)
{
    for (; tree_next_unreached(tree->tree, &tree->next_to_ask); tree->next_to_ask++) {
        const char *address = links->routes[tree->next_to_ask].address;
        const struct callback_request request = {listener_port(links->listener), tree->next_to_ask,
                                                 secret_seal(&links->callback_secret, address),
                                                 address};
        log_debug("asking agent %u to call back on port %u", request.agent, request.port);
        if (!bootstrap_request_callback(links->bootstrap, &request))
            break;
    }
}

static void on_callback_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct links *links = timer->data;
    bool is_needed = false;
    struct hub_tree *tree;
    LIST_FOREACH (tree, &links->trees, link) {
        if (!tree_next_unreached(tree->tree, &(uint32_t){0}))
            continue;
        is_needed = true;
        if (links->listener || start_listening(links))
            ask_to_call_back(links, tree);
    }
    if (!is_needed)
        stop_listening(links);
}

static void destroy_tree(struct hub_tree *tree)
{
    LIST_REMOVE(tree, link);
    tree_destroy(tree->tree);
    free(tree);
}

/* Not at once: an agent whose link to the hub closes dismisses the children that it still has. */
static void on_pruning_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    const struct links *links = timer->data;
    ev_timer_stop(loop, timer);
    for (struct hub_tree *next, *tree = LIST_FIRST(&links->trees); tree; tree = next) {
        next = LIST_NEXT(tree, link);
        if (tree->member_count == 0)
            destroy_tree(tree);
    }
}

static void set_tree(struct links *links, uint32_t agent, struct hub_tree *tree)
{
    struct agent_route *route = &links->routes[agent];
    if (route->tree && --route->tree->member_count == 0)
        ev_timer_again(links->loop, &links->pruning);
    route->tree = tree;
    if (tree)
        tree->member_count++;
}

/* The last agent, up to `last`, of the run from `first` on that belongs to one tree, or to none. */
static uint32_t end_of_run(const struct links *links, uint32_t first, uint32_t last)
{
    uint32_t end = first;
    while (end < last && links->routes[end + 1].tree == links->routes[first].tree)
        end++;
    return end;
}

static struct tree_place place_of(const struct links *links, uint32_t agent)
{
    const struct hub_tree *tree = links->routes[agent].tree;
    return tree_find_place(tree->first, tree->count, links->settings.width, agent);
}

static tree_receiver on_frame;

static void plant_tree(struct links *links, uint32_t first, uint32_t last)
{
    struct hub_tree *tree = xcalloc(1, sizeof *tree);
    *tree = (struct hub_tree){.links = links, .first = first, .count = last - first + 1};
    LIST_INSERT_HEAD(&links->trees, tree, link);
    char **addresses = xcalloc(tree->count + 1, sizeof *addresses);
    for (uint32_t agent = first; agent <= last; agent++) {
        addresses[agent - first] = links->routes[agent].address;
        set_tree(links, agent, tree);
    }
    const struct adoption adoption = {
        .secret = {(const char *)&links->secret, sizeof links->secret},
        .generation = links->next_generation++,
        .is_by_hub = true,
        .settings = links->settings,
        .addresses = {.items = addresses, .count = tree->count},
        .next_address = last + 1 < links->agent_count ? links->routes[last + 1].address : ""};
    log_debug("tree %u has agents %u to %u", adoption.generation, first, last);
    tree->tree = tree_create(links->loop, first, &adoption, links->port_secrets, on_frame, tree);
    free(addresses);
    if (links->bootstrap)
        ev_timer_again(links->loop, &links->callback_clock);
}

/* Those from `first` to `last` that still belong to `old`. */
static void adopt(struct links *links, const struct hub_tree *old, uint32_t first, uint32_t last)
{
    for (uint32_t end; links->heals && first <= last; first = end + 1) {
        end = end_of_run(links, first, last);
        if (links->routes[first].tree == old)
            plant_tree(links, first, end);
    }
}

static void forget_agent(struct links *links, uint32_t agent)
{
    set_tree(links, agent, NULL);
    hub_journal_free(&links->routes[agent].journal);
    links->routes[agent].keeps_journal = false;
}

static void send_message(struct links *links, uint32_t agent, const struct message *message)
{
    struct buffer payload = {0};
    message_encode(message, &payload);
    links_send(links, &(struct frame){message->type, 0, agent, agent, bytes_of(&payload)});
    buffer_free(&payload);
}

/* The hub gives up all steps of a silent agent. If it comes back, it must know. */
void links_give_up(struct links *links, uint32_t agent, uint32_t seconds)
{
    links->handlers->lost(links->owner, agent,
                          (struct agent_loss){.loss = LOSS_SILENT, .seconds = seconds});
    send_message(links, agent, &(struct message){.type = AGENT_ABANDON});
}

static void take_loss(struct hub_tree *tree, const struct frame *frame, struct agent_loss loss)
{
    struct links *links = tree->links;
    const uint32_t agent = frame->first;
    const bool is_member = links->routes[agent].tree == tree;
    const bool is_cut = loss.loss == LOSS_CUT && links->heals;
    adopt(links, tree, is_cut ? agent : agent + 1, frame->last);
    if (!is_member || (is_cut && links->routes[agent].keeps_journal))
        return;
    if (loss.loss == LOSS_SILENT || loss.loss == LOSS_CUT) {
        links_give_up(links, agent, 0);
        return;
    }
    if (links->heals)
        forget_agent(links, agent);
    links->handlers->lost(links->owner, agent, loss);
}

/* Slurm stops all agents of a suspended job, so no other parent would do better. */
static void take_outage(struct hub_tree *tree, const struct frame *frame, struct outage outage)
{
    struct links *links = tree->links;
    if (outage.kind == OUTAGE_OF_NETWORK ||
        (outage.kind == OUTAGE_OF_AGENT && !links->job_is_suspended))
        adopt(links, tree, frame->first + 1, frame->last);
    struct frame of_one = *frame;
    of_one.last = frame->first;
    if (links->routes[frame->first].tree == tree)
        links->handlers->received(links->owner, &of_one);
}

static void send_receipts(struct links *links, uint32_t agent)
{
    struct hub_journal *journal = &links->routes[agent].journal;
    send_message(links, agent,
                 &(struct message){AGENT_RECEIPTS, .frames = {bytes_of(&journal->receipts)}});
    journal->receipts.length = journal->receipt_weight = 0;
}

/* An agent with no journal has lost its steps with its link. */
static void replay(struct links *links, uint32_t agent)
{
    struct agent_route *route = &links->routes[agent];
    struct buffer stream = {0}, payload = {0};
    if (route->keeps_journal) {
        send_receipts(links, agent);
        hub_journal_replay(&route->journal, agent, &stream);
    }
    message_encode(&(struct message){AGENT_REPLAY, .frames = {bytes_of(&stream)}}, &payload);
    tree_send(route->tree->tree,
              &(struct frame){AGENT_REPLAY, 0, agent, agent, bytes_of(&payload)});
    buffer_free(&stream);
    buffer_free(&payload);
    if (!route->keeps_journal)
        send_message(links, agent, &(struct message){.type = AGENT_ABANDON});
}

static void take_frame_of_agent(void *owner, const struct frame *frame)
{
    struct hub_tree *tree = owner;
    struct links *links = tree->links;
    struct agent_route *route = &links->routes[frame->first];
    if (route->tree != tree)
        return;
    if (route->keeps_journal && hub_journal_receive(&route->journal, frame))
        send_receipts(links, frame->first);
    if (frame->type == AGENT_SUSPENDED || frame->type == AGENT_RESUMED)
        links->job_is_suspended = frame->type == AGENT_SUSPENDED;
    if (frame->type == AGENT_RECEIVED || frame->type == AGENT_REJOINED)
        hub_journal_confirm(&route->journal, frame->id);

    if (frame->type == AGENT_REJOINED)
        replay(links, frame->first);
    else if (frame->type == AGENT_GAVE_UP)
        links_give_up(links, frame->first, 0);
    else if (frame->type != AGENT_RECEIVED)
        links->handlers->received(links->owner, frame);
}

static void on_frame(void *tree, const struct frame *frame)
{
    struct message message;
    if (frame->type == AGENT_LOST && frame_decode(frame, &message))
        take_loss(tree, frame, message.loss);
    else if (frame->type == AGENT_OUTAGE && frame_decode(frame, &message))
        take_outage(tree, frame, message.outage);
    else
        split_frame(frame, take_frame_of_agent, tree);
}

struct links *links_create(struct ev_loop *loop, const struct job_nodes *nodes,
                           const struct secret *secret, uint32_t width)
{
    struct links *links = xcalloc(1, sizeof *links);
    *links =
        (struct links){.loop = loop, .nodes = nodes, .secret = *secret, .settings.width = width};
    while (links->agent_count < nodes->count && !nodes->items[links->agent_count]->lost)
        links->agent_count++;
    links->routes = xcalloc(links->agent_count + 1, sizeof *links->routes);
    links->port_secrets = xcalloc(links->agent_count + 1, sizeof *links->port_secrets);
    ev_timer_init(&links->callback_clock, on_callback_tick, 0, CALLBACK_DELAY);
    ev_timer_init(&links->pruning, on_pruning_due, 0, SECONDS_BEFORE_PRUNING);
    links->callback_clock.data = links->pruning.data = links;
    return links;
}

void links_destroy(struct links *links)
{
    if (!links)
        return;
    links_flush(links);
    stop_listening(links);
    ev_timer_stop(links->loop, &links->pruning);
    for (struct hub_tree *next, *tree = LIST_FIRST(&links->trees); tree; tree = next) {
        next = LIST_NEXT(tree, link);
        destroy_tree(tree);
    }
    for (size_t i = 0; i < links->agent_count; i++) {
        free(links->routes[i].address);
        hub_journal_free(&links->routes[i].journal);
    }
    schema_free(&tree_settings_schema, &links->settings);
    free(links->port_secrets);
    free(links->routes);
    free(links);
}

void links_set_address(struct links *links, uint32_t agent, const char *address)
{
    struct agent_route *route = &links->routes[agent];
    assert(agent < links->agent_count && !route->tree);
    links->address_count += !route->address;
    free(route->address);
    route->address = xstrdup(address);
    if (!links->handlers) {
        /* The key exchange costs nothing now, while other agents are yet to answer. */
        if (!tree_find_place(0, links->agent_count, links->settings.width, agent).has_parent)
            links->port_secrets[agent] = secret_for_listener(&links->secret, address);
        return;
    }
    plant_tree(links, agent, agent);
    if (agent > 0)
        send_message(links, agent - 1, &(struct message){AGENT_NEIGHBOUR, .text = {address}});
}

const char *links_address(const struct links *links, size_t agent)
{
    assert(agent < links->agent_count);
    return links->routes[agent].address;
}

bool links_has_all_addresses(const struct links *links)
{
    return links->address_count == links->agent_count;
}

void links_dial(struct links *links, struct tree_settings settings,
                const struct links_handlers *handlers, void *owner)
{
    assert(links_has_all_addresses(links) && !links->handlers);
    settings.width = links->settings.width;
    links->settings = settings;
    links->handlers = handlers;
    links->owner = owner;
    plant_tree(links, 0, links->agent_count - 1);
    free(links->port_secrets);
    links->port_secrets = NULL;
    for (uint32_t root = 0, last; root < links->agent_count; root = last + 1) {
        last = place_of(links, root).last_below;
        for (uint32_t below = root + 1; below <= last; below++)
            links->routes[below].keeps_journal = true;
    }
}

void links_allow_callbacks(struct links *links, struct bootstrap *bootstrap, const char *ports)
{
    uint64_t first, last;
    if (ports && number_scan(&ports, UINT16_MAX, &first) && *ports++ == '-' &&
        number_scan(&ports, UINT16_MAX, &last))
        links->callback_ports = (struct port_range){(unsigned)first, (unsigned)last};
    links->bootstrap = bootstrap;
    randombytes_buf(&links->callback_secret, sizeof links->callback_secret);
    ev_timer_again(links->loop, &links->callback_clock);
}

void links_start_healing(struct links *links)
{
    links->heals = true;
}

void links_drop(struct links *links, uint32_t agent)
{
    if (!links_reach(links, agent))
        return;
    send_message(links, agent, &(struct message){.type = AGENT_ABANDON});
    adopt(links, links->routes[agent].tree, agent + 1, place_of(links, agent).last_below);
    forget_agent(links, agent);
}

bool links_reach(const struct links *links, uint32_t agent)
{
    return agent < links->agent_count && links->routes[agent].tree;
}

void links_send(struct links *links, const struct frame *frame)
{
    const uint32_t last = MIN(frame->last, links->agent_count - 1);
    struct shared_frame *copy = NULL;
    for (uint32_t agent = frame->first; agent <= last; agent++) {
        if (!links->routes[agent].keeps_journal)
            continue;
        copy = copy ? copy : shared_frame_create(frame);
        hub_journal_add(&links->routes[agent].journal, copy);
    }
    for (struct frame part = *frame; part.first <= last; part.first = part.last + 1) {
        part.last = end_of_run(links, part.first, last);
        if (links->routes[part.first].tree)
            tree_send(links->routes[part.first].tree->tree, &part);
    }
}

void links_flush(struct links *links)
{
    const struct hub_tree *tree;
    LIST_FOREACH (tree, &links->trees, link)
        tree_flush(tree->tree, FLUSH_SECONDS);
}

struct traffic links_traffic(const struct links *links)
{
    struct traffic total = {0};
    const struct hub_tree *tree;
    LIST_FOREACH (tree, &links->trees, link) {
        const struct traffic traffic = tree_traffic(tree->tree);
        total.frames += traffic.frames;
        total.bytes += traffic.bytes;
    }
    return total;
}

/* Only the first tree gives a dial up. */
static void describe_failed_dial(const struct links *links, uint32_t agent, int obstacle,
                                 struct error *error)
{
    const struct tree_place place =
        tree_find_place(0, links->agent_count, links->settings.width, agent);
    char *where = dial_describe_failure(links->routes[agent].address, obstacle);
    fail(error, "%s cannot reach the agent on %s %s",
         place.has_parent ? links->nodes->items[place.parent]->name : "this host",
         links->nodes->items[agent]->name, where);
    free(where);
}

void links_describe_loss(const struct links *links, uint32_t agent, struct agent_loss loss,
                         struct error *error)
{
    const char *name = links->nodes->items[agent]->name;
    if (loss.loss == LOSS_UNREACHABLE)
        describe_failed_dial(links, agent, loss.error_number, error);
    else if (loss.loss == LOSS_TAKEN)
        fail(error, "lost node %s: it has failed, and Slurm has taken it from the job", name);
    else if (loss.loss == LOSS_SILENT)
        fail(error, "lost node %s: it was silent for %u s (--node-timeout)", name,
             loss.seconds ? loss.seconds : links->settings.node_timeout);
    else if (loss.loss == LOSS_CRASHED)
        fail(error,
             "lost the agent on %s: it crashed with signal %d (%s), which is a bug; "
             "--debug-dir=DIR keeps its stack",
             name, loss.signal, strsignal(loss.signal));
    else
        fail(error, "lost the agent on %s: it died", name);
}
