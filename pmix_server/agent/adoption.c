#include "pmix_server/agent/adoption.h"

#include "common/memory.h"
#include "wire/transport/address.h"
#include "wire/transport/dial.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { READ_SIZE = 4096 };

/* An agent has one. */
static struct adoption_line {
    struct agent *agent;
    const struct adoption_handlers *handlers;
    struct secret private_key;
    ev_io bootstrap; /* standard input */
    struct buffer requests;

    /* Of a call to the hub. */
    uint32_t number;
    struct dial *dial;
    struct channel *link;
} line_to_hub;

/* The address of the host whose srun or ssh started this agent, or NULL. The caller frees it. */
static char *find_launcher(void)
{
    const char *address = getenv("SLURM_LAUNCH_NODE_IPADDR");
    if (!address)
        address = getenv("SSH_CONNECTION");
    return address ? xstrndup(address, strcspn(address, " ")) : NULL;
}

static bool open_listener(struct agent *agent, const struct public_key *key, struct error *error)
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
    agent->address = address_format(&hosts, listener_port(agent->listener), key);
    strings_free(&hosts);
    free(launcher);
    return true;
}

static void hang_up(struct adoption_line *line)
{
    dial_destroy(line->dial);
    channel_destroy(line->link);
    line->dial = NULL;
    line->link = NULL;
}

static void on_hub_frame(void *owner, const struct frame *frame)
{
    struct adoption_line *line = owner;
    struct channel *link = line->link;
    line->link = NULL;
    hang_up(line);
    line->handlers->called(line->agent, link, frame);
}

static void on_hub_closed(void *owner, int cause)
{
    (void)cause;
    hang_up(owner);
}

static void on_hub_linked(void *owner, struct channel *link)
{
    static const struct channel_handlers handlers = {on_hub_frame, on_hub_closed};
    struct adoption_line *line = owner;
    line->link = link;
    channel_hand_over(link, "hub", &handlers, line);
    channel_send(link, &(struct frame){LINK_CALLBACK, 0, line->number, line->number, {0}});
}

static void take_request(struct adoption_line *line, const char *text)
{
    const struct agent *agent = line->agent;
    struct callback_request request;
    struct secret secret;
    if (!callback_request_parse(text, &request) || strcmp(request.address, agent->address) != 0 ||
        !secret_unseal(&request.secret, &line->private_key, &secret))
        return;
    char *launcher = find_launcher();
    if (!launcher)
        return;
    char *address =
        address_format(&(struct strings){.items = &launcher, .count = 1}, request.port, NULL);
    hang_up(line);
    line->number = request.agent;
    line->dial = dial_start(agent->loop, address, &secret, "hub", on_hub_linked, line);
    free(address);
    free(launcher);
}

static void on_bootstrap_input(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    struct adoption_line *line = watcher->data;
    struct buffer *text = &line->requests;
    const ssize_t got = read(watcher->fd, buffer_reserve(text, READ_SIZE), READ_SIZE);
    if (got <= 0) {
        ev_io_stop(loop, watcher);
        line->handlers->ended(line->agent);
        return;
    }
    text->length += (size_t)got;
    for (char *end; (end = memchr(text->data, '\n', text->length));) {
        *end = '\0';
        take_request(line, text->data);
        buffer_drop(text, (size_t)(end + 1 - text->data));
    }
}

/* The hub has got through by itself, so a call to it would go on for nothing. */
static void on_called(void *owner, struct channel *link, const struct frame *frame)
{
    struct adoption_line *line = owner;
    if (frame->type == AGENT_ADOPT)
        hang_up(line);
    line->handlers->called(line->agent, link, frame);
}

bool adoption_listen(struct agent *agent, const struct adoption_handlers *handlers,
                     struct error *error)
{
    struct adoption_line *line = &line_to_hub;
    *line = (struct adoption_line){.agent = agent, .handlers = handlers};
    struct public_key public_key;
    keys_create(&line->private_key, &public_key);
    if (!open_listener(agent, &public_key, error))
        return false;
    const struct secret secret =
        secret_of_own_listener(&line->private_key, &agent->briefing.job_key, agent->address);
    listener_start(agent->listener, &secret, on_called, line);
    ev_io_init(&line->bootstrap, on_bootstrap_input, STDIN_FILENO, EV_READ);
    line->bootstrap.data = line;
    ev_io_start(agent->loop, &line->bootstrap);
    return true;
}
