#include "pmix_server/step/witness.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Only a witness that somebody has stopped takes this long. Its answer is read the next time. */
enum { ANSWER_SECONDS = 1 };

static _Noreturn void testify(int socket)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    for (char question; read(socket, &question, sizeof question) > 0;) {
        uint64_t seen = 0;
        for (int number; (number = sigtimedwait(&all, NULL, &(struct timespec){0})) > 0;)
            seen |= UINT64_C(1) << (number - 1);
        send(socket, &seen, sizeof seen, MSG_NOSIGNAL);
    }
    _exit(0);
}

static _Noreturn void be_parent(int socket)
{
    prctl(PR_SET_NAME, "pxrun-witness");
    const pid_t child = fork();
    if (child == 0)
        testify(socket);
    close(socket);
    if (child > 0)
        waitpid(child, NULL, 0);
    _exit(0);
}

void witness_start(struct witness *witness, void (*close_others)(int kept_fd))
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return;
    /* A fork that ends with no SIGCHLD, so that it never counts as something left running. */
    const pid_t parent = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (parent == 0) {
        close(ends[0]);
        if (close_others)
            close_others(ends[1]);
        be_parent(ends[1]);
    }
    close(ends[1]);
    if (parent < 0) {
        close(ends[0]);
        return;
    }
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = ANSWER_SECONDS},
               sizeof(struct timeval));
    *witness = (struct witness){parent, ends[0]};
    witness_ask(witness); /* it exists before any task does */
}

void witness_stop(struct witness *witness)
{
    if (!witness->parent)
        return;
    close(witness->socket);
    kill(witness->parent, SIGKILL);
    waitpid(witness->parent, NULL, __WCLONE);
    *witness = (struct witness){0};
}

uint64_t witness_ask(struct witness *witness)
{
    if (!witness->parent)
        return 0;
    uint64_t seen = 0, answer;
    while (recv(witness->socket, &answer, sizeof answer, MSG_DONTWAIT) > 0)
        seen |= answer;

    send(witness->socket, "?", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    ssize_t got;
    do
        got = recv(witness->socket, &answer, sizeof answer, 0);
    while (got < 0 && errno == EINTR); /* the job was suspended */
    if (got == 0)
        witness_stop(witness);
    return got > 0 ? seen | answer : seen;
}
