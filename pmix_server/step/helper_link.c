#include "pmix_server/step/helper_link.h"

#include "common/buffer.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/cleanup.h"
#include "pmix_server/step/helper_messages.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/wait.h>
#include <unistd.h>

/* Only a helper that someone has stopped takes this long to fork. */
enum { ANSWER_SECONDS = 60 };

struct helper_child {
    LIST_ENTRY(helper_child) link;
    pid_t pid;
    pid_t inner_pid; /* differs in a container with a PID namespace */
};

struct helper {
    struct ev_loop *loop;
    const struct helper_handlers *handlers;
    void *owner;
    pid_t pid;
    ev_io readable; /* its descriptor is -1 once the helper is gone */
    struct strings environment;
    LIST_HEAD(, helper_child) processes;
    bool needs_witness;
    bool has_children; /* those, or what they have left running */
};

static void hang_up(struct helper *helper)
{
    ev_io_stop(helper->loop, &helper->readable);
    close_once(&helper->readable.fd);
    descendants_disown(helper->pid);
    helper->has_children = false;
}

static void take_status(struct helper *helper, struct helper_child *process, int wait_status,
                        const struct rusage *usage)
{
    const pid_t pid = process->pid;
    if (!WIFSTOPPED(wait_status)) {
        LIST_REMOVE(process, link);
        free(process);
    }
    helper->handlers->reaped(helper->owner, pid, pid, wait_status, usage);
}

static void take_report(struct helper *helper, const struct helper_report *report)
{
    if (report->signal) {
        log_debug("helper %d got signal %d", helper->pid, report->signal);
        if (report->signal > 0 && report->signal < NSIG)
            helper->handlers->signalled(helper->owner, helper, report->signal);
        return;
    }
    helper->has_children = report->has_children;
    struct helper_child *process;
    LIST_FOREACH (process, &helper->processes, link) {
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of LIST_REMOVE
        if (process->inner_pid == report->pid) {
            take_status(helper, process, report->wait_status, &report->usage);
            return;
        }
    }
    helper->handlers->reaped(helper->owner, -1, report->group, report->wait_status, &report->usage);
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    struct helper *helper = watcher->data;
    struct helper_report report;
    ssize_t got;
    while ((got = recv(watcher->fd, &report, sizeof report, MSG_DONTWAIT)) == sizeof report)
        take_report(helper, &report);
    if (got < 0 && would_block())
        return;

    log_debug("helper %d is gone", helper->pid);
    hang_up(helper);
    while (!LIST_EMPTY(&helper->processes))
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): LIST_REMOVE changes the head
        take_status(helper, LIST_FIRST(&helper->processes), W_EXITCODE(0, SIGKILL),
                    &(struct rusage){0});
}

struct helper *helper_create(struct ev_loop *loop, int socket, pid_t pid,
                             struct strings *environment, bool needs_witness,
                             const struct helper_handlers *handlers, void *owner)
{
    struct helper *helper = xcalloc(1, sizeof *helper);
    *helper = (struct helper){.loop = loop,
                              .handlers = handlers,
                              .owner = owner,
                              .pid = pid,
                              .needs_witness = needs_witness,
                              .environment = *environment};
    *environment = (struct strings){0};
    ev_io_init(&helper->readable, on_readable, socket, EV_READ);
    helper->readable.data = helper;
    ev_io_start(loop, &helper->readable);
    descendants_adopt(pid);
    return helper;
}

void helper_destroy(struct helper *helper)
{
    if (!helper)
        return;
    hang_up(helper);
    for (struct helper_child *next, *process = LIST_FIRST(&helper->processes); process;
         process = next) {
        next = LIST_NEXT(process, link);
        free(process);
    }
    strings_free(&helper->environment);
    free(helper);
}

const struct strings *helper_environment(const struct helper *helper)
{
    return &helper->environment;
}

bool helper_has_children(const struct helper *helper)
{
    return helper->has_children || !LIST_EMPTY(&helper->processes);
}

static bool send_order(const struct helper *helper, int mapping, int answer,
                       const int of_setup[FORKED_FD_COUNT])
{
    int fds[ORDER_MOST_FDS] = {[ORDER_MAPPING] = mapping, [ORDER_ANSWER] = answer};
    size_t count = ORDER_FIRST_OF_SETUP;
    for (size_t i = 0; i < FORKED_FD_COUNT; i++)
        if (of_setup[i] >= 0)
            fds[count++] = of_setup[i];

    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof fds)];
    } control = {.room = {0}};
    control.header.cmsg_len = CMSG_LEN(count * sizeof *fds);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), fds, count * sizeof *fds);
    struct fork_order order = {sizeof(struct forked_setup), helper->needs_witness};
    const struct msghdr message = {.msg_iov = &(struct iovec){&order, sizeof order},
                                   .msg_iovlen = 1,
                                   .msg_control = &control,
                                   .msg_controllen = CMSG_SPACE(count * sizeof *fds)};
    return sendmsg(helper->readable.fd, &message, MSG_NOSIGNAL) >= 0;
}

static ssize_t receive(int fd, struct msghdr *message)
{
    ssize_t got;
    do
        got = recvmsg(fd, message, 0);
    while (got < 0 && errno == EINTR); /* the job was suspended */
    return got;
}

static bool await_process(int fd, struct helper_child *process)
{
    struct fork_answer answer;
    struct ucred sender;
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof sender)];
    } control = {.room = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){&answer, sizeof answer},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    const ssize_t got = receive(fd, &message);
    if (got != sizeof answer) {
        errno = got < 0 ? ETIMEDOUT : EPIPE;
        return false;
    }
    memcpy(&sender, CMSG_DATA(&control.header), sizeof sender);
    *process = (struct helper_child){.pid = sender.pid, .inner_pid = answer.pid};
    receive(fd, &message); /* the end of the file */
    errno = answer.cause;
    return process->inner_pid > 0 && process->pid > 0;
}

pid_t helper_fork(struct helper *helper, int mapping, const int fds[FORKED_FD_COUNT], pid_t *pid)
{
    int ends[2];
    errno = EPIPE;
    if (helper->readable.fd < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    const struct timeval patience = {.tv_sec = ANSWER_SECONDS};
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(ends[0], SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
    const bool sent = send_order(helper, mapping, ends[1], fds);
    close(ends[1]);
    struct helper_child made;
    const bool exists = sent && await_process(ends[0], &made);
    close(ends[0]);
    if (!exists)
        return -1;

    struct helper_child *process = xcalloc(1, sizeof *process);
    *process = made;
    LIST_INSERT_HEAD(&helper->processes, process, link);
    *pid = made.pid;
    return made.inner_pid;
}
