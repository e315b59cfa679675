/* salloc is a poor parent for a step: it ignores SIGTERM, takes the terminal from the rest of a
 * pipeline, and returns 0 for a command that was killed. So it runs as a child instead, in a
 * session of its own. Its command is a second pxrun, the holder, whose standard input and output
 * are a socket to this one. The holder sends its variables, and waits for a status or the socket's
 * end. */
#include "launcher/slurm/new_job.h"

#include "common/memory.h"
#include "common/process.h"
#include "launcher/slurm/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHUNK = 4096, RESEND_MILLISECONDS = 250, RELEASE_SECONDS = 60 };

/* Before the variables, as a plugin of salloc's may print too. They end with an empty one. */
static const char MARK[] = "pxrun holds the job";

struct new_job {
    pid_t salloc;
    int holder;   /* the socket */
    int messages; /* salloc's standard error */
    struct buffer line;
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

/* Returns false at the end. */
static bool read_more(int fd, struct buffer *buffer)
{
    const ssize_t length = read(fd, buffer_reserve(buffer, CHUNK), CHUNK);
    if (length > 0)
        buffer->length += (size_t)length;
    return length > 0 || (length < 0 && errno == EINTR);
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

static void pass_on_messages(struct new_job *job)
{
    if (!read_more(job->messages, &job->line))
        close_once(&job->messages);
    for (char *end; (end = strchr(buffer_text(&job->line), '\n'));) {
        *end = '\0';
        if (!is_routine(job, job->line.data))
            fprintf(stderr, "%s\n", job->line.data);
        buffer_drop(&job->line, (size_t)(end + 1 - job->line.data));
    }
}

/* The signal that it gets when this process dies takes a job out of the queue. */
static void become_salloc(char *const argv[], int holder, int messages, pid_t parent)
{
    signals_reset();
    if (setsid() < 0 || prctl(PR_SET_PDEATHSIG, SIGTERM) < 0 || getppid() != parent ||
        dup2(holder, STDIN_FILENO) < 0 || dup2(holder, STDOUT_FILENO) < 0 ||
        dup2(messages, STDERR_FILENO) < 0)
        _exit(STATUS_FAILED);
    execvp(argv[0], argv);
    static const char complaint[] =
        "pxrun: there is no job, and " SLURM_SALLOC " cannot be run to get one. Put it on PATH, or "
        "add --bootstrap=local to use this very machine\n";
    write_all(STDERR_FILENO, complaint, strlen(complaint));
    _exit(STATUS_FAILED);
}

static bool start_salloc(struct new_job *job, const struct strings *options)
{
    int sockets[2] = {-1, -1}, pipe_ends[2] = {-1, -1};
    char *self = realpath("/proc/self/exe", NULL);
    struct strings argv = {0};
    strings_split(&argv, SLURM_SALLOC " --no-bell --wait-all-nodes=1", " ");
    strings_add_all(&argv, options->items);
    strings_add_all(&argv, (char *const[]){self, NEW_JOB_HOLDER_WORD, NULL});
    const pid_t parent = getpid();
    if (self && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 &&
        pipe2(pipe_ends, O_CLOEXEC) == 0)
        job->salloc = fork();
    if (job->salloc == 0)
        become_salloc(argv.items, sockets[1], pipe_ends[1], parent);
    if (job->salloc < 0)
        perror("pxrun: cannot start " SLURM_SALLOC);
    job->holder = sockets[0];
    job->messages = pipe_ends[0];
    close_once(&sockets[1]);
    close_once(&pipe_ends[1]);
    strings_free(&argv);
    free(self);
    return job->salloc > 0;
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
    bool granted = false, is_open = true;
    while (is_open && !granted && !*ending_signal) {
        struct pollfd fds[] = {
            {job->messages, POLLIN, 0}, {job->holder, POLLIN, 0}, {signals, POLLIN, 0}};
        poll(fds, LENGTH_OF(fds), -1);
        if (fds[0].revents)
            pass_on_messages(job);
        if (fds[2].revents) {
            *ending_signal = signals_next(signals);
        } else if (fds[1].revents) {
            is_open = read_more(job->holder, &received);
            granted = is_open && adopt_variables(&received);
        }
    }
    buffer_free(&received);
    return granted;
}

/* salloc overlooks a signal that comes while it submits the job, so `cancels` repeats it. */
static int await_salloc(struct new_job *job, bool cancels)
{
    close_once(&job->holder);
    const double deadline = monotonic_seconds() + RELEASE_SECONDS;
    while (job->messages >= 0 && monotonic_seconds() < deadline) {
        if (cancels)
            kill(job->salloc, SIGTERM);
        if (poll(&(struct pollfd){job->messages, POLLIN, 0}, 1, RESEND_MILLISECONDS) > 0)
            pass_on_messages(job);
    }
    int status = W_EXITCODE(STATUS_FAILED, 0);
    if (job->messages >= 0)
        fprintf(stderr, "pxrun: " SLURM_SALLOC " is still giving the job back; see squeue\n");
    else
        waitpid(job->salloc, &status, 0);
    return shell_status(status);
}

static void destroy(struct new_job *job)
{
    close_once(&job->holder);
    close_once(&job->messages);
    buffer_free(&job->line);
    free(job);
}

struct new_job *new_job_get(const struct strings *salloc_options, int *status)
{
    struct new_job *job = xcalloc(1, sizeof *job);
    job->salloc = -1;
    sigset_t before;
    sigprocmask(SIG_SETMASK, NULL, &before);
    int signals = watch_ending_signals(), ending_signal = 0;
    *status = STATUS_FAILED;
    const bool started = start_salloc(job, salloc_options);
    if (!started || !await_job(job, signals, &ending_signal)) {
        job->is_given_back = ending_signal != 0;
        if (started)
            *status = await_salloc(job, ending_signal != 0);
        *status = ending_signal ? STATUS_SIGNALLED + ending_signal : MAX(*status, STATUS_FAILED);
        destroy(job);
        job = NULL;
    }
    close_once(&signals);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return job;
}

void new_job_release(struct new_job *job, int status)
{
    job->is_given_back = true;
    send(job->holder, &(unsigned char){(unsigned char)status}, 1, MSG_NOSIGNAL);
    await_salloc(job, false);
    destroy(job);
}
