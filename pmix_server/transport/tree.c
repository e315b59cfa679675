#include "pmix_server/transport/tree.h"

#include "common/memory.h"
#include "common/process.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

struct child {
    struct tree *tree;
    uint32_t first, last;
    struct channel *link;
    ev_timer undialled; /* reports a failure to dial from the loop, like any other loss */
};

struct tree {
    struct ev_loop *loop;
    tree_receiver *receive;
    void *owner;
    size_t child_count;
    struct child *children;
};

static void lose(struct child *child, struct agent_loss loss)
{
    channel_destroy(child->link);
    child->link = NULL;
    struct buffer payload = {0};
    message_encode(&(struct message){AGENT_LOST, .loss = loss}, &payload);
    const struct frame frame = {AGENT_LOST, 0, child->first, child->last, bytes_of(&payload)};
    child->tree->receive(child->tree->owner, &frame);
    buffer_free(&payload);
}

static void on_received(void *owner, const struct frame *frame)
{
    struct child *child = owner;
    struct message farewell;
    if (frame->type == AGENT_LEAVING && frame_decode(frame, &farewell))
        lose(child, farewell.loss);
    else if (child->first <= frame->first && frame->first <= frame->last &&
             frame->last <= child->last)
        child->tree->receive(child->tree->owner, frame);
}

static void on_closed(void *owner, int cause)
{
    const bool silent = cause == ETIMEDOUT || cause == EHOSTUNREACH || cause == ENETUNREACH;
    lose(owner, (struct agent_loss){.loss = silent ? LOSS_SILENT : LOSS_DIED});
}

static void on_undialled(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    lose(timer->data, (struct agent_loss){.loss = LOSS_SILENT});
}

static int dial(const char *address)
{
    const char *space = strchrnul(address, ' ');
    char *host = xstrndup(address, (size_t)(space - address));
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found;
    const bool resolved = *space && getaddrinfo(host, space + 1, &hints, &found) == 0;
    free(host);
    if (!resolved)
        return -1;
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && connect(fd, found->ai_addr, found->ai_addrlen) < 0 && errno != EINPROGRESS)
        close_once(&fd);
    freeaddrinfo(found);
    return fd;
}

/* `addresses` starts with the child's own. */
static void adopt(struct child *child, const struct secret *secret,
                  const struct tree_settings *settings, char **addresses)
{
    static const struct channel_handlers handlers = {on_received, on_closed};
    ev_timer_init(&child->undialled, on_undialled, 0, 0);
    child->undialled.data = child;
    const int fd = dial(addresses[0]);
    if (fd < 0) {
        ev_timer_start(child->tree->loop, &child->undialled);
        return;
    }
    child->link = channel_create(child->tree->loop, fd, "child", &handlers, child);
    channel_watch_peer(child->link, settings->node_timeout);
    channel_encrypt(child->link, secret, ROLE_DIALER);

    const struct strings below = {.items = addresses + 1, .count = child->last - child->first};
    channel_send_message(child->link, &(struct frame){.first = child->first, .last = child->last},
                         &(struct message){AGENT_ADOPT, .adoption = {*settings, below}});
}

struct tree *tree_create(struct ev_loop *loop, const struct secret *secret,
                         const struct tree_settings *settings, uint32_t first,
                         const struct strings *addresses, tree_receiver *receive, void *owner)
{
    struct tree *tree = xcalloc(1, sizeof *tree);
    *tree = (struct tree){loop, receive, owner, MIN(addresses->count, settings->width), NULL};
    tree->children = xcalloc(tree->child_count, sizeof *tree->children);
    for (size_t i = 0; i < tree->child_count; i++) {
        const size_t start = i * addresses->count / tree->child_count;
        const size_t end = (i + 1) * addresses->count / tree->child_count;
        struct child *child = &tree->children[i];
        child->tree = tree;
        child->first = first + (uint32_t)start;
        child->last = first + (uint32_t)end - 1;
        adopt(child, secret, settings, addresses->items + start);
    }
    return tree;
}

void tree_destroy(struct tree *tree)
{
    if (!tree)
        return;
    for (size_t i = 0; i < tree->child_count; i++) {
        ev_timer_stop(tree->loop, &tree->children[i].undialled);
        channel_destroy(tree->children[i].link);
    }
    free(tree->children);
    free(tree);
}

void tree_send(struct tree *tree, const struct frame *frame)
{
    for (size_t i = 0; i < tree->child_count; i++) {
        const struct child *child = &tree->children[i];
        if (child->link && frame->first <= child->last && child->first <= frame->last)
            channel_send(child->link, frame);
    }
}

void tree_flush(struct tree *tree, double seconds)
{
    for (size_t i = 0; i < tree->child_count; i++)
        if (tree->children[i].link)
            channel_flush(tree->children[i].link, seconds);
}

bool tree_has_links(const struct tree *tree)
{
    for (size_t i = 0; i < tree->child_count; i++)
        if (tree->children[i].link)
            return true;
    return false;
}

struct traffic tree_traffic(const struct tree *tree)
{
    struct traffic total = {0};
    for (size_t i = 0; i < tree->child_count; i++) {
        if (!tree->children[i].link)
            continue;
        const struct traffic traffic = channel_traffic(tree->children[i].link);
        total.frames += traffic.frames;
        total.bytes += traffic.bytes;
    }
    return total;
}
