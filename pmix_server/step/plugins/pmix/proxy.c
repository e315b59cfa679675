#include "pmix_server/step/plugins/pmix/proxy.h"

#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/step/plugins/pmix/accept_shim.h"
#include "pmix_server/step/plugins/pmix/libpmix.h"

#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

enum { RELAY_SIZE = 64 << 10 };

/* Longer than a step takes to end once a rank has died. */
static const double DISCONNECT_DELAY = 3;

struct pmix_proxy {
    struct server *server;
    ev_io listener;
    struct sockaddr_in address;
};

/* One direction of a relay. It reads only while it has nothing left to write. */
struct pump {
    struct relay *relay;
    ev_io source, target;
    struct buffer bytes;
};

struct relay {
    struct ev_loop *loop;
    struct pump from_task, to_task;
    ev_timer closing;
};

static void stop_pump(struct pump *pump)
{
    ev_io_stop(pump->relay->loop, &pump->source);
    ev_io_stop(pump->relay->loop, &pump->target);
    buffer_free(&pump->bytes);
}

static void on_closing_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct relay *relay = timer->data;
    close(relay->to_task.source.fd);
    free(relay);
}

static void end_relay(struct relay *relay)
{
    stop_pump(&relay->from_task);
    stop_pump(&relay->to_task);
    close(relay->from_task.source.fd);
    ev_timer_init(&relay->closing, on_closing_due, DISCONNECT_DELAY, 0);
    relay->closing.data = relay;
    ev_timer_start(relay->loop, &relay->closing);
}

static void on_target_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    struct pump *pump = watcher->data;
    const ssize_t sent =
        send(watcher->fd, pump->bytes.data, pump->bytes.length, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0 && !would_block()) {
        end_relay(pump->relay);
        return;
    }
    buffer_drop(&pump->bytes, (size_t)MAX(sent, 0));
    ev_io_stop(loop, pump->bytes.length > 0 ? &pump->source : &pump->target);
    ev_io_start(loop, pump->bytes.length > 0 ? &pump->target : &pump->source);
}

static void switch_on(int fd, int tcp_option)
{
    const int on = 1;
    setsockopt(fd, IPPROTO_TCP, tcp_option, &on, sizeof on);
}

static void on_source_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct pump *pump = watcher->data;
    const ssize_t got =
        recv(watcher->fd, buffer_reserve(&pump->bytes, RELAY_SIZE), RELAY_SIZE, MSG_DONTWAIT);
    if (got <= 0) {
        if (got == 0 || !would_block())
            end_relay(pump->relay);
        return;
    }
    pump->bytes.length = (size_t)got;
    if (pump == &pump->relay->from_task)
        switch_on(watcher->fd, TCP_QUICKACK);
    on_target_writable(loop, &pump->target, events);
}

static void start_pump(struct pump *pump, struct relay *relay, int source, int target)
{
    pump->relay = relay;
    ev_io_init(&pump->source, on_source_readable, source, EV_READ);
    ev_io_init(&pump->target, on_target_writable, target, EV_WRITE);
    pump->source.data = pump->target.data = pump;
    ev_io_start(relay->loop, &pump->source);
}

/* Looks up the caller's own end of the connection. */
static bool ask_who_calls(const struct pmix_proxy *proxy, const struct sockaddr_in *caller,
                          bool *is_this_user, struct error *error)
{
    const struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {
        {.nlmsg_len = sizeof question,
         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
         .nlmsg_flags = NLM_F_REQUEST},
        {.sdiag_family = AF_INET,
         .sdiag_protocol = IPPROTO_TCP,
         .idiag_states = ~0U,
         .id = {.idiag_sport = caller->sin_port,
                .idiag_dport = proxy->address.sin_port,
                .idiag_src = {caller->sin_addr.s_addr},
                .idiag_dst = {proxy->address.sin_addr.s_addr},
                .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}},
    };
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer = {0};
    int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    const bool asked = fd >= 0 && send(fd, &question, sizeof question, 0) > 0 &&
                       recv(fd, &answer, sizeof answer, 0) > 0;
    if (!asked)
        fail_errno(error, "cannot ask the kernel who calls the PMIx server");
    close_once(&fd);
    *is_this_user = answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
                    answer.body.idiag_state == TCP_ESTABLISHED && answer.body.idiag_inode != 0 &&
                    answer.body.idiag_uid == geteuid();
    return asked;
}

static bool admit(struct pmix_proxy *proxy, int fd, struct error *error)
{
    unsigned libpmix_port;
    int inner;
    if (!libpmix_start(proxy->server, &libpmix_port, error) ||
        (inner = accept_shim_connect(libpmix_port, error)) < 0)
        return false;
    switch_on(fd, TCP_NODELAY);
    struct relay *relay = xcalloc(1, sizeof *relay);
    relay->loop = proxy->server->loop;
    start_pump(&relay->from_task, relay, fd, inner);
    start_pump(&relay->to_task, relay, inner, fd);
    return true;
}

static bool answer_call(struct pmix_proxy *proxy, struct error *error)
{
    struct sockaddr_in caller = {0};
    socklen_t length = sizeof caller;
    const int fd = accept4(proxy->listener.fd, (struct sockaddr *)&caller, &length, SOCK_CLOEXEC);
    if (fd < 0)
        return would_block() || errno == ECONNABORTED ||
               fail_errno(error, "cannot accept a PMIx connection (see ulimit -n)");
    bool is_this_user;
    const bool answered = ask_who_calls(proxy, &caller, &is_this_user, error) &&
                          (!is_this_user || admit(proxy, fd, error));
    if (!answered || !is_this_user)
        close(fd);
    return answered;
}

static void on_caller(struct ev_loop *loop, ev_io *listener, int events)
{
    (void)events;
    struct pmix_proxy *proxy = listener->data;
    struct error error;
    if (!answer_call(proxy, &error)) {
        ev_io_stop(loop, listener);
        server_fault(proxy->server, &error);
    }
}

struct pmix_proxy *pmix_proxy_open(struct server *server, struct error *error)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &length) < 0) {
        fail_errno(error, "cannot listen for PMIx clients");
        close_once(&fd);
        return NULL;
    }
    struct pmix_proxy *proxy = xcalloc(1, sizeof *proxy);
    *proxy = (struct pmix_proxy){.server = server, .address = address};
    ev_io_init(&proxy->listener, on_caller, fd, EV_READ);
    proxy->listener.data = proxy;
    ev_io_start(server->loop, &proxy->listener);
    return proxy;
}

unsigned pmix_proxy_port(const struct pmix_proxy *proxy)
{
    return ntohs(proxy->address.sin_port);
}
