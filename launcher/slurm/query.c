/* A query reads the child's pipe to its end, and then asks for the child's status until there is
 * one. Both happen within microseconds of each other, and so the owner need not pass SIGCHLD on. */
#include "launcher/slurm/query.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10, LONGEST_OUTPUT = 256 << 20 };

static const double FIRST_PAUSE = 0.0002, LONGEST_PAUSE = 0.5;

struct query {
    struct ev_loop *loop;
    char *name;
    pid_t pid; /* also its process group; not above 0 unless it is yet to be waited for */
    double seconds;
    ev_io readable;
    ev_timer deadline, pause;
    struct buffer output;
    struct error error; /* its text is empty while all is well */
    query_callback *done;
    void *owner;
};

static void stop_reading(struct query *query)
{
    ev_io_stop(query->loop, &query->readable);
    close_once(&query->readable.fd);
}

static void kill_child(const struct query *query)
{
    if (query->pid <= 0)
        return;
    kill(-query->pid, SIGKILL);
    kill(query->pid, SIGKILL); /* it may not have made its group yet */
}

static void destroy(struct query *query)
{
    stop_reading(query);
    ev_timer_stop(query->loop, &query->deadline);
    ev_timer_stop(query->loop, &query->pause);
    buffer_free(&query->output);
    free(query->name);
    free(query);
}

static void finish(struct query *query)
{
    const bool failed = *query->error.text;
    log_debug("%s: %s", query->name, failed ? query->error.text : "answered");
    query->done(query->owner, buffer_text(&query->output), failed ? &query->error : NULL);
    destroy(query);
}

static void describe_failure(struct query *query, int wait_status)
{
    struct buffer *output = &query->output;
    if (output->length > 0 && output->data[output->length - 1] == '\n')
        output->length--;
    char *how = describe_end(wait_status);
    fail(&query->error, "%s %s%s%.1000s", query->name, how, output->length > 0 ? ": " : "",
         buffer_text(output));
    free(how);
}

static void await_status(struct query *query)
{
    int wait_status = 0;
    if (query->pid > 0 && waitpid(query->pid, &wait_status, WNOHANG) == 0) {
        query->pause.repeat = MIN(MAX(2 * query->pause.repeat, FIRST_PAUSE), LONGEST_PAUSE);
        ev_timer_again(query->loop, &query->pause);
        return;
    }
    if (wait_status != 0 && !*query->error.text)
        describe_failure(query, wait_status);
    finish(query);
}

static void on_pause_over(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    await_status(timer->data);
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    struct query *query = watcher->data;
    struct buffer *output = &query->output;
    const ssize_t got = read(watcher->fd, buffer_reserve(output, READ_SIZE), READ_SIZE);
    if (got < 0 && would_block())
        return;
    if (got > 0) {
        output->length += (size_t)got;
        if (output->length <= LONGEST_OUTPUT)
            return;
        fail(&query->error, "%s printed more than %d MiB", query->name, LONGEST_OUTPUT >> 20);
        kill_child(query);
    }
    stop_reading(query);
    await_status(query);
}

/* A child that hangs on a file system may not even die of SIGKILL, so this waits for nothing. */
static void on_deadline(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct query *query = timer->data;
    kill_child(query);
    fail(&query->error, "%s gave no answer within %g s", query->name, query->seconds);
    finish(query);
}

/* Sets *writer to the child's end of the pipe, or to -1 with the query's error. */
static struct query *create(struct ev_loop *loop, const char *name, double seconds,
                            query_callback *done, void *owner, int *writer)
{
    struct query *query = xcalloc(1, sizeof *query);
    *query = (struct query){
        .loop = loop, .name = xstrdup(name), .seconds = seconds, .done = done, .owner = owner};
    int ends[2] = {-1, -1};
    if (pipe2(ends, O_CLOEXEC) < 0)
        fail_errno(&query->error, "cannot start %s", name);
    *writer = ends[1];
    ev_io_init(&query->readable, on_readable, ends[0], EV_READ);
    ev_timer_init(&query->deadline, on_deadline, seconds, 0);
    ev_timer_init(&query->pause, on_pause_over, 0, 0);
    query->readable.data = query->deadline.data = query->pause.data = query;
    return query;
}

static struct query *watch(struct query *query, int writer)
{
    close_once(&writer);
    if (query->pid <= 0) {
        ev_timer_start(query->loop, &query->pause); /* reports the error from the loop */
        return query;
    }
    set_nonblocking(query->readable.fd);
    ev_io_start(query->loop, &query->readable);
    ev_timer_start(query->loop, &query->deadline);
    return query;
}

struct query *query_command(struct ev_loop *loop, char *const argv[], char *const environment[],
                            double seconds, query_callback *done, void *owner)
{
    int writer;
    struct query *query = create(loop, argv[0], seconds, done, owner, &writer);
    const struct subprocess command = {
        .argv = argv, .environment = environment, .fds = {-1, writer, writer}, .own_session = true};
    if (writer >= 0)
        query->pid = subprocess_start(&command, &query->error);
    return watch(query, writer);
}

static _Noreturn void run_in_child(bool (*function)(struct buffer *output), int writer)
{
    close_other_descriptors(writer);
    close(STDIN_FILENO); /* the hub's socket, which must not outlive the hub */
    struct buffer output = {0};
    const bool succeeded = function(&output);
    _exit(succeeded && write_all(writer, output.data, output.length) ? 0 : STATUS_FAILED);
}

struct query *query_function(struct ev_loop *loop, const char *name,
                             bool (*function)(struct buffer *output), double seconds,
                             query_callback *done, void *owner)
{
    int writer;
    struct query *query = create(loop, name, seconds, done, owner, &writer);
    if (writer >= 0) {
        query->pid = fork();
        if (query->pid == 0)
            run_in_child(function, writer);
        if (query->pid < 0)
            fail_errno(&query->error, "cannot start %s", name);
    }
    return watch(query, writer);
}

void query_cancel(struct query *query)
{
    if (!query)
        return;
    kill_child(query);
    destroy(query);
}
