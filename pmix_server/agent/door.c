#include "pmix_server/agent/door.h"

#include "common/memory.h"
#include "common/process.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_CALLERS = 64 };

struct caller {
    struct door *door;
    struct channel *link;
};

struct door {
    struct ev_loop *loop;
    ev_io listener;
    struct secret secret;
    door_callback *entered;
    void *owner;
    char host[NI_MAXHOST];
    unsigned port;
    struct caller callers[MAX_CALLERS];
    size_t next_caller;
};

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* Only the holder of the secret can make a frame that decrypts. */
static void on_frame(void *owner, const struct frame *frame)
{
    struct caller *caller = owner;
    struct channel *link = caller->link;
    caller->link = NULL;
    caller->door->entered(caller->door->owner, link, frame);
}

static void on_closed(void *owner, int cause)
{
    (void)cause;
    struct caller *caller = owner;
    channel_destroy(caller->link);
    caller->link = NULL;
}

/* Strangers push out only each other, so a crowd cannot keep the parent waiting. */
static struct caller *make_room(struct door *door)
{
    struct caller *caller = NULL;
    for (size_t tries = 0; tries < MAX_CALLERS; tries++) {
        caller = &door->callers[door->next_caller++ % MAX_CALLERS];
        if (!caller->link || !channel_is_greeted(caller->link))
            break;
    }
    channel_destroy(caller->link);
    return caller;
}

static void on_caller(struct ev_loop *loop, ev_io *listener, int events)
{
    (void)events;
    static const struct channel_handlers handlers = {on_frame, on_closed};
    struct door *door = listener->data;
    const int fd = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return;
    struct caller *caller = make_room(door);
    *caller = (struct caller){door, channel_create(loop, fd, "parent", &handlers, caller)};
    channel_encrypt(caller->link, &door->secret, ROLE_LISTENER);
}

/* The address of the host that started this agent. */
static char *launcher_address(void)
{
    const char *by_srun = getenv("SLURM_LAUNCH_NODE_IPADDR");
    const char *by_ssh = getenv("SSH_CONNECTION");
    const char *address = by_srun ? by_srun : by_ssh ? by_ssh : "127.0.0.1";
    return xstrndup(address, strcspn(address, " "));
}

/* Connecting a UDP socket sends nothing, but shows which local address has the route. */
static bool find_own_address(union address *own, struct error *error)
{
    char *launcher = launcher_address();
    const struct addrinfo hints = {.ai_socktype = SOCK_DGRAM, .ai_flags = AI_NUMERICHOST};
    struct addrinfo *found = NULL;
    socklen_t length = sizeof *own;
    int fd = -1;
    const bool routed = getaddrinfo(launcher, "9", &hints, &found) == 0 &&
                        (fd = socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0)) >= 0 &&
                        connect(fd, found->ai_addr, found->ai_addrlen) == 0 &&
                        getsockname(fd, &own->any, &length) == 0;
    if (!routed)
        fail_errno(error, "no route to %s, where pxrun runs", launcher);
    close_once(&fd);
    if (found)
        freeaddrinfo(found);
    free(launcher);
    return routed;
}

static bool is_loopback(const union address *address)
{
    return address->any.sa_family == AF_INET
               ? ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
               : IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

static bool listen_in_range(struct door *door, union address *address,
                            const struct briefing *briefing, struct error *error)
{
    in_port_t *port =
        address->any.sa_family == AF_INET ? &address->v4.sin_port : &address->v6.sin6_port;
    for (unsigned tried = briefing->first_port; tried <= briefing->last_port; tried++) {
        int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd < 0)
            break;
        const int on = 1;
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
        /* The parent speaks first, so callers that say nothing can be left to the kernel. */
        setsockopt(fd, IPPROTO_TCP, TCP_DEFER_ACCEPT, &briefing->timeout, sizeof briefing->timeout);
        *port = htons((uint16_t)tried);
        socklen_t length = sizeof *address;
        if (bind(fd, &address->any, length) == 0 && listen(fd, SOMAXCONN) == 0 &&
            getsockname(fd, &address->any, &length) == 0) {
            door->port = ntohs(*port);
            ev_io_init(&door->listener, on_caller, fd, EV_READ);
            return true;
        }
        close_once(&fd);
    }
    if (!briefing->first_port)
        return fail_errno(error, "cannot listen on a TCP port");
    return fail_errno(error, "cannot listen on any port of --port-range=%u-%u",
                      briefing->first_port, briefing->last_port);
}

struct door *door_open(struct ev_loop *loop, const struct briefing *briefing,
                       door_callback *entered, void *owner, struct error *error)
{
    union address address = {0};
    if (!find_own_address(&address, error))
        return NULL;
    struct door *door = xcalloc(1, sizeof *door);
    *door =
        (struct door){.loop = loop, .secret = briefing->secret, .entered = entered, .owner = owner};
    getnameinfo(&address.any, sizeof address, door->host, sizeof door->host, NULL, 0,
                NI_NUMERICHOST);
    /* A launcher on this very node may have come by loopback, which no other node can use. */
    if (is_loopback(&address) && (getenv("SLURM_LAUNCH_NODE_IPADDR") || getenv("SSH_CONNECTION"))) {
        address = (union address){.any.sa_family = address.any.sa_family};
        gethostname(door->host, sizeof door->host - 1);
    }
    if (!listen_in_range(door, &address, briefing, error)) {
        free(door);
        return NULL;
    }
    door->listener.data = door;
    ev_io_start(loop, &door->listener);
    return door;
}

void door_close(struct door *door)
{
    if (!door)
        return;
    for (size_t i = 0; i < MAX_CALLERS; i++)
        channel_destroy(door->callers[i].link);
    ev_io_stop(door->loop, &door->listener);
    close(door->listener.fd);
    free(door);
}

const char *door_host(const struct door *door)
{
    return door->host;
}

unsigned door_port(const struct door *door)
{
    return door->port;
}
