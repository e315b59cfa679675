#include "pmix_server/agent/adoption.h"

#include "common/memory.h"
#include "wire/transport/address.h"
#include "wire/transport/dial.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { READ_SIZE = 4096 };

struct adoption_wait {
    struct agent *agent;
    listener_callback *called;
    ev_io bootstrap; /* standard input */
    struct buffer requests;
    ev_timer timeout;

    /* Of a call to the hub. */
    uint32_t number;
    struct dial *dial;
    struct channel *link;
};

/* The address of the host whose srun or ssh started this agent, or NULL. The caller frees it. */
static char *find_launcher(void)
{
    const char *address = getenv("SLURM_LAUNCH_NODE_IPADDR");
    if (!address)
        address = getenv("SSH_CONNECTION");
    return address ? xstrndup(address, strcspn(address, " ")) : NULL;
}

bool adoption_listen(struct agent *agent, struct error *error)
{
    const struct briefing *briefing = &agent->briefing;
    char *launcher = find_launcher();
    const struct port_range range = {briefing->first_port, briefing->last_port};
    agent->listener = listener_open(agent->loop, range, launcher == NULL);
    if (!agent->listener) {
        if (range.first == 0)
            fail_errno(error, "cannot listen on a TCP port");
        else
            fail_errno(error, "cannot listen on any port of --port-range=%u-%u", range.first,
                       range.last);
        free(launcher);
        return false;
    }

    struct strings hosts = {0};
    /* A launcher on this very node may have come by loopback, and so shows no network. */
    const bool knows_network = !launcher || address_list_own(launcher, &hosts);
    if (hosts.count == 0)
        strings_add(&hosts, "127.0.0.1");
    char own_name[MAX_HOST_NAME + 1] = "";
    gethostname(own_name, sizeof own_name - 1);
    agent->host.address = xstrdup(knows_network ? hosts.items[0] : own_name);
    agent->address = address_format(&hosts, listener_port(agent->listener));
    strings_free(&hosts);
    free(launcher);
    return true;
}

static void on_hub_frame(void *owner, const struct frame *frame)
{
    struct adoption_wait *wait = owner;
    struct channel *link = wait->link;
    wait->link = NULL;
    wait->called(wait->agent, link, frame);
}

static void on_hub_closed(void *owner, int cause)
{
    (void)cause;
    struct adoption_wait *wait = owner;
    channel_destroy(wait->link);
    wait->link = NULL;
}

static void on_hub_linked(void *owner, struct channel *link)
{
    static const struct channel_handlers handlers = {on_hub_frame, on_hub_closed};
    struct adoption_wait *wait = owner;
    wait->link = link;
    channel_hand_over(link, "hub", &handlers, wait);
    channel_send(link, &(struct frame){LINK_CALLBACK, 0, wait->number, wait->number, {0}});
}

static void take_request(struct adoption_wait *wait, const char *line)
{
    const struct agent *agent = wait->agent;
    struct callback_request request;
    if (wait->dial || !callback_request_parse(line, &request) ||
        strcmp(request.address, agent->address) != 0)
        return;
    char *launcher = find_launcher();
    if (!launcher)
        return;
    char *address = address_format(&(struct strings){.items = &launcher, .count = 1}, request.port);
    const struct secret secret = secret_for_listener(&agent->briefing.secret, CALLBACK_LISTENER);
    wait->number = request.agent;
    wait->dial = dial_start(agent->loop, address, &secret, "hub", on_hub_linked, wait);
    free(address);
    free(launcher);
}

static void on_bootstrap_input(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    struct adoption_wait *wait = watcher->data;
    struct buffer *text = &wait->requests;
    const ssize_t got = read(watcher->fd, buffer_reserve(text, READ_SIZE), READ_SIZE);
    if (got <= 0) {
        ev_break(loop, EVBREAK_ALL);
        return;
    }
    text->length += (size_t)got;
    for (char *end; (end = memchr(text->data, '\n', text->length));) {
        *end = '\0';
        take_request(wait, text->data);
        buffer_drop(text, (size_t)(end + 1 - text->data));
    }
}

static void on_timeout(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)timer, (void)events;
    ev_break(loop, EVBREAK_ALL);
}

struct adoption_wait *adoption_wait_start(struct agent *agent, listener_callback *called)
{
    struct adoption_wait *wait = xcalloc(1, sizeof *wait);
    *wait = (struct adoption_wait){.agent = agent, .called = called};
    ev_io_init(&wait->bootstrap, on_bootstrap_input, STDIN_FILENO, EV_READ);
    wait->bootstrap.data = wait;
    ev_io_start(agent->loop, &wait->bootstrap);
    ev_timer_init(&wait->timeout, on_timeout, agent->briefing.timeout, 0);
    ev_timer_start(agent->loop, &wait->timeout);
    return wait;
}

void adoption_wait_end(struct adoption_wait *wait)
{
    ev_io_stop(wait->agent->loop, &wait->bootstrap);
    ev_timer_stop(wait->agent->loop, &wait->timeout);
    dial_destroy(wait->dial);
    channel_destroy(wait->link);
    buffer_free(&wait->requests);
    free(wait);
}
