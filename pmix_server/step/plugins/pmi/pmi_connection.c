/* On the port, a connection is one program, and its end is that program's. An inherited socket
 * is shared by all of the task's processes and outlasts any of them. There the kernel says which
 * process wrote, and that one is watched. */
#include "pmix_server/step/plugins/pmi/pmi_connection.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/step/plugins/pmi/pmi_job.h"
#include "pmix_server/step/plugins/pmi/syntax.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { READ_SIZE = 4096 };

struct pmi_connection {
    LIST_ENTRY(pmi_connection) link;
    struct pmi_client *client;
    ev_io readable;
    struct buffer input;
    ev_io writer_ended; /* on a pidfd */
};

static LIST_HEAD(, pmi_connection) connections;

static void end_program(struct pmi_connection *connection)
{
    struct pmi_client *client = connection->client;
    if (ev_is_active(&connection->writer_ended)) {
        ev_io_stop(client->server->loop, &connection->writer_ended);
        close(connection->writer_ended.fd);
    }
    pmi_job_leave(client);
    client->speaks_pmi2 = false;
}

static void close_connection(struct pmi_connection *connection)
{
    struct pmi_client *client = connection->client;
    end_program(connection);
    ev_io_stop(client->server->loop, &connection->readable);
    close_once(&client->caller.fd);
    pmi_client_release(client);
    buffer_free(&connection->input);
    LIST_REMOVE(connection, link);
    free(connection);
}

/* Like recv. It also notes who wrote, if the socket says. */
static ssize_t receive(struct pmi_connection *connection)
{
    struct buffer *input = &connection->input;
    struct iovec room = {buffer_reserve(input, READ_SIZE), READ_SIZE};
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(struct ucred))];
    } control = {0};
    struct msghdr message = {.msg_iov = &room,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    const ssize_t got = recvmsg(connection->readable.fd, &message, MSG_DONTWAIT);
    if (got <= 0)
        return got;
    input->length += (size_t)got;
    if (control.header.cmsg_type == SCM_CREDENTIALS) {
        struct ucred writer;
        memcpy(&writer, CMSG_DATA(&control.header), sizeof writer);
        connection->client->pid = writer.pid;
    }
    return got;
}

/* Before Linux 5.3 this fails, and only the task's own end is seen. */
static void watch_writer(struct pmi_connection *connection)
{
    const struct pmi_client *client = connection->client;
    if (ev_is_active(&connection->writer_ended) || client->pid == 0)
        return;
    const int fd = (int)syscall(SYS_pidfd_open, client->pid, 0);
    if (fd < 0)
        return;
    ev_io_set(&connection->writer_ended, fd, EV_READ);
    ev_io_start(client->server->loop, &connection->writer_ended);
}

/* Returns false if the input is no PMI. */
static bool serve_requests(struct pmi_connection *connection)
{
    struct pmi_client *client = connection->client;
    while (connection->input.length > 0) {
        if (pmi_is_init(&connection->input))
            client->speaks_pmi2 = false; /* a further session of the same process */
        struct strings fields = {0};
        const enum pmi_parse parse =
            (client->speaks_pmi2 ? pmi2_parse : pmi1_parse)(&connection->input, &fields);
        if (parse != PMI_PARSED)
            return parse == PMI_INCOMPLETE;
        strings_free(&client->request);
        client->request = fields;
        log_debug("PMI request %s", pmi_field(client, "cmd"));

        if (client->task && !client->job) {
            pmi_job_join(client, client->task);
            watch_writer(connection);
        }
        (client->speaks_pmi2 ? pmi2_serve : pmi1_serve)(client);
        if (client->job && client->has_finalized)
            end_program(connection);
    }
    return true;
}

/* Returns false if that was the connection's end. */
static bool serve_input(struct pmi_connection *connection)
{
    const ssize_t got = receive(connection);
    const bool is_open = got > 0 ? serve_requests(connection) : got < 0 && would_block();
    if (!is_open)
        close_connection(connection);
    return is_open;
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    serve_input(watcher->data);
}

static void on_writer_ended(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    struct pmi_connection *connection = watcher->data;
    /* Its last words may be an abort. */
    if (serve_input(connection))
        end_program(connection);
}

static struct pmi_client *open_connection(struct server *server, struct caller caller)
{
    struct pmi_connection *connection = xcalloc(1, sizeof *connection);
    connection->client = pmi_client_create(server, caller);
    ev_io_init(&connection->readable, on_readable, caller.fd, EV_READ);
    ev_init(&connection->writer_ended, on_writer_ended);
    connection->readable.data = connection->writer_ended.data = connection;
    ev_io_start(server->loop, &connection->readable);
    LIST_INSERT_HEAD(&connections, connection, link);
    return connection->client;
}

void pmi_admit(struct server *server, struct caller caller)
{
    open_connection(server, caller);
}

int pmi_open_socket(const struct task *task, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        fail_errno(error, "cannot open a socket for rank %u (see ulimit -n)", task->rank);
        return -1;
    }
    const int on = 1;
    setsockopt(ends[0], SOL_SOCKET, SO_PASSCRED, &on, sizeof on);
    open_connection(task->server, (struct caller){.fd = ends[0]})->task = task;
    return ends[1];
}

void pmi_serve_pending(const struct task *task)
{
    for (struct pmi_connection *next, *one = LIST_FIRST(&connections); one; one = next) {
        next = LIST_NEXT(one, link);
        if (one->client->task == task)
            serve_input(one);
    }
}

void pmi_close_all(void)
{
    for (struct pmi_connection *next, *one = LIST_FIRST(&connections); one; one = next) {
        next = LIST_NEXT(one, link);
        close_connection(one);
    }
}
