/* The worker's thread opens every file, and writes and closes those that are on a disk, since no
 * flag keeps that from blocking. FIFOs and terminals are written from the loop, so that one
 * stalled reader holds up only its own tasks.
 *
 * A file has two buffers: the loop fills `pending` while `writing` is being written. */
#include "pmix_server/step/task_files.h"

#include "common/filename.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/tail.h"
#include "pmix_server/cleanup.h"
#include "pmix_server/proctree.h"
#include "pmix_server/step/worker.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FULL_SIZE = 128 << 10 };

/* After this long without progress the user is told. If the step is being ended, the file is
 * given up. */
static const double STALL_TIMEOUT = 3;

enum file_state {
    FILE_OPENING,
    FILE_IDLE,
    FILE_WRITING,
    FILE_CLOSING,
    FILE_CLOSED,
    FILE_FAILED,
};

struct file {
    STAILQ_ENTRY(file) entry;
    struct files *files;
    char *path;
    const struct task *writer; /* NULL if it has several */
    bool is_input, appends, is_lent;
    bool is_shared; /* with other nodes */
    enum file_state state;
    double last_progress;
    bool noted_stall;
    struct buffer pending;
    ev_io writable;
    struct worker_job job;

    /* The worker's, while it has the job. */
    int fd;
    char *real_path;
    bool is_regular, is_fifo, is_stream;
    struct buffer writing, tail;
    int cause; /* errno of a failure, or 0 */
};

struct task_files {
    struct file *input, *output[STREAM_COUNT];
};

struct files {
    struct server *server;
    void (*on_room)(struct server *server);
    STAILQ_HEAD(, file) all;
    struct task_files *by_task;
    size_t busy; /* files that are being opened, written or closed */
    ev_timer stall_check;
};

static bool is_busy(enum file_state state)
{
    return state == FILE_OPENING || state == FILE_WRITING || state == FILE_CLOSING;
}

static void set_state(struct file *file, enum file_state state)
{
    struct files *files = file->files;
    files->busy = files->busy + is_busy(state) - is_busy(file->state);
    file->state = state;
    file->last_progress = monotonic_seconds();
    if (files->busy > 0 && !ev_is_active(&files->stall_check))
        ev_timer_again(files->server->loop, &files->stall_check);
}

static void give_to_worker(struct file *file, void (*run)(void *), void (*done)(void *))
{
    file->job = (struct worker_job){.run = run, .done = done, .context = file};
    worker_add(file->files->server->worker, &file->job);
}

static void lose_output(struct file *file, const char *why)
{
    struct server *server = file->files->server;
    char *text = xasprintf("cannot write to %s: %s", file->path, why);
    server_send(server, &(struct message){NODE_OUTPUT_LOST, .text = {text}});
    free(text);
    ev_io_stop(server->loop, &file->writable);
    buffer_free(&file->pending);
    set_state(file, FILE_FAILED);
}

/* On NFS, nodes that append to one file overwrite each other, unless they hold its lock. */
static void lock_if_shared(const struct file *file, short type)
{
    if (file->is_shared && file->is_regular)
        fcntl(file->fd, F_OFD_SETLKW, &(struct flock){.l_type = type});
}

static void write_on_worker(void *context)
{
    struct file *file = context;
    lock_if_shared(file, F_WRLCK);
    if (!write_all(file->fd, file->writing.data, file->writing.length))
        file->cause = errno;
    lock_if_shared(file, F_UNLCK);
}

static void on_written(void *context);

static void start_writing(struct file *file)
{
    const struct buffer spare = file->writing;
    file->writing = file->pending;
    file->pending = (struct buffer){.data = spare.data, .capacity = spare.capacity};
    set_state(file, FILE_WRITING);
    if (file->is_stream)
        ev_io_start(file->files->server->loop, &file->writable);
    else
        give_to_worker(file, write_on_worker, on_written);
}

static void on_written(void *context)
{
    struct file *file = context;
    if (file->state == FILE_FAILED)
        return;
    if (file->cause)
        lose_output(file, strerror(file->cause));
    else if (file->pending.length > 0)
        start_writing(file);
    else
        set_state(file, FILE_IDLE);
    file->files->on_room(file->files->server);
}

static void on_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    struct file *file = watcher->data;
    const ssize_t written = write(file->fd, file->writing.data, file->writing.length);
    if (written >= 0) {
        buffer_drop(&file->writing, (size_t)written);
        file->last_progress = monotonic_seconds();
    } else if (!would_block()) {
        file->cause = errno;
    }
    if (file->cause || file->writing.length == 0) {
        ev_io_stop(loop, watcher);
        on_written(file);
    }
}

void file_write(struct file *file, struct bytes bytes)
{
    if (file->state == FILE_FAILED)
        return;
    /* Only a few words of pxrun's go this way, and they must come before the task's next. */
    if (file->is_lent) {
        if (file->state == FILE_IDLE && !write_all(file->fd, bytes.data, bytes.length))
            lose_output(file, strerror(errno));
        return;
    }
    buffer_append(&file->pending, bytes.data, bytes.length);
    if (file->state == FILE_IDLE)
        start_writing(file);
}

bool file_has_one_writer(const struct file *file)
{
    return file->writer && file->is_regular && !file->files->server->info.parent_step;
}

int file_lend(struct file *file)
{
    file->is_lent = true;
    return fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
}

bool file_is_lent(const struct file *file)
{
    return file->is_lent;
}

const char *file_path(const struct file *file)
{
    return file->path;
}

const struct buffer *file_tail(const struct file *file)
{
    static const struct buffer unknown;
    return file->state == FILE_CLOSED ? &file->tail : &unknown;
}

/* Compares the links in /proc, since stat() could wait for a server. */
static bool leads_to(pid_t pid, int fd, const char *start)
{
    char *link = xasprintf("/proc/%d/fd/%d", pid, fd);
    char target[PATH_MAX] = "";
    const bool matches =
        readlink(link, target, sizeof target - 1) > 0 && starts_with(target, start);
    free(link);
    return matches;
}

/* It was forked just now, and may yet take a pipe for its input. */
static bool is_newborn(pid_t pid)
{
    struct process_entry process;
    return process_entry_read(pid, &process) && process.is_forked && process.cpu_seconds == 0 &&
           strchr("RD", process.state);
}

static bool is_filter(const void *context, pid_t pid)
{
    const struct files *files = context;
    if (!is_newborn(pid) && !leads_to(pid, STDIN_FILENO, "pipe:"))
        return false;
    const struct file *file;
    STAILQ_FOREACH(file, &files->all, entry)
    {
        if (file->is_lent && file->real_path &&
            (leads_to(pid, STDOUT_FILENO, file->real_path) ||
             leads_to(pid, STDERR_FILENO, file->real_path)))
            return true;
    }
    return false;
}

bool files_have_filters(const struct files *files)
{
    return !STAILQ_EMPTY(&files->all) && some_descendant(is_filter, files);
}

bool file_is_full(const struct file *file)
{
    return file->pending.length >= FULL_SIZE;
}

static void open_on_worker(void *context)
{
    struct file *file = context;
    if (file->is_input)
        file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    else
        file->fd = filename_open_output(file->path, file->appends);
    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) < 0) {
        file->cause = errno;
        return;
    }
    file->is_regular = S_ISREG(status.st_mode);
    file->is_fifo = S_ISFIFO(status.st_mode);
    file->is_stream = !file->is_input && (file->is_fifo || isatty(file->fd));
    file->real_path = realpath(file->path, NULL);
}

static void on_opened(void *context)
{
    struct file *file = context;
    struct server *server = file->files->server;
    if (file->state == FILE_FAILED)
        return;
    set_state(file, file->cause ? FILE_FAILED : FILE_IDLE);
    if (file->cause && server->ending == ENDING_NONE) {
        struct error error;
        fail(&error, "cannot open %s: %s", file->path, strerror(file->cause));
        server_fault(server, &error);
    }
    if (file->is_stream) {
        set_nonblocking(file->fd);
        ev_io_set(&file->writable, file->fd, EV_WRITE);
    }
}

/* Further tries append, but a spare's own file may be left from another day. */
static bool must_append(const struct server *server, const struct route *route)
{
    struct strings new_nodes = {0};
    const char *list = plugin_option(&server->launch, "new-nodes");
    if (list && strstr(route->pattern, "%N"))
        strings_split(&new_nodes, list, ",");
    const bool is_new = strings_find(&new_nodes, server->host->name) < new_nodes.count;
    strings_free(&new_nodes);
    return route->appends || (server->launch.append && !is_new) ||
           server_inherits_file(server, route->pattern);
}

static struct file *open_file(struct files *files, const struct task *task,
                              const struct route *route, bool is_input)
{
    if (route->kind != ROUTE_FILE)
        return NULL;
    char *path = task_filename(task, route->pattern);
    struct file *file;
    STAILQ_FOREACH(file, &files->all, entry)
    {
        if (!is_input && !file->is_input && strcmp(file->path, path) == 0) {
            free(path);
            if (file->writer != task)
                file->writer = NULL;
            return file;
        }
    }
    file = xcalloc(1, sizeof *file);
    *file = (struct file){.files = files,
                          .path = path,
                          .writer = route->is_shared ? NULL : task,
                          .is_input = is_input,
                          .is_shared = route->is_shared,
                          .appends = must_append(files->server, route),
                          .state = FILE_CLOSED,
                          .fd = -1};
    ev_init(&file->writable, on_writable);
    file->writable.data = file;
    STAILQ_INSERT_TAIL(&files->all, file, entry);
    set_state(file, FILE_OPENING);
    give_to_worker(file, open_on_worker, on_opened);
    return file;
}

void files_open(struct files *files)
{
    const struct server *server = files->server;
    files->by_task = xcalloc(server->layout.task_count, sizeof *files->by_task);
    for (size_t i = 0; i < server->layout.task_count; i++) {
        const struct task *task = &server->tasks[i];
        struct task_files *own = &files->by_task[i];
        for (size_t stream = 0; stream < STREAM_COUNT; stream++)
            own->output[stream] = open_file(
                files, task, launch_output(&server->launch, task->slot->part, stream), false);
        own->input = open_file(files, task, &server->launch.input, true);
    }
}

bool files_are_idle(const struct files *files)
{
    return files->busy == 0;
}

int files_take_input(struct files *files, const struct task *task)
{
    struct file *file = files->by_task[task->local_rank].input;
    set_state(file, FILE_CLOSED);
    if (file->is_fifo)
        server_send(files->server, &(struct message){.type = NODE_READS_FIFO});
    return file->fd;
}

struct file *files_output(const struct files *files, const struct task *task, enum stream stream)
{
    return files->by_task[task->local_rank].output[stream];
}

/* Many programs take no notice when a write fails. If one did for lack of room, the file ends with
 * a whole block, and still cannot grow. Returns the errno value of that, or 0. */
static int why_cut_off(int fd)
{
    enum { SMALLEST_BLOCK = 512 };
    struct stat status;
    if (fstat(fd, &status) < 0 || status.st_size % SMALLEST_BLOCK != 0 ||
        fallocate(fd, FALLOC_FL_KEEP_SIZE, status.st_size, 1) == 0)
        return 0;
    return errno == ENOSPC || errno == EDQUOT ? errno : 0;
}

static void read_tail(struct file *file)
{
    int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    const off_t start = MAX(lseek(fd, 0, SEEK_END), TAIL_BYTES) - TAIL_BYTES;
    const ssize_t got = pread(fd, buffer_reserve(&file->tail, TAIL_BYTES), TAIL_BYTES, start);
    file->tail.length = (size_t)MAX(got, 0);
    close_once(&fd);
}

/* A network file system may tell of a full quota only now. */
static void close_on_worker(void *context)
{
    struct file *file = context;
    if (file->is_lent && file->writer->has_failed)
        read_tail(file);
    if (file->is_lent)
        file->cause = why_cut_off(file->fd);
    if (close(file->fd) < 0 && errno != EINTR)
        file->cause = errno;
}

static void on_closed(void *context)
{
    struct file *file = context;
    if (file->state == FILE_FAILED)
        return;
    if (file->cause)
        lose_output(file, strerror(file->cause));
    else
        set_state(file, FILE_CLOSED);
}

bool files_close(struct files *files)
{
    /* If no task ever started, the worker may be stuck, and there is nothing to lose. */
    const bool was_used = files->server->tasks && files->server->tasks[0].pid > 0;
    struct file *file;
    STAILQ_FOREACH(file, &files->all, entry)
    {
        if (!was_used) {
            set_state(file, FILE_FAILED);
        } else if (file->state == FILE_IDLE) {
            set_state(file, FILE_CLOSING);
            give_to_worker(file, close_on_worker, on_closed);
        }
    }
    return files_are_idle(files);
}

bool files_are_closed(const struct files *files)
{
    const struct file *file;
    STAILQ_FOREACH(file, &files->all, entry)
    if (file->state != FILE_CLOSED)
        return false;
    return true;
}

static bool is_stalled(const struct file *file)
{
    return is_busy(file->state) && monotonic_seconds() - file->last_progress > STALL_TIMEOUT;
}

bool files_are_stalled(const struct files *files)
{
    const struct file *file;
    STAILQ_FOREACH(file, &files->all, entry)
    if (is_stalled(file))
        return true;
    return false;
}

static void take_stall(struct file *file, bool may_note)
{
    struct server *server = file->files->server;
    if (server->state > SERVER_RUNNING && server->ending != ENDING_NONE) {
        lose_output(file, "it took no more while the step was being ended");
        file->files->on_room(server);
    } else if (may_note && !file->noted_stall && server->state != SERVER_RUNNING) {
        file->noted_stall = true;
        if (file->state == FILE_OPENING)
            server_note(server, "the tasks wait for %s to open; a FIFO needs its other end opened",
                        file->path);
        else
            server_note(server, "the tasks have ended, and their output waits for %s to take it",
                        file->path);
    }
}

static void on_stall_check(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    struct files *files = timer->data;
    bool is_first = true; /* the others may only be queued behind it */
    struct file *file;
    STAILQ_FOREACH(file, &files->all, entry)
    {
        if (is_stalled(file)) {
            take_stall(file, is_first);
            is_first = false;
        }
    }
    if (files_are_idle(files))
        ev_timer_stop(loop, timer);
}

struct files *files_create(struct server *server, void (*on_room)(struct server *server))
{
    struct files *files = xcalloc(1, sizeof *files);
    files->server = server;
    files->on_room = on_room;
    STAILQ_INIT(&files->all);
    ev_timer_init(&files->stall_check, on_stall_check, 0, STALL_TIMEOUT / 4);
    files->stall_check.data = files;
    return files;
}

void files_destroy(struct files *files)
{
    assert(files_are_closed(files));
    for (struct file *next, *file = STAILQ_FIRST(&files->all); file; file = next) {
        next = STAILQ_NEXT(file, entry);
        buffer_free(&file->pending);
        buffer_free(&file->writing);
        buffer_free(&file->tail);
        free(file->path);
        free(file->real_path);
        free(file);
    }
    ev_timer_stop(files->server->loop, &files->stall_check);
    free(files->by_task);
    free(files);
}
