/* The hub and the agents take calls only from their own hosts and their own user. From elsewhere,
 * srun starts a pxrun on one of the job's nodes, which makes that call and copies bytes between the
 * socket and its standard streams. So Slurm decides who gets in, it takes no open port, and the
 * client stays where the user's terminal and files are. */
#include "launcher/slurm/relay.h"

#include "common/memory.h"
#include "common/number.h"
#include "common/process.h"
#include "common/runner.h"
#include "launcher/slurm/executables.h"
#include "launcher/slurm/hub_socket.h"
#include "launcher/slurm/variables.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

static bool build_command(const struct job *job, const struct user_job *found, bool only_asks,
                          struct strings *argv, struct error *error)
{
    char *srun = slurm_find_srun(NULL, NULL, error);
    if (!srun)
        return false;
    strings_adopt(argv, srun);
    strings_split(argv,
                  "--job-name=pxrun-relay --overlap --nodes=1 --ntasks=1 --cpus-per-task=1 "
                  "--gres=none --cpu-bind=none --mpi=none --unbuffered --quiet --chdir=/ "
                  "--prolog=none --epilog=none --propagate=NONE --wait=0",
                  " ");
    strings_adopt(argv, xasprintf("--jobid=%s", job->id));
    strings_adopt(argv, xasprintf("--nodelist=%s", found->first_node));
    if (found->is_heterogeneous)
        strings_add(argv, "--het-group=0");
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return fail_errno(error, "cannot find this program's own file");
    strings_adopt(argv, self);
    strings_add_all(argv, (char *const[]){RELAY_WORD, job->id, job->socket_name,
                                          only_asks ? "asks" : "runs", NULL});
    return true;
}

static void on_srun_ended(void *owner, const struct runner_end *end)
{
    struct relay *relay = owner;
    relay->srun = NULL;
    if (end->error)
        relay->complaint = *end->error;
}

static bool start_srun(const struct strings *argv, struct relay *relay, struct error *error)
{
    static const struct runner_handlers handlers = {.ended = on_srun_ended};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, "cannot make a socket");
    struct strings environment = {0};
    slurm_agents_environment(true, &environment);
    const struct runner_spec srun = {.argv = argv->items,
                                     .name = SLURM_SRUN,
                                     .environment = environment.items,
                                     .fds = {ends[1], ends[1]},
                                     .own_session = true};
    relay->srun = runner_start(NULL, &srun, &handlers, relay);
    relay->fd = ends[0];
    close(ends[1]);
    strings_free(&environment);
    return true;
}

/* Returns the byte after the greeting, or 0. It reads no further: the rest is the hub's. */
static char read_greeting(struct relay *relay, const struct job *job, const char *node)
{
    const double start = monotonic_seconds();
    const double limit = given_or(job->options.start_timeout, DEFAULT_START_TIMEOUT);
    bool has_noted = false;
    for (size_t matched = 0; monotonic_seconds() < start + limit;) {
        struct pollfd output = {relay->fd, POLLIN, 0};
        if (!relay->srun || runner_wait(relay->srun, 1, &output, 1) || output.revents) {
            char byte;
            if (recv(relay->fd, &byte, 1, MSG_DONTWAIT) != 1)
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
    runner_forget(relay->srun, SIGTERM);
    relay->srun = NULL;
    fail(&relay->complaint, "Slurm started no step there in time (--start-timeout)");
    return 0;
}

bool relay_open(const struct job *job, const struct user_job *found, bool only_asks,
                struct relay *relay, struct error *error)
{
    *relay = (struct relay){.fd = -1, .complaint.text = "its step there ended without a word"};
    struct strings argv = {0};
    const bool started =
        build_command(job, found, only_asks, &argv, error) && start_srun(&argv, relay, error);
    strings_free(&argv);
    if (!started)
        return false;
    const char *node = found->first_node;
    const char answer = read_greeting(relay, job, node);
    if (answer == HAS_HUB) {
        set_nonblocking(relay->fd);
        hub_socket_offer(fcntl(relay->fd, F_DUPFD_CLOEXEC, 0));
        return true;
    }
    relay_close(relay);
    return answer ||
           fail(error, "cannot reach job %s on %s: %s", job->id, node, relay->complaint.text);
}

void relay_close(struct relay *relay)
{
    if (relay->fd >= 0)
        shutdown(relay->fd, SHUT_RDWR);
    close_once(&relay->fd);
    if (relay->srun && !runner_wait(relay->srun, FINISH_SECONDS, NULL, 0))
        runner_forget(relay->srun, 0);
    relay->srun = NULL;
}
