/* The hub and the agents take calls only from their own hosts and their own user. From elsewhere,
 * srun starts a pxrun on one of the job's nodes, which makes that call and copies bytes between the
 * socket and its standard streams. So Slurm decides who gets in, it takes no open port, and the
 * client stays where the user's terminal and files are. */
#include "launcher/slurm/relay.h"

#include "common/memory.h"
#include "common/number.h"
#include "common/process.h"
#include "launcher/slurm/command.h"
#include "launcher/slurm/hub_socket.h"
#include "launcher/slurm/variables.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A site's prologs may print before it. One byte follows: whether there is a hub. */
#define GREETING "pxrun relays:"
enum { HAS_HUB = 'y', HAS_NO_HUB = 'n' };
enum { NOTE_SECONDS = 10, FINISH_SECONDS = 5 };

static void copy(int from, int to)
{
    static char bytes[1 << 16];
    for (ssize_t length; (length = read(from, bytes, sizeof bytes)) != 0;)
        if (length < 0 ? errno != EINTR : !write_all(to, bytes, (size_t)length))
            return;
}

/* A process for each direction, so that a full one holds up no signal in the other. */
static void copy_both_ways(int hub)
{
    const pid_t upward = fork();
    if (upward == 0) {
        copy(STDIN_FILENO, hub);
        shutdown(hub, SHUT_RDWR);
        _exit(0);
    }
    if (upward < 0)
        return;
    copy(hub, STDOUT_FILENO);
    kill(upward, SIGKILL);
    waitpid(upward, NULL, 0);
}

/* It always succeeds, as a failure would show in the job's DerivedExitCode. */
int relay_serve(char *const words[])
{
    if (!words[0] || !words[1] || !words[2])
        return STATUS_USAGE;
    /* Slurm sends a job's signals to all its steps. Even at the end, the hub's words must get out.
     */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    const struct job job = {.id = words[0], .socket_name = words[1]};
    const int hub = hub_socket_call(&job, strcmp(words[2], "asks") == 0);
    printf(GREETING "%c", hub >= 0 ? HAS_HUB : HAS_NO_HUB);
    fflush(stdout);
    if (hub >= 0) {
        fcntl(hub, F_SETFL, 0);
        copy_both_ways(hub);
    }
    return 0;
}

static bool build_command(const struct job *job, const char *node, bool only_asks,
                          struct strings *argv, struct error *error)
{
    char *srun = slurm_find_srun(NULL, error);
    if (!srun)
        return false;
    strings_adopt(argv, srun);
    strings_split(argv,
                  "--job-name=pxrun-relay --overlap --nodes=1 --ntasks=1 --cpus-per-task=1 "
                  "--gres=none --cpu-bind=none --mpi=none --unbuffered --quiet --chdir=/ "
                  "--prolog=none --epilog=none --propagate=NONE --wait=0",
                  " ");
    strings_adopt(argv, xasprintf("--jobid=%s", job->id));
    strings_adopt(argv, xasprintf("--nodelist=%s", node));
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return fail_errno(error, "cannot find this program's own file");
    strings_adopt(argv, self);
    strings_add_all(argv, (char *const[]){RELAY_WORD, job->id, job->socket_name,
                                          only_asks ? "asks" : "runs", NULL});
    return true;
}

/* In a session of its own, where Ctrl-C does not reach it. */
static bool start_srun(const struct strings *argv, int complaints, struct relay *relay,
                       struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, "cannot make a socket");
    struct strings environment = {0};
    slurm_agents_environment(true, &environment);
    const struct subprocess srun = {.argv = argv->items,
                                    .environment = environment.items,
                                    .fds = {ends[1], ends[1], complaints},
                                    .own_session = true};
    relay->srun = subprocess_start(&srun, error);
    relay->fd = ends[0];
    close(ends[1]);
    strings_free(&environment);
    return relay->srun > 0;
}

/* Returns the byte after the greeting, or 0. It reads no further: the rest is the hub's. */
static char read_greeting(int fd, const struct job *job, const char *node)
{
    const double start = monotonic_seconds();
    const double limit = given_or(job->options.start_timeout, DEFAULT_START_TIMEOUT);
    bool has_noted = false;
    for (size_t matched = 0; monotonic_seconds() < start + limit;) {
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, 1000) > 0) {
            char byte;
            if (read(fd, &byte, 1) != 1)
                return 0;
            if (matched == strlen(GREETING))
                return byte;
            matched = byte == GREETING[matched] ? matched + 1 : byte == GREETING[0];
        } else if (!has_noted && monotonic_seconds() > start + NOTE_SECONDS) {
            fprintf(stderr,
                    "pxrun: waiting for Slurm to start a step of job %s on %s, for up to %g s "
                    "(--start-timeout)\n",
                    job->id, node, limit);
            has_noted = true;
        }
    }
    return 0;
}

static bool fail_with_complaints(int complaints, const struct job *job, const char *node,
                                 struct error *error)
{
    char text[1024] = "";
    const ssize_t length = pread(complaints, text, sizeof text - 1, 0);
    if (length > 0 && text[length - 1] == '\n')
        text[length - 1] = '\0';
    return fail(error, "cannot reach job %s on %s: %s", job->id, node,
                *text ? text : "Slurm started no step there in time (--start-timeout)");
}

bool relay_open(const struct job *job, const char *node, bool only_asks, struct relay *relay,
                struct error *error)
{
    *relay = (struct relay){.fd = -1};
    struct strings argv = {0};
    int complaints = memfd_create("pxrun-relay", MFD_CLOEXEC);
    bool good = build_command(job, node, only_asks, &argv, error) &&
                start_srun(&argv, complaints, relay, error);
    const int answer = good ? read_greeting(relay->fd, job, node) : 0;
    if (good && !answer) {
        kill(relay->srun, SIGTERM);
        good = fail_with_complaints(complaints, job, node, error);
    }
    if (answer == HAS_HUB) {
        set_nonblocking(relay->fd);
        hub_socket_offer(fcntl(relay->fd, F_DUPFD_CLOEXEC, 0));
    } else {
        relay_close(relay);
    }
    close_once(&complaints);
    strings_free(&argv);
    return good;
}

void relay_close(struct relay *relay)
{
    enum { PAUSE_MICROSECONDS = 2000 };
    if (relay->fd >= 0)
        shutdown(relay->fd, SHUT_RDWR);
    close_once(&relay->fd);
    const double deadline = monotonic_seconds() + FINISH_SECONDS;
    while (relay->srun > 0 && waitpid(relay->srun, NULL, WNOHANG) == 0 &&
           monotonic_seconds() < deadline)
        usleep(PAUSE_MICROSECONDS);
    relay->srun = 0;
}
