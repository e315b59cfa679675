#include "launcher/hub/agents/links.h"

#include "common/hostlist.h"
#include "common/memory.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { FLUSH_SECONDS = 1 };

struct links {
    struct ev_loop *loop;
    const struct job_nodes *nodes;
    size_t agent_count, address_count;
    char **addresses; /* NULL until that agent answers */
    uint32_t node_timeout;
    struct tree *tree;
};

struct links *links_create(struct ev_loop *loop, const struct job_nodes *nodes)
{
    struct links *links = xcalloc(1, sizeof *links);
    *links = (struct links){.loop = loop, .nodes = nodes};
    while (links->agent_count < nodes->count && !nodes->items[links->agent_count]->lost)
        links->agent_count++;
    links->addresses = xcalloc(links->agent_count + 1, sizeof *links->addresses);
    return links;
}

void links_destroy(struct links *links)
{
    if (!links)
        return;
    links_flush(links);
    tree_destroy(links->tree);
    for (size_t i = 0; i < links->agent_count; i++)
        free(links->addresses[i]);
    free(links->addresses);
    free(links);
}

void links_set_address(struct links *links, size_t agent, const char *address)
{
    assert(!links_has_address(links, agent));
    links->addresses[agent] = xstrdup(address);
    links->address_count++;
}

bool links_has_address(const struct links *links, size_t agent)
{
    assert(agent < links->agent_count);
    return links->addresses[agent] != NULL;
}

bool links_has_all_addresses(const struct links *links)
{
    return links->address_count == links->agent_count;
}

void links_dial(struct links *links, const struct secret *secret,
                const struct tree_settings *settings, tree_receiver *receive, void *owner)
{
    assert(links_has_all_addresses(links) && !links->tree);
    const struct strings addresses = {.items = links->addresses, .count = links->agent_count};
    links->node_timeout = settings->node_timeout;
    links->tree = tree_create(links->loop, secret, settings, 0, &addresses, receive, owner);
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

void links_describe_loss(const struct links *links, uint32_t first, uint32_t last,
                         struct agent_loss loss, struct error *error)
{
    assert(first <= last && last < links->agent_count);
    const char *name = links->nodes->items[first]->name;
    if (loss.loss == LOSS_SILENT)
        fail(error, "lost node %s: it cannot be reached, or was silent for %u s (--node-timeout)",
             name, links->node_timeout);
    else if (loss.loss == LOSS_CRASHED)
        fail(
            error,
            "lost the agent on %s: it crashed with signal %d (%s); --debug-dir=DIR keeps its stack",
            name, loss.signal, strsignal(loss.signal));
    else if (loss.loss == LOSS_LEFT)
        fail(error, "lost the agent on %s: it was told to end", name);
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
