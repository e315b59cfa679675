/* Cray's PMI. It talks to no launcher: it reads a file and some variables, and then connects its
 * nodes by itself, at TCP ports that must be the same on all of them.
 *
 * Every node works out the same candidates from the step's id, and tries to bind each. In one
 * fence they tell each other which are taken, and rank 0's node adds a secret. All then choose
 * the first candidates that nobody has named. */
#include "common/memory.h"
#include "common/number.h"
#include "common/process.h"
#include "pmix_server/step/calls.h"
#include "pmix_server/step/plugin.h"
#include "pmix_server/step/plugins/pals/apinfo.h"

#include <fcntl.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PORT_COUNT = 2,
    CANDIDATE_COUNT = 16,
    /* Below those that the kernel gives to outgoing connections, so that a free one stays so. */
    FIRST_PORT = 20000,
    LAST_PORT = 32767,
};

static struct pals {
    char *folder, *file;
    char *ports, *secret;
    bool is_ready;
} pals;

static bool is_wanted(const struct server *server)
{
    return server->launch.pals;
}

static bool write_file(struct server *server, struct error *error)
{
    pals.folder = xasprintf("%s/pals", server->folder);
    pals.file = xasprintf("%s/apinfo", pals.folder);
    struct buffer contents = {0};
    bool written = server_make_folder(server, error) && apinfo_format(server, &contents, error);
    if (written) {
        mkdir(pals.folder, S_IRWXU);
        int fd = open(pals.file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
        written = (fd >= 0 && write_all(fd, contents.data, contents.length)) ||
                  fail_errno(error, "cannot write %s", pals.file);
        close_once(&fd);
    }
    buffer_free(&contents);
    return written;
}

/* Steps that follow each other have no candidate in common. */
static unsigned candidate(const struct step_info *info, size_t index)
{
    const uint64_t block_count = (LAST_PORT - FIRST_PORT + 1) / CANDIDATE_COUNT;
    const uint64_t block = (info->hub_id + info->id) % block_count;
    return (unsigned)(FIRST_PORT + block * CANDIDATE_COUNT + index);
}

static bool is_free(unsigned port)
{
    const struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool bound = fd >= 0 && bind(fd, (const struct sockaddr *)&address, sizeof address) == 0;
    close_once(&fd);
    return bound;
}

static bool choose_ports(const struct step_info *info, const bool taken[], struct error *error)
{
    struct buffer ports = {0};
    size_t count = 0;
    for (size_t i = 0; i < CANDIDATE_COUNT && count < PORT_COUNT; i++)
        if (!taken[i])
            buffer_printf(&ports, "%s%u", count++ ? "," : "", candidate(info, i));
    pals.ports = buffer_take(&ports);
    return count == PORT_COUNT ||
           fail(error,
                "Cray's PMI needs %d ports that are free on all nodes, and %u-%u are in use; the "
                "next step will try others",
                PORT_COUNT, candidate(info, 0), candidate(info, CANDIDATE_COUNT - 1));
}

static void on_agreed(void *context, const struct reply *reply)
{
    struct server *server = *(struct server **)context;
    bool taken[CANDIDATE_COUNT] = {0};
    struct bytes pairs = reply->data;
    for (const char *key, *value; key_values_next(&pairs, &key, &value);) {
        uint64_t index;
        if (strcmp(key, "secret") == 0)
            pals.secret = xstrdup(value);
        else if (number_parse(value, CANDIDATE_COUNT - 1, &index))
            taken[index] = true;
    }

    struct error error;
    if (reply->status != REPLY_OK)
        fail(&error, "not all nodes took part in choosing ports for Cray's PMI");
    else
        pals.is_ready = choose_ports(&server->info, taken, &error);
    if (!pals.is_ready && server->ending == ENDING_NONE)
        server_fault(server, &error);
}

static void add_number(struct buffer *pairs, const char *key, uint64_t number)
{
    char *text = xasprintf("%" PRIu64, number);
    key_values_append(pairs, key, text);
    free(text);
}

static bool prepare(struct server *server, struct error *error)
{
    if (!write_file(server, error))
        return false;

    struct buffer pairs = {0};
    for (size_t i = 0; i < CANDIDATE_COUNT; i++)
        if (!is_free(candidate(&server->info, i)))
            add_number(&pairs, "taken", i);
    if (server_task(server, 0)) {
        uint64_t secret;
        randombytes_buf(&secret, sizeof secret);
        add_number(&pairs, "secret", secret);
    }
    calls_join_all(server->calls, "pals", bytes_of(&pairs),
                   (struct callback){on_agreed, &server, sizeof(void *)});
    buffer_free(&pairs);
    return true;
}

static bool is_ready(const struct server *server)
{
    (void)server;
    return pals.is_ready;
}

static void step_environment(const struct server *server, struct variables *environment)
{
    const struct step_info *info = &server->info;
    const char *job = variable_value(environment, "SLURM_JOB_ID");
    char *application = xasprintf("%s.%" PRIu64, job ? job : "0", info->number);
    variable_set(environment, "PALS_APID", application);
    free(application);
    variable_set(environment, "PALS_APINFO", pals.file);
    variable_set(environment, "PALS_SPOOL_DIR", pals.folder);
    variable_set_number(environment, "PALS_NODEID", server->node_number);

    variable_set(environment, "PMI_JOBID", job ? job : "0");
    variable_set_number(environment, "PMI_SIZE", info->map.task_count);
    variable_set_number(environment, "PMI_UNIVERSE_SIZE", info->map.task_count);
    variable_set_number(environment, "PMI_LOCAL_SIZE", server->layout.task_count);
    variable_set(environment, "PMI_CONTROL_PORT", pals.ports);
    variable_set(environment, "PMI_SHARED_SECRET", pals.secret);
}

static void task_environment(const struct task *task, struct variables *environment)
{
    variable_set_number(environment, "PALS_RANKID", task->rank);
    variable_set_number(environment, "PALS_LOCAL_RANKID", task->local_rank);
    variable_set_number(environment, "PMI_RANK", task->rank);
    variable_set_number(environment, "PMI_LOCAL_RANK", task->local_rank);
}

static bool forget(struct server *server)
{
    (void)server;
    free(pals.folder);
    free(pals.file);
    free(pals.ports);
    free(pals.secret);
    pals = (struct pals){0};
    return true;
}

const struct plugin pals_plugin = {
    .name = "pals",
    .is_wanted = is_wanted,
    .prepare = prepare,
    .is_ready = is_ready,
    .step_environment = step_environment,
    .task_environment = task_environment,
    .forget = forget,
};
