/* salloc is a poor parent for a step: it ignores SIGTERM, takes the terminal from the rest of a
 * pipeline, and returns 0 for a command that was killed. So it runs as a child instead, in a
 * session of its own. Its command is a second pxrun, the holder, whose standard input and output
 * are a socket to this one. The holder sends its variables, and waits for a status or the socket's
 * end. */
#include "launcher/slurm/new_job.h"

#include "common/memory.h"
#include "common/process.h"
#include "common/runner.h"
#include "launcher/slurm/executables.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CHUNK = 4096, RELEASE_SECONDS = 60 };
static const double RESEND_SECONDS = 0.25;

/* Before the variables, as a plugin of salloc's may print too. They end with an empty one. */
static const char MARK[] = "pxrun holds the job";

struct new_job {
    struct runner *salloc; /* NULL once it has ended */
    int status;
    int holder; /* the socket */
    bool is_given_back;
};

int new_job_hold(void)
{
    struct buffer text = {0};
    buffer_append(&text, MARK, sizeof MARK);
    for (char **entry = environ; *entry; entry++)
        if (**entry)
            buffer_append(&text, *entry, strlen(*entry) + 1);
    buffer_append(&text, "", 1);
    unsigned char status;
    const bool was_told =
        write_all(STDOUT_FILENO, text.data, text.length) && read(STDIN_FILENO, &status, 1) == 1;
    buffer_free(&text);
    return was_told ? status : STATUS_FAILED;
}

/* srun does not say these either. */
static bool is_routine(const struct new_job *job, const char *line)
{
    static const struct {
        const char *piece;
        bool only_if_given_back;
    } routine[] = {
        {": Pending job allocation", false}, {": Granted job allocation", false},
        {" are ready for job", false},       {": Relinquishing job allocation", false},
        {": Job allocation ", true},         {": Job aborted due to signal", true},
    };
    for (size_t i = 0; i < LENGTH_OF(routine); i++)
        if (strstr(line, routine[i].piece))
            return job->is_given_back || !routine[i].only_if_given_back;
    return false;
}

static void on_said(void *owner, int stream, char *line)
{
    (void)stream;
    if (!is_routine(owner, line))
        fprintf(stderr, "%s\n", line);
}

static void on_ended(void *owner, const struct runner_end *end)
{
    struct new_job *job = owner;
    job->salloc = NULL;
    job->status = shell_status(end->wait_status);
    if (job->status != STATUS_NOT_FOUND || job->is_given_back)
        return;
    job->status = STATUS_FAILED;
    fputs("pxrun: there is no job, and " SLURM_SALLOC " cannot be run to get one. Put it on PATH, "
          "or add --bootstrap=local to use this very machine\n",
          stderr);
}

/* The signal that it gets when this process dies takes a job out of the queue. */
static void start_salloc(struct new_job *job, const struct strings *options)
{
    static const struct runner_handlers handlers = {on_said, on_ended};
    int sockets[2];
    char *self = realpath("/proc/self/exe", NULL);
    if (!self || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0) {
        perror("pxrun: cannot start " SLURM_SALLOC);
        free(self);
        return;
    }
    struct strings argv = {0};
    strings_split(&argv, SLURM_SALLOC " --no-bell --wait-all-nodes=1", " ");
    strings_add_all(&argv, options->items);
    strings_add_all(&argv, (char *const[]){self, NEW_JOB_HOLDER_WORD, NULL});
    const struct runner_spec salloc = {.argv = argv.items,
                                       .fds = {sockets[1], sockets[1]},
                                       .own_session = true,
                                       .ends_with_parent = true};
    job->salloc = runner_start(NULL, &salloc, &handlers, job);
    job->holder = sockets[0];
    close(sockets[1]);
    strings_free(&argv);
    free(self);
}

/* Returns false until all have come. */
static bool adopt_variables(const struct buffer *received)
{
    const char *mark = memmem(received->data, received->length, MARK, sizeof MARK);
    if (!mark || memcmp(received->data + received->length - 2, "\0", 2) != 0)
        return false;
    for (const char *entry = mark + sizeof MARK; *entry; entry += strlen(entry) + 1) {
        const size_t length = strcspn(entry, "=");
        char *name = xstrndup(entry, length);
        if (entry[length])
            setenv(name, entry + length + 1, true);
        free(name);
    }
    return true;
}

static int watch_ending_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGQUIT);
    sigaddset(&signals, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup */
        sigaddset(&signals, SIGHUP);
    return signals_open(&signals);
}

/* Returns false if salloc gives up, or with the signal that ends the wait. */
static bool await_job(struct new_job *job, int signals, int *ending_signal)
{
    struct buffer received = {0};
    struct pollfd fds[] = {{job->holder, POLLIN, 0}, {signals, POLLIN, 0}};
    bool granted = false;
    while (job->salloc && !granted && !runner_wait(job->salloc, INFINITY, fds, LENGTH_OF(fds))) {
        if ((*ending_signal = signals_next(signals)))
            break;
        const ssize_t length = read(job->holder, buffer_reserve(&received, CHUNK), CHUNK);
        if (length <= 0)
            break;
        received.length += (size_t)length;
        granted = adopt_variables(&received);
    }
    buffer_free(&received);
    return granted;
}

/* salloc overlooks a signal that comes while it submits the job, so `cancels` repeats it. */
static int await_salloc(struct new_job *job, bool cancels)
{
    close_once(&job->holder);
    const double deadline = monotonic_seconds() + RELEASE_SECONDS;
    while (job->salloc && monotonic_seconds() < deadline) {
        if (cancels)
            runner_signal(job->salloc, SIGTERM);
        runner_wait(job->salloc, RESEND_SECONDS, NULL, 0);
    }
    if (job->salloc)
        fprintf(stderr, "pxrun: " SLURM_SALLOC " is still giving the job back; see squeue\n");
    runner_forget(job->salloc, 0);
    const int status = job->status;
    free(job);
    return status;
}

struct new_job *new_job_get(const struct strings *salloc_options, int *status)
{
    struct new_job *job = xcalloc(1, sizeof *job);
    job->holder = -1;
    sigset_t before;
    sigprocmask(SIG_SETMASK, NULL, &before);
    int signals = watch_ending_signals(), ending_signal = 0;
    start_salloc(job, salloc_options);
    if (!await_job(job, signals, &ending_signal)) {
        job->is_given_back = ending_signal != 0;
        *status = await_salloc(job, ending_signal != 0);
        *status = ending_signal ? STATUS_SIGNALLED + ending_signal : MAX(*status, STATUS_FAILED);
        job = NULL;
    }
    close_once(&signals);
    if (job)
        sigaddset(&before, SIGCHLD); /* the runner's, for as long as salloc runs */
    sigprocmask(SIG_SETMASK, &before, NULL);
    return job;
}

void new_job_release(struct new_job *job, int status)
{
    job->is_given_back = true;
    send(job->holder, &(unsigned char){(unsigned char)status}, 1, MSG_NOSIGNAL);
    await_salloc(job, false);
}
