#include "wire/transport/dial.h"

#include "common/memory.h"
#include "common/process.h"
#include "wire/transport/address.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

static const double HEAD_START = 0.1, RETRY_INTERVAL = 1;
/* After that the kernel would wait ever longer between its own tries. */
enum { RETRIES_LEFT_TO_KERNEL = 4 };

struct dial_attempt {
    struct dial *dial;
    const char *host;
    struct channel *link; /* NULL between tries */
    ev_timer timer;
    unsigned age; /* of the link, in retry intervals */
    int failure;  /* of the last try, or 0 */
};

struct dial {
    struct ev_loop *loop;
    struct strings hosts;
    char *port;
    struct secret secret;
    const char *peer;
    dial_callback *linked;
    void *owner;
    struct dial_attempt *attempts; /* one for each host */
};

static void hang_up(struct dial_attempt *attempt)
{
    channel_destroy(attempt->link);
    attempt->link = NULL;
}

static void stop_all(struct dial *dial)
{
    for (size_t i = 0; i < dial->hosts.count; i++) {
        ev_timer_stop(dial->loop, &dial->attempts[i].timer);
        hang_up(&dial->attempts[i]);
    }
}

/* The frame is LINK_ACCEPTED. That it decrypts is all that matters. */
static void on_frame(void *owner, const struct frame *frame)
{
    (void)frame;
    struct dial_attempt *attempt = owner;
    struct dial *dial = attempt->dial;
    struct channel *link = attempt->link;
    attempt->link = NULL;
    stop_all(dial);
    dial->linked(dial->owner, link);
}

static void on_closed(void *owner, int cause)
{
    struct dial_attempt *attempt = owner;
    attempt->failure = cause ? cause : ECONNRESET;
    hang_up(attempt);
}

static int start_connecting(const char *host, const char *port)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM,
                                   .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV};
    struct addrinfo *found;
    if (getaddrinfo(host, port, &hints, &found) != 0) {
        errno = EADDRNOTAVAIL;
        return -1;
    }
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && connect(fd, found->ai_addr, found->ai_addrlen) < 0 && errno != EINPROGRESS)
        close_once(&fd);
    freeaddrinfo(found);
    return fd;
}

static void try_host(struct dial_attempt *attempt)
{
    static const struct channel_handlers handlers = {on_frame, on_closed};
    const struct dial *dial = attempt->dial;
    const int fd = start_connecting(attempt->host, dial->port);
    if (fd < 0) {
        attempt->failure = errno;
        return;
    }
    attempt->age = 0;
    attempt->link = channel_create(dial->loop, fd, dial->peer, &handlers, attempt);
    channel_encrypt(attempt->link, &dial->secret, ROLE_DIALER);
}

/* Whether the peer's kernel has taken the call and the greeting. */
static bool is_connected(const struct dial_attempt *attempt)
{
    struct tcp_info info;
    socklen_t length = sizeof info;
    return attempt->link &&
           getsockopt(channel_socket(attempt->link), IPPROTO_TCP, TCP_INFO, &info, &length) == 0 &&
           info.tcpi_state == TCP_ESTABLISHED && info.tcpi_retransmits == 0;
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct dial_attempt *attempt = timer->data;
    if (attempt->link && ++attempt->age > RETRIES_LEFT_TO_KERNEL && !is_connected(attempt)) {
        attempt->failure = ETIMEDOUT;
        hang_up(attempt);
    }
    if (!attempt->link)
        try_host(attempt);
}

struct dial *dial_start(struct ev_loop *loop, const char *address, const struct secret *secret,
                        const char *peer, dial_callback *linked, void *owner)
{
    struct dial *dial = xcalloc(1, sizeof *dial);
    *dial = (struct dial){
        .loop = loop, .secret = *secret, .peer = peer, .linked = linked, .owner = owner};
    dial->port = address_parse(address, &dial->hosts);
    dial->attempts = xcalloc(dial->hosts.count, sizeof *dial->attempts);
    for (size_t i = 0; i < dial->hosts.count; i++) {
        struct dial_attempt *attempt = &dial->attempts[i];
        *attempt = (struct dial_attempt){.dial = dial, .host = dial->hosts.items[i]};
        ev_timer_init(&attempt->timer, on_timer, (double)i * HEAD_START, RETRY_INTERVAL);
        attempt->timer.data = attempt;
        ev_timer_start(loop, &attempt->timer);
    }
    return dial;
}

void dial_destroy(struct dial *dial)
{
    if (!dial)
        return;
    stop_all(dial);
    strings_free(&dial->hosts);
    free(dial->attempts);
    free(dial->port);
    free(dial);
}

int dial_obstacle(const struct dial *dial)
{
    for (size_t i = 0; i < dial->hosts.count; i++)
        if (is_connected(&dial->attempts[i]) && dial->attempts[i].failure != ECONNRESET)
            return 0;
    if (dial->hosts.count > 0 && dial->attempts[0].failure)
        return dial->attempts[0].failure;
    return ETIMEDOUT;
}

char *dial_describe_failure(const char *address, int obstacle)
{
    char *where = address_describe(address);
    char *text = xasprintf("at %s (%s); if a firewall is in the way, name ports that it lets "
                           "through with --port-range",
                           where, strerror(obstacle));
    free(where);
    return text;
}
