/* The hub's life: from the first client to the end of lingering. */
#include "launcher/hub/hub.h"

#include "common/hostlist.h"
#include "common/loop.h"
#include "common/memory.h"
#include "common/process.h"
#include "launcher/hub/client.h"
#include "launcher/hub/collectives.h"
#include "launcher/hub/ledger.h"
#include "launcher/hub/names.h"
#include "launcher/hub/queue.h"
#include "launcher/hub/startup.h"
#include "launcher/hub/step.h"
#include "pmix_server/transport/rendezvous.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { FIRST_CLIENT_SECONDS = 5 };

void hub_review(struct hub *hub)
{
    ev_feed_event(hub->loop, &hub->review, EV_CUSTOM);
}

void hub_multicast(struct hub *hub, enum message type, uint32_t step, const uint32_t agents[],
                   size_t count, struct bytes payload)
{
    for (size_t first = 0, last; hub->tree && first < count; first = last + 1) {
        for (last = first; last + 1 < count && agents[last + 1] == agents[last] + 1;)
            last++;
        tree_send(hub->tree, &(struct frame){type, step, agents[first], agents[last], payload});
    }
}

void hub_leave(struct hub *hub, const struct error *error)
{
    if (hub->state == HUB_LEAVING)
        return;
    hub->state = HUB_LEAVING;
    ev_io_stop(hub->loop, &hub->listener);
    close_once(&hub->listener.fd);
    clients_dismiss(hub, error);
    ev_break(hub->loop, EVBREAK_ALL);
}

static void note_if_fixed(struct client *client, const char *option, unsigned asked, unsigned usual,
                          unsigned in_force)
{
    if (asked != usual && asked != in_force)
        client_note(client, NOTE_REMARK,
                    "%s has no effect, because the agents already run; pxrun --stop ends them",
                    option);
}

void hub_take_job(struct hub *hub, struct client *client, struct job *job)
{
    struct hub_options *own = &hub->job.options;
    const struct hub_options *asked = &job->options;
    if (hub->state == HUB_NEW) {
        hub->job = *job;
        *job = (struct job){0};
        return;
    }
    if (hub->job.id && asked->linger != DEFAULT_LINGER)
        own->linger = asked->linger;
    client->wants_other_nodes =
        hub->job.id && client->channel &&
        (asked->bootstrap == BOOTSTRAP_LOCAL) != (own->bootstrap == BOOTSTRAP_LOCAL);
    if (client->wants_other_nodes)
        return;
    if (hub->job.id)
        note_if_fixed(client, "--bootstrap", asked->bootstrap, BOOTSTRAP_SRUN, own->bootstrap);
    note_if_fixed(client, "--tree-width", asked->tree_width, DEFAULT_TREE_WIDTH, own->tree_width);
    note_if_fixed(client, "--port-range", asked->first_port, 0, own->first_port);
    note_if_fixed(client, "--node-timeout", asked->node_timeout, DEFAULT_NODE_TIMEOUT,
                  own->node_timeout);
}

void hub_become_ready(struct hub *hub, struct allocation *allocation, uint64_t bootstrap_step)
{
    hub->state = HUB_READY;
    hub->allocation = allocation;
    hub->ledger = ledger_create(allocation);
    hub->first_step_number = (bootstrap_step + 1) * STEP_NUMBERS_PER_HUB;
    clients_announce_ready(hub);
    queue_reconsider(hub);
}

static void describe_loss(const struct hub *hub, const struct frame *frame, enum loss loss,
                          struct error *error)
{
    const struct strings *names = startup_node_names(hub->startup);
    const char *name = names->items[frame->first];
    if (loss == LOSS_SILENT)
        fail(error, "lost node %s: it cannot be reached, or was silent for %u s (--node-timeout)",
             name, hub->job.options.node_timeout);
    else
        fail(error, "lost the agent on %s: it %s", name,
             loss == LOSS_LEFT ? "was told to end" : "died");
    if (frame->last > frame->first) {
        char *below = hostlist_fold(&(struct strings){.items = names->items + frame->first + 1,
                                                      .count = frame->last - frame->first});
        fail(error, "%s, and it was the link to %s", error->text, below);
        free(below);
    }
}

static void lose_agents(struct hub *hub, const struct frame *frame)
{
    const enum loss loss =
        (enum loss)unpack_below(&(struct reader){.rest = frame->payload}, LOSS_COUNT);
    struct error error;
    describe_loss(hub, frame, loss, &error);
    if (hub->state != HUB_READY) {
        const char *trouble = startup_trouble(hub->startup);
        if (trouble)
            fail(&error, "%s, after %s", error.text, trouble);
        hub_leave(hub, &error);
        return;
    }
    clients_lose_agents(hub, frame->first, frame->last);
    for (uint32_t node = frame->first; node <= frame->last; node++) {
        /* A new srun would only hang on a silent node, so that one is avoided instead. */
        hub->allocation->nodes[node].lost |= loss == LOSS_SILENT;
        if (loss != LOSS_SILENT)
            ledger_close_node(hub->ledger, node);
        for (struct member *member; (member = ledger_first_member(hub->ledger, node));)
            member_lose(member, &error);
    }
    hub->agents_missing |= loss != LOSS_SILENT || !tree_has_links(hub->tree);
    queue_reconsider(hub);
}

void hub_receive(void *owner, const struct frame *frame)
{
    struct hub *hub = owner;
    if (hub->state == HUB_LEAVING)
        return;
    if (frame->type == AGENT_REPORT)
        startup_take_report(hub->startup, frame);
    else if (frame->type == AGENT_LOST)
        lose_agents(hub, frame);
    else if (is_from_client(frame->type))
        clients_receive_tunnelled(hub, frame);
    else if (hub->state == HUB_READY)
        steps_receive(hub, frame);
}

static void on_review(struct ev_loop *loop, ev_prepare *watcher, int events)
{
    (void)events;
    struct hub *hub = watcher->data;
    if (hub->state == HUB_LEAVING)
        return;
    if (hub->state == HUB_NEW && clients_need_agents(hub)) {
        hub->state = HUB_STARTING;
        startup_begin(hub->startup);
    } else if (hub->state == HUB_READY) {
        if (TAILQ_EMPTY(&hub->running) && (hub->agents_missing || steps_are_used_up(hub)))
            hub_leave(hub, NULL);
        else
            queue_serve(hub);
    }
    if (hub->state == HUB_LEAVING)
        return;
    ev_io_start(loop, &hub->listener);
    ev_timer_stop(loop, &hub->idle);
    if (LIST_EMPTY(&hub->clients)) {
        const bool lingers = hub->state != HUB_NEW && startup_may_linger(hub->startup);
        ev_timer_set(&hub->idle, lingers ? hub->job.options.linger : 0, 0);
        ev_timer_start(loop, &hub->idle);
    }
}

static void on_idle(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct hub *hub = timer->data;
    if (LIST_EMPTY(&hub->clients))
        hub_leave(hub, NULL);
}

static void on_caller(struct ev_loop *loop, ev_io *listener, int events)
{
    (void)events;
    struct hub *hub = listener->data;
    const int fd = rendezvous_accept(listener->fd);
    if (fd >= 0)
        client_accept(hub, fd);
    else if (!would_block())
        ev_io_stop(loop, listener); /* out of descriptors: callers wait until the next review */
}

/* A signal to all of a batch script's processes reaches the hub too, but is meant for tasks. */
static void on_signal(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    struct hub *hub = watcher->data;
    for (int number; (number = signals_next(watcher->fd));) {
        if (number == SIGCHLD)
            startup_reap(hub->startup);
        if (number == SIGTERM) {
            hub->job.options.linger = 0;
            hub_review(hub);
        }
    }
}

int hub_main(void)
{
    static struct hub hub;
    prctl(PR_SET_NAME, HUB_PROGRAM_NAME);
    close_other_descriptors(-1);
    sigset_t all;
    sigfillset(&all);
    const int signals = signals_open(&all);
    hub.loop = loop_create_quiet();
    if (signals < 0 || !hub.loop || chdir("/") < 0)
        return STATUS_FAILED;
    randombytes_buf(&hub.id, sizeof hub.id);
    TAILQ_INIT(&hub.waiting);
    TAILQ_INIT(&hub.running);
    hub.startup = startup_create(&hub);
    hub.collectives = collectives_create(&hub);
    hub.names = names_create(&hub);

    ev_io_init(&hub.listener, on_caller, STDIN_FILENO, EV_READ);
    ev_io_init(&hub.signals, on_signal, signals, EV_READ);
    ev_timer_init(&hub.idle, on_idle, FIRST_CLIENT_SECONDS, 0);
    ev_prepare_init(&hub.review, on_review);
    ev_set_priority(&hub.review, EV_MINPRI + 1); /* after all input, and before the writes */
    hub.listener.data = hub.signals.data = hub.idle.data = hub.review.data = &hub;
    ev_io_start(hub.loop, &hub.listener);
    ev_io_start(hub.loop, &hub.signals);
    ev_timer_start(hub.loop, &hub.idle);
    ev_run(hub.loop, 0);

    /* With their links gone, the agents kill their tasks and exit. pxrun --stop waits for that. */
    tree_destroy(hub.tree);
    hub.tree = NULL;
    startup_await_end(hub.startup);
    return 0;
}
