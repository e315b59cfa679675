/* A step server's life: take the launch, start the tasks when the layout has come, pass on what
 * the hub says, and finish. */
#include "pmix_server/step/server.h"

#include "common/filename.h"
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/cleanup.h"
#include "pmix_server/pmi/pmi.h"
#include "pmix_server/pmix/gate.h"
#include "pmix_server/pmix/host.h"
#include "pmix_server/step/calls.h"
#include "pmix_server/step/children.h"
#include "pmix_server/step/input.h"
#include "pmix_server/step/output.h"
#include "pmix_server/step/serve.h"

#include <netinet/in.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { LAST_WORDS_SECONDS = 60 };

void server_send(struct server *server, enum message type, struct buffer *payload)
{
    if (server->agent)
        channel_send(server->agent,
                     &(struct frame){.type = type,
                                     .payload = payload ? bytes_of(payload) : (struct bytes){0}});
    if (payload)
        buffer_free(payload);
}

static void send_text(struct server *server, enum message type, const char *text)
{
    struct buffer payload = {0};
    pack_text(&payload, text);
    server_send(server, type, &payload);
}

void server_note(struct server *server, const char *format, ...)
{
    struct error note;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note.text, sizeof note.text, format, arguments);
    va_end(arguments);
    send_text(server, NODE_NOTE, note.text);
}

static void kill_tasks(struct server *server)
{
    server->killing = true;
    children_signal(server->children, SIGKILL);
}

void server_fault(struct server *server, const struct error *error)
{
    send_text(server, NODE_FAULT, error->text);
    kill_tasks(server);
}

/* libpmix is never finalized: after a failed job that crashes it, and exiting frees more. */
static _Noreturn void leave(struct server *server)
{
    if (server->agent)
        channel_flush(server->agent, LAST_WORDS_SECONDS);
    _exit(0);
}

void server_consider_finishing(struct server *server)
{
    if (!children_clear_away(server->children))
        return;
    if (!output_drain(server->output)) {
        if (!server->vacated)
            server_send(server, NODE_VACATED, NULL);
        server->vacated = true;
        return;
    }
    if (!server->done) {
        server->done = true;
        folder_remove(server->folder);
        calls_flush(server->calls);
        server_send(server, NODE_DONE, NULL);
    }
    /* Ranks elsewhere may yet ask for what the ranks here gave to PMIx. */
    if (!server->joined || server->released || !server->agent)
        leave(server);
}

struct task *server_task(const struct server *server, uint32_t rank)
{
    for (size_t i = 0; server->tasks && i < server->layout.task_count; i++)
        if (server->tasks[i].rank == rank)
            return &server->tasks[i];
    return NULL;
}

const struct program *task_program(const struct task *task)
{
    return &task->server->launch.programs[task->slot->part];
}

uint32_t task_appnum(const struct task *task)
{
    const struct launch *launch = &task->server->launch;
    uint32_t offset;
    const struct rule *rule = launch_rule_for(launch, task->rank, &offset);
    return (uint32_t)(rule ? (size_t)(rule - launch->rules) : task->slot->part);
}

char *task_filename(const struct task *task, const char *pattern)
{
    const struct server *server = task->server;
    const struct program *program = task_program(task);
    const struct filename_values values = {
        .environment = &program->environment,
        .directory = program->directory,
        .job_name = server->launch.job_name,
        .step = server->facts.number,
        .rank = task->rank,
        .node_number = server->node_number,
        .node_name = server->host->name,
    };
    return filename_expand(pattern, &values);
}

void task_set_mpi_state(struct task *task, enum mpi_state state)
{
    task->mpi = state;
    if (!atomic_exchange(&task->server->joined, true))
        calls_post(task->server->calls, NODE_JOINED, &(struct buffer){0});
}

void task_abort(const struct task *task, int status, bool waits, const char *message)
{
    struct buffer payload = {0};
    pack_u32(&payload, task->rank);
    pack_u32(&payload, (uint32_t)status);
    pack_u32(&payload, waits);
    pack_text(&payload, message);
    calls_post(task->server->calls, NODE_ABORT, &payload);
}

static bool open_mpi_services(struct server *server, struct error *error)
{
    if (!folder_make(server->folder))
        return fail_errno(error, "cannot make %s", server->folder);
    server->pmi = pmi_create(server);
    return (server->gate = gate_open(server, error)) != NULL;
}

static void start_tasks(struct server *server)
{
    struct error error;
    if ((server->launch.offer_mpi && !open_mpi_services(server, &error)) ||
        !children_start(server->children, &error))
        server_fault(server, &error);
    server_consider_finishing(server);
}

/* Rank 0's node picks the port, since only it can know which are free. */
static void choose_master_port(struct server *server)
{
    struct sockaddr_in address = {.sin_family = AF_INET};
    socklen_t length = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct error error;
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &length) < 0) {
        fail_errno(&error, "cannot find a free port for --torch");
        server_fault(server, &error);
    } else {
        struct buffer payload = {0};
        pack_text(&payload, server->host->address);
        pack_u32(&payload, ntohs(address.sin_port));
        server_send(server, NODE_MASTER, &payload);
    }
    close_once(&fd);
}

static void take_layout(struct server *server, struct reader *reader)
{
    const uint32_t first_agent = unpack_u32(reader);
    server->node_number = unpack_u32(reader) + (server->agent_number - first_agent);
    layout_unpack(reader, server->launch.program_count, &server->layout);
    const size_t count = server->layout.task_count;
    uint32_t *ranks = xcalloc(count, sizeof *ranks);
    taskmap_ranks_of(&server->facts.map, server->node_number, ranks);
    server->tasks = xcalloc(count, sizeof *server->tasks);
    for (uint32_t i = 0; i < count; i++)
        server->tasks[i] = (struct task){
            .server = server, .rank = ranks[i], .local_rank = i, .slot = &server->layout.slots[i]};
    free(ranks);
    if (!server->launch.torch)
        start_tasks(server);
    else if (server->node_number == 0)
        choose_master_port(server);
}

static void take_signal(struct server *server, struct reader *reader)
{
    const int number = (int)unpack_below(reader, NSIG);
    server->killing |= unpack_u32(reader) != 0;
    if (number == SIGKILL)
        server_send(server, NODE_KILLING, NULL);
    children_signal(server->children, number);
    server_consider_finishing(server);
}

static void on_frame(void *owner, const struct frame *frame)
{
    struct server *server = owner;
    struct reader reader = {.rest = frame->payload};
    switch (frame->type) {
    case STEP_LAYOUT:
        take_layout(server, &reader);
        break;
    case STEP_MASTER:
        server->master_address = unpack_copy(&reader);
        server->master_port = unpack_u32(&reader);
        if (!server->killing)
            start_tasks(server);
        break;
    case STEP_SIGNAL:
        take_signal(server, &reader);
        break;
    case STEP_SIGNALLED:
        children_signal_unless_seen(server->children, (int)unpack_below(&reader, NSIG));
        break;
    case STEP_INPUT:
        input_receive(server->input, frame->payload);
        break;
    case STEP_CREDIT:
        output_add_credit(server->output, unpack_u32(&reader));
        break;
    case STEP_RESIZE:
        output_resize_terminal(server->output, &reader);
        break;
    case STEP_INTRODUCE:
        pmix_host_introduce(server, &reader);
        break;
    case STEP_FETCH:
        pmix_host_fetch(server, &reader);
        break;
    case STEP_REPLY:
        calls_answer(server->calls, &reader);
        break;
    case STEP_RELEASE:
        server->released = true;
        server_consider_finishing(server);
        break;
    default:
        break;
    }
}

static void on_agent_lost(void *owner, int cause)
{
    (void)cause;
    struct server *server = owner;
    channel_destroy(server->agent);
    server->agent = NULL;
    kill_tasks(server);
    output_add_credit(server->output, UINT32_MAX);
    server_consider_finishing(server);
}

static _Noreturn void give_up(int agent_fd, const struct error *error)
{
    struct buffer text = {0}, frame = {0};
    pack_text(&text, error->text);
    frame_pack(&frame, &(struct frame){.type = NODE_FAULT, .payload = bytes_of(&text)});
    write_all(agent_fd, frame.data, frame.length);
    _exit(STATUS_FAILED);
}

_Noreturn void step_serve(struct host *host, uint32_t agent_number, const char *folder,
                          struct bytes launch, int agent_fd)
{
    static const struct channel_handlers handlers = {on_frame, on_agent_lost};
    static struct server server;
    server = (struct server){.host = host, .agent_number = agent_number, .folder = folder};
    close_other_descriptors(agent_fd);
    /* A signal to the agent's process group must not look as if it had reached the tasks. */
    setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "pxrund-step");

    struct error error;
    struct reader reader = {.rest = launch};
    launch_unpack(&reader, &server.launch);
    facts_unpack(&reader, &server.facts);
    if (reader.failed) {
        fail(&error, "the launch message is malformed");
        give_up(agent_fd, &error);
    }
    server.loop = ev_loop_new(EVFLAG_NOENV);
    if (!server.loop || !(server.children = children_create(&server))) {
        fail_errno(&error, "cannot start a step server");
        give_up(agent_fd, &error);
    }
    server.agent = channel_create(server.loop, agent_fd, &handlers, &server);
    server.calls = calls_create(&server);
    server.output = output_create(&server);
    server.input = input_create(&server);
    ev_run(server.loop, 0);
    leave(&server);
}
