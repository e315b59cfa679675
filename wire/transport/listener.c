#include "wire/transport/listener.h"

#include "common/memory.h"
#include "common/process.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_CALLERS = 64,
    SECONDS_LEFT_TO_KERNEL = 60, /* for a caller that says nothing */
};
static const double PAUSE_WITHOUT_DESCRIPTORS = 0.1;

struct unproven_caller {
    struct listener *listener;
    struct channel *link;
};

struct listener {
    struct ev_loop *loop;
    ev_io readable;
    ev_timer pause;
    unsigned port;
    struct secret secret;
    listener_callback *called;
    void *owner;
    struct unproven_caller callers[MAX_CALLERS];
    size_t next_caller;
};

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* Only the holder of the secret can make a frame that decrypts. */
static void on_frame(void *owner, const struct frame *frame)
{
    struct unproven_caller *caller = owner;
    struct channel *link = caller->link;
    caller->link = NULL;
    caller->listener->called(caller->listener->owner, link, frame);
}

static void on_closed(void *owner, int cause)
{
    (void)cause;
    struct unproven_caller *caller = owner;
    channel_destroy(caller->link);
    caller->link = NULL;
}

/* Strangers push out only each other, so a crowd cannot keep one of the job's waiting. */
static struct unproven_caller *make_room(struct listener *listener)
{
    struct unproven_caller *caller = NULL;
    for (size_t tries = 0; tries < MAX_CALLERS; tries++) {
        caller = &listener->callers[listener->next_caller++ % MAX_CALLERS];
        if (!caller->link || !channel_is_greeted(caller->link))
            break;
    }
    channel_destroy(caller->link);
    return caller;
}

static void on_caller(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    static const struct channel_handlers handlers = {on_frame, on_closed};
    struct listener *listener = watcher->data;
    const int fd = accept4(watcher->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0) {
        if (errno == EMFILE || errno == ENFILE) {
            ev_io_stop(loop, watcher);
            ev_timer_again(loop, &listener->pause);
        }
        return;
    }
    struct unproven_caller *caller = make_room(listener);
    *caller =
        (struct unproven_caller){listener, channel_create(loop, fd, "caller", &handlers, caller)};
    channel_encrypt(caller->link, &listener->secret, ROLE_LISTENER);
    channel_send(caller->link, &(struct frame){.type = LINK_ACCEPTED});
}

static void on_pause_over(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    struct listener *listener = timer->data;
    ev_timer_stop(loop, timer);
    ev_io_start(loop, &listener->readable);
}

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

/* One socket serves IPv4 and IPv6, where the host has the latter. */
static int open_socket(bool only_loopback, union socket_address *address)
{
    enum { TYPE = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC };
    const int fd = only_loopback ? -1 : socket(AF_INET6, TYPE, 0);
    if (fd >= 0) {
        set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
        address->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6};
        return fd;
    }
    address->v4 = (struct sockaddr_in){
        .sin_family = AF_INET, .sin_addr = {htonl(only_loopback ? INADDR_LOOPBACK : INADDR_ANY)}};
    return socket(AF_INET, TYPE, 0);
}

/* Returns the socket, and sets *port if that was 0. */
static int listen_on(bool only_loopback, unsigned *port)
{
    union socket_address address = {0};
    const int fd = open_socket(only_loopback, &address);
    if (fd < 0)
        return -1;
    set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
    set_option(fd, IPPROTO_TCP, TCP_DEFER_ACCEPT, SECONDS_LEFT_TO_KERNEL);

    in_port_t *field = &address.v6.sin6_port;
    if (address.any.sa_family == AF_INET)
        field = &address.v4.sin_port;
    *field = htons((uint16_t)*port);
    socklen_t length = sizeof address;
    if (bind(fd, &address.any, length) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, &address.any, &length) == 0) {
        *port = ntohs(*field);
        return fd;
    }
    const int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

struct listener *listener_open(struct ev_loop *loop, struct port_range range, bool only_loopback)
{
    for (unsigned tried = range.first; tried <= range.last; tried++) {
        unsigned port = tried;
        const int fd = listen_on(only_loopback, &port);
        if (fd < 0)
            continue;
        struct listener *listener = xcalloc(1, sizeof *listener);
        listener->loop = loop;
        listener->port = port;
        ev_io_init(&listener->readable, on_caller, fd, EV_READ);
        ev_timer_init(&listener->pause, on_pause_over, 0, PAUSE_WITHOUT_DESCRIPTORS);
        listener->readable.data = listener->pause.data = listener;
        return listener;
    }
    return NULL;
}

unsigned listener_port(const struct listener *listener)
{
    return listener->port;
}

void listener_start(struct listener *listener, const struct secret *secret,
                    listener_callback *called, void *owner)
{
    listener->secret = *secret;
    listener->called = called;
    listener->owner = owner;
    ev_io_start(listener->loop, &listener->readable);
}

void listener_close(struct listener *listener)
{
    if (!listener)
        return;
    for (size_t i = 0; i < MAX_CALLERS; i++)
        channel_destroy(listener->callers[i].link);
    ev_io_stop(listener->loop, &listener->readable);
    ev_timer_stop(listener->loop, &listener->pause);
    close(listener->readable.fd);
    free(listener);
}
