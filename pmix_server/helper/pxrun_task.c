/* pxrun-task: what srun starts as each task when it carries out pxrun's plan.
 *
 * By the time this runs, Slurm and its plugins have put it in the step's cgroup and perhaps in a
 * container. It calls the node's step server, and forks whatever that orders: the rank, and its
 * prolog and epilog. They get the server's pipes, so nothing passes through here but the news of
 * their ends. When the server hangs up, this ends as the rank did, for Slurm's accounts.
 *
 * It is linked statically, and uses nothing but the C library. */
#include "common/error.h"
#include "pmix_server/step/helper_messages.h"
#include "pmix_server/step/witness.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct helper_process {
    int socket;
    pid_t server;
    pid_t rank; /* the first process that was ordered; 0 until then */
    bool rank_has_ended;
    int rank_status;
    struct witness witness;
};

static _Noreturn void give_up(const char *what)
{
    fprintf(stderr, HELPER_PROGRAM_NAME ": %s: %s\n", what, strerror(errno));
    exit(STATUS_FAILED);
}

static void call_server(struct helper_process *helper, const char *name, const char *node)
{
    struct sockaddr_un address;
    const socklen_t length = helper_address(name, node, &address);
    helper->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (helper->socket < 0 || connect(helper->socket, (struct sockaddr *)&address, length) < 0)
        give_up("cannot reach pxrun's agent (a container must share the node's network)");

    struct ucred peer;
    if (getsockopt(helper->socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0)
        give_up("cannot tell who has answered");
    errno = EACCES;
    if (peer.uid != geteuid())
        give_up("another user has answered for pxrun's agent");
    helper->server = peer.pid;
}

/* In the new process. The setup's pointers, descriptors and limits were the server's. */
static void adapt_setup(struct forked_setup *setup, struct forked_shared *shared, const int fds[])
{
    setup->directory = forked_locate(shared, setup->directory);
    setup->argv = forked_locate_texts(shared, setup->argv);
    setup->binding.cpus.words = forked_locate(shared, setup->binding.cpus.words);
    setup->binding.memory_nodes.words = forked_locate(shared, setup->binding.memory_nodes.words);

    for (size_t i = 0; i < FORKED_FD_COUNT; i++)
        if (setup->fds[i] >= 0)
            setup->fds[i] = *fds++;

    for (int i = 0; i < RLIM_NLIMITS; i++) {
        struct rlimit limit;
        getrlimit(i, &limit);
        const rlim_t wanted = setup->limits[i].rlim_cur;
        limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
        setup->limits[i] = limit;
        setup->sets_limit[i] = true;
    }
}

static void answer(int fd, pid_t pid)
{
    send(fd, &(struct fork_answer){pid, errno}, sizeof(struct fork_answer), MSG_NOSIGNAL);
}

static _Noreturn void run_process(const struct helper_process *helper, pid_t parent,
                                  const int fds[])
{
    struct stat file = {0};
    fstat(fds[ORDER_MAPPING], &file);
    struct forked_shared *shared =
        mmap(NULL, (size_t)file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fds[ORDER_MAPPING], 0);
    answer(fds[ORDER_ANSWER], shared == MAP_FAILED ? -1 : getpid());
    if (shared == MAP_FAILED)
        _exit(STATUS_FAILED);

    struct forked_setup *setup = forked_locate(shared, shared->setup);
    adapt_setup(setup, shared, fds + ORDER_FIRST_OF_SETUP);
    setup->parent = parent;
    setup->server = helper->server;
    if (setup->fds[FORKED_PAUSE] >= 0)
        close(fds[ORDER_ANSWER]);
    close(helper->socket);
    /* Slurm and its plugins may have left some ignored. */
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    forked_run(setup, shared);
}

/* The step server waits for the end of those that came with its order. They are the lowest that
 * were free, and so below the witness's own. */
static void close_order_fds(int witness_fd)
{
    for (int fd = STDERR_FILENO + 1; fd < witness_fd; fd++)
        close(fd);
}

/* Returns false once the server has hung up. */
static bool take_order(struct helper_process *helper)
{
    struct fork_order order = {0};
    int fds[ORDER_MOST_FDS];
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof fds)];
    } control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&order, sizeof order},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (recvmsg(helper->socket, &message, MSG_CMSG_CLOEXEC) <= 0)
        return false;
    errno = EPROTO;
    if (order.setup_size != sizeof(struct forked_setup))
        give_up("pxrun was replaced while its agents ran; run pxrun --stop");
    errno = EMFILE;
    if (message.msg_flags & MSG_CTRUNC ||
        control.header.cmsg_len < CMSG_LEN(ORDER_FIRST_OF_SETUP * sizeof *fds))
        give_up("cannot receive the task's descriptors");
    const size_t size = control.header.cmsg_len - CMSG_LEN(0);
    memcpy(fds, CMSG_DATA(&control.header), size);

    if (order.needs_witness && !helper->rank)
        witness_start(&helper->witness, close_order_fds);
    const pid_t self = getpid(), pid = fork();
    if (pid == 0)
        run_process(helper, self, fds);
    if (pid < 0)
        answer(fds[ORDER_ANSWER], -1);
    else if (!helper->rank)
        helper->rank = pid;
    for (size_t i = 0; i < size / sizeof *fds; i++)
        close(fds[i]);
    return true;
}

static void report(const struct helper_process *helper, const struct helper_report *news)
{
    send(helper->socket, news, sizeof *news, MSG_NOSIGNAL);
}

/* A child that waits to be reaped, 0 if all of them live, or -1 if there is none. */
static pid_t next_to_reap(void)
{
    siginfo_t child = {0};
    return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 ? child.si_pid : -1;
}

static void report_witnessed(struct helper_process *helper)
{
    const uint64_t seen = witness_ask(&helper->witness);
    for (int number = 1; number < NSIG; number++)
        if (seen >> (number - 1) & 1)
            report(helper, &(struct helper_report){.signal = number});
}

static void reap(struct helper_process *helper)
{
    struct helper_report news = {0};
    while ((news.pid = next_to_reap()) > 0) {
        news.group = getpgid(news.pid);
        wait4(news.pid, &news.wait_status, WNOHANG, &news.usage);
        if (WIFSTOPPED(news.wait_status)) {
            /* It is held for a debugger, and was traced only to stop it here. */
            // NOLINTNEXTLINE(performance-no-int-to-ptr): ptrace takes the signal that way
            ptrace(PTRACE_DETACH, news.pid, NULL, (void *)(intptr_t)SIGSTOP);
        } else if (news.pid == helper->rank && !helper->rank_has_ended) {
            helper->rank_has_ended = true;
            helper->rank_status = news.wait_status;
        }
        report_witnessed(helper);
        news.has_children = next_to_reap() >= 0;
        report(helper, &news);
    }
}

static void take_signal(struct helper_process *helper, int signals)
{
    struct signalfd_siginfo info;
    if (read(signals, &info, sizeof info) != sizeof info)
        return;
    if (info.ssi_signo == SIGCHLD)
        reap(helper);
    else
        report(helper, &(struct helper_report){.signal = (int)info.ssi_signo});
}

static _Noreturn void end_as_rank(struct helper_process *helper)
{
    witness_stop(&helper->witness);
    if (!helper->rank)
        exit(STATUS_FAILED);
    if (!helper->rank_has_ended) {
        kill(-helper->rank, SIGKILL);
        kill(helper->rank, SIGKILL);
        waitpid(helper->rank, &helper->rank_status, 0);
    }
    if (!WIFSIGNALED(helper->rank_status))
        exit(WEXITSTATUS(helper->rank_status));

    const int number = WTERMSIG(helper->rank_status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    prctl(PR_SET_DUMPABLE, 0); /* the rank has left the core that matters */
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    exit(STATUS_SIGNALLED + number); /* the first process of a container survives that */
}

int main(int argc, char *argv[])
{
    const char *node = getenv("SLURMD_NODENAME");
    if (argc != 2 || !node) {
        fputs(HELPER_PROGRAM_NAME ": only pxrun starts this program\n", stderr);
        return STATUS_USAGE;
    }

    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    const int signals = signalfd(-1, &all, SFD_CLOEXEC);
    if (signals < 0)
        give_up("cannot watch for signals");
    prctl(PR_SET_NAME, HELPER_PROGRAM_NAME);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    struct helper_process helper = {0};
    call_server(&helper, argv[1], node);
    for (;;) {
        struct pollfd watched[] = {{helper.socket, POLLIN, 0}, {signals, POLLIN, 0}};
        poll(watched, 2, -1);
        if (watched[1].revents)
            take_signal(&helper, signals);
        if (watched[0].revents && !take_order(&helper))
            end_as_rank(&helper);
    }
}
