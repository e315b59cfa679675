#include "pmix_server/step/plugins/loopback.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/proctree.h"

#include <dirent.h>
#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Looks up the caller's own end of the connection. Leaves *inode 0 unless this user holds it. */
static bool ask_who_calls(const struct loopback *loopback, const struct sockaddr_in *address,
                          ino_t *inode, struct error *error)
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
         .id = {.idiag_sport = address->sin_port,
                .idiag_dport = htons(loopback->port),
                .idiag_src = {address->sin_addr.s_addr},
                .idiag_dst = {htonl(INADDR_LOOPBACK)},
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
        fail_errno(error, "cannot ask the kernel who calls the %s server", loopback->protocol);
    close_once(&fd);
    if (answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
        answer.body.idiag_state == TCP_ESTABLISHED && answer.body.idiag_uid == geteuid())
        *inode = answer.body.idiag_inode;
    return asked;
}

static bool answer_call(const struct loopback *loopback, struct error *error)
{
    struct sockaddr_in address = {0};
    socklen_t length = sizeof address;
    struct caller caller = {
        .fd = accept4(loopback->listener.fd, (struct sockaddr *)&address, &length, SOCK_CLOEXEC)};
    if (caller.fd < 0)
        return would_block() || errno == ECONNABORTED ||
               fail_errno(error, "cannot accept a %s connection (see ulimit -n)",
                          loopback->protocol);

    const bool asked = ask_who_calls(loopback, &address, &caller.inode, error);
    if (caller.inode == 0) {
        log_debug("dropping a %s connection that is not this user's", loopback->protocol);
        close(caller.fd);
        return asked;
    }
    const int on = 1;
    setsockopt(caller.fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    loopback->admit(loopback->server, caller);
    return true;
}

static void on_caller(struct ev_loop *loop, ev_io *listener, int events)
{
    (void)loop, (void)events;
    struct loopback *loopback = listener->data;
    struct error error;
    if (!answer_call(loopback, &error)) {
        loopback_pause(loopback);
        server_fault(loopback->server, &error);
    }
}

static bool start_listening(struct loopback *loopback, struct error *error)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &length) < 0) {
        fail_errno(error, "cannot listen for %s clients", loopback->protocol);
        close_once(&fd);
        return false;
    }
    loopback->port = ntohs(address.sin_port);
    ev_io_init(&loopback->listener, on_caller, fd, EV_READ);
    loopback->listener.data = loopback;
    return true;
}

bool loopback_open(struct loopback *loopback, struct server *server, struct error *error)
{
    if (loopback->port == 0 && !start_listening(loopback, error))
        return false;
    loopback->server = server;
    ev_io_start(server->loop, &loopback->listener);
    return true;
}

void loopback_pause(struct loopback *loopback)
{
    if (ev_is_active(&loopback->listener))
        ev_io_stop(loopback->server->loop, &loopback->listener);
}

static bool holds_socket(pid_t pid, ino_t inode)
{
    char *path = xasprintf("/proc/%d/fd", pid);
    char *wanted = xasprintf("socket:[%ju]", (uintmax_t)inode);
    bool found = false;
    DIR *descriptors = opendir(path);
    for (const struct dirent *entry; !found && descriptors && (entry = readdir(descriptors));) {
        char target[64] = "";
        found = readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target - 1) > 0 &&
                strcmp(target, wanted) == 0;
    }
    if (descriptors)
        closedir(descriptors);
    free(wanted);
    free(path);
    return found;
}

bool caller_is_in_shell(const struct caller *caller, const struct task *task)
{
    return task->server->launch.pty && !holds_socket(task->pid, caller->inode);
}

static bool is_task(const void *task, const struct process_entry *entry)
{
    return entry->pid == ((const struct task *)task)->pid;
}

/* Parents come first in the tree, so the first to hold a socket has not just inherited it. */
bool callers_are_one_process(const struct caller *earlier, const struct caller *later,
                             const struct task *task)
{
    if (holds_socket(task->pid, later->inode))
        return holds_socket(task->pid, earlier->inode);
    struct proctree tree = {0};
    proctree_read(&tree);
    const size_t count = proctree_select(&tree, is_task, task);
    size_t first = 0;
    while (first < count && !holds_socket(tree.entries[first].pid, earlier->inode))
        first++;
    const bool are_one = first < count && holds_socket(tree.entries[first].pid, later->inode);
    proctree_free(&tree);
    return are_one;
}
