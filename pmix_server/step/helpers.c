/* A container may hold nothing of pxrun's, but its processes keep their standard input. So srun is
 * told to open the helper's program as each task's input, and to run /proc/self/fd/0. Slurm opens
 * an input on the node only if its name has a pattern. Hence the link that is made here, in a
 * folder that has the same name on all nodes, under a name that "%u" gives: the user's. */
#include "pmix_server/step/helpers.h"

#include "common/environment.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/process.h"
#include "pmix_server/cleanup.h"
#include "pmix_server/step/helper_link.h"
#include "pmix_server/step/helper_messages.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_ENVIRONMENT = 8 << 20 };

struct helpers {
    struct server *server;
    struct children *children;
    struct signals *signals;
    ev_io listener; /* its descriptor is -1 unless some have yet to call */
    char *folder;
    int folder_lock;
    size_t called;
    bool has_reported_warning;
};

static void on_reaped(void *owner, pid_t pid, pid_t group, int wait_status,
                      const struct rusage *usage)
{
    const struct helpers *helpers = owner;
    children_take_reaped(helpers->children, pid, group, wait_status, usage);
}

/* All helpers get each signal, so one speaks for the node. What was sent to the whole job comes
 * through the agent too, and is then not relayed twice. */
static void on_signalled(void *owner, const struct helper *helper, int number)
{
    struct helpers *helpers = owner;
    struct server *server = helpers->server;
    const struct signal_order order = {.number = number, .origin = SIGNAL_RELAYED_FROM_SLURM};
    if (signal_warns_of_end(number) && !helpers->has_reported_warning) {
        helpers->has_reported_warning = true;
        server_send(server, &(struct message){NODE_WARNED, .signal = order});
    }
    if (server->launch.helpers.relay_signals && helper == server->tasks[0].helper)
        signals_take(helpers->signals, SIGNAL_BY_ORDER, order);
}

static void stop_listening(struct helpers *helpers)
{
    ev_io_stop(helpers->server->loop, &helpers->listener);
    close_once(&helpers->listener.fd);
    if (helpers->folder_lock >= 0)
        folder_remove(helpers->folder);
    close_once(&helpers->folder_lock);
}

static bool read_environment(pid_t pid, struct strings *environment, struct error *error)
{
    char *path = xasprintf("/proc/%d/environ", pid);
    struct buffer text = {0};
    const bool is_read = buffer_read_file(&text, path, LARGEST_ENVIRONMENT, error);
    const char *start = buffer_text(&text);
    for (const char *entry = start; entry < start + text.length; entry += strlen(entry) + 1)
        if (strchr(entry, '='))
            strings_add(environment, entry);
    buffer_free(&text);
    free(path);
    return is_read;
}

/* Slurm numbers a node's tasks in the order of their ranks, as the plan does. */
static struct task *task_of_helper(const struct server *server, const struct strings *environment,
                                   struct error *error)
{
    const char *text = environment_get(environment, "SLURM_LOCALID");
    uint64_t number;
    if (text && number_parse(text, server->layout.task_count - 1, &number) &&
        !server->tasks[number].helper)
        return &server->tasks[number];
    fail(error, "Slurm has started a task with SLURM_LOCALID=%s, but the plan has %zu here",
         text ? text : "", server->layout.task_count);
    return NULL;
}

static void take_call(struct helpers *helpers, int socket, pid_t pid)
{
    static const struct helper_handlers handlers = {on_reaped, on_signalled};
    struct server *server = helpers->server;
    struct strings environment = {0};
    struct error error;
    struct task *task = NULL;
    if (read_environment(pid, &environment, &error))
        task = task_of_helper(server, &environment, &error);
    if (!task) {
        strings_free(&environment);
        close(socket);
        server_fault(server, &error);
        return;
    }

    log_debug("the helper of rank %u is pid %d", task->rank, pid);
    task->helper = helper_create(server->loop, socket, pid, &environment,
                                 !server->launch.helpers.relay_signals, &handlers, helpers);
    if (++helpers->called == server->layout.task_count) {
        stop_listening(helpers);
        server_send(server, &(struct message){.type = NODE_CALLED});
    }
}

static void on_call(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    struct helpers *helpers = watcher->data;
    int socket = accept4(watcher->fd, NULL, NULL, SOCK_CLOEXEC);
    struct ucred peer;
    if (socket < 0 && !would_block()) {
        struct error error;
        fail_errno(&error, "cannot accept the call of Slurm's task (see ulimit -n)");
        stop_listening(helpers);
        server_fault(helpers->server, &error);
    } else if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
               peer.uid == geteuid()) {
        take_call(helpers, socket, peer.pid);
    } else {
        close_once(&socket);
    }
}

struct helpers *helpers_create(struct server *server, struct children *children,
                               struct signals *signals)
{
    struct helpers *helpers = xcalloc(1, sizeof *helpers);
    *helpers = (struct helpers){
        .server = server, .children = children, .signals = signals, .folder_lock = -1};
    ev_io_init(&helpers->listener, on_call, -1, EV_READ);
    helpers->listener.data = helpers;
    return helpers;
}

void helpers_destroy(struct helpers *helpers)
{
    free(helpers->folder);
    free(helpers);
}

/* It is installed beside this program. The caller frees the result. */
static char *find_program(struct error *error)
{
    char self[PATH_MAX] = "";
    const bool knows_self = readlink("/proc/self/exe", self, sizeof self - 1) > 0;
    char *path = xasprintf("%s/" HELPER_PROGRAM_NAME, knows_self ? dirname(self) : PKGLIBEXECDIR);
    if (access(path, R_OK | X_OK) == 0)
        return path;
    fail_errno(error, "cannot use %s", path);
    free(path);
    return NULL;
}

static bool make_link(struct helpers *helpers, struct error *error)
{
    const char *user = getenv("SLURM_JOB_USER");
    if (!user)
        return fail(error, "Slurm has not set SLURM_JOB_USER for pxrun's agent");
    char *own_folder = xstrdup(helpers->server->folder);
    helpers->folder = xasprintf("%s/%s", dirname(own_folder), helpers->server->launch.helpers.name);
    free(own_folder);
    helpers->folder_lock = folder_make(helpers->folder);
    if (helpers->folder_lock < 0)
        return fail_errno(error, "cannot make %s", helpers->folder);

    char *program = find_program(error);
    char *link = xasprintf("%s/%s.task", helpers->folder, user);
    const bool made =
        program && (symlink(program, link) == 0 || fail_errno(error, "cannot make %s", link));
    free(link);
    free(program);
    return made;
}

bool helpers_listen(struct helpers *helpers, struct error *error)
{
    struct server *server = helpers->server;
    if (!server->launch.helpers.name)
        return true;
    if (!make_link(helpers, error))
        return false;

    struct sockaddr_un address;
    const socklen_t length =
        helper_address(server->launch.helpers.name, server->host->name, &address);
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    helpers->listener.fd = fd;
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) < 0 || listen(fd, SOMAXCONN) < 0)
        return fail_errno(error, "cannot listen for Slurm's tasks");
    ev_io_set(&helpers->listener, fd, EV_READ);
    ev_io_start(server->loop, &helpers->listener);

    char *input = xasprintf("%s/%%u.task", helpers->folder);
    server_send(server, &(struct message){NODE_LISTENING, .text = {input}});
    free(input);
    return true;
}

void helpers_expect_no_more(struct helpers *helpers)
{
    struct server *server = helpers->server;
    if (helpers->listener.fd < 0)
        return;
    const struct task *task = server->tasks;
    while (task->helper)
        task++;
    struct error error;
    fail(&error, "Slurm's task for rank %u ended before it could start the program", task->rank);
    server_fault(server, &error);
}

bool helpers_are_ready(const struct helpers *helpers)
{
    const struct server *server = helpers->server;
    return !server->launch.helpers.name || helpers->called == server->layout.task_count;
}

bool helpers_have_children(const struct helpers *helpers)
{
    const struct server *server = helpers->server;
    for (size_t i = 0; helpers->called > 0 && i < server->layout.task_count; i++)
        if (server->tasks[i].helper && helper_has_children(server->tasks[i].helper))
            return true;
    return false;
}

void helpers_release(struct helpers *helpers)
{
    const struct server *server = helpers->server;
    stop_listening(helpers);
    for (size_t i = 0; helpers->called > 0 && i < server->layout.task_count; i++) {
        helper_destroy(server->tasks[i].helper);
        server->tasks[i].helper = NULL;
    }
}
