/* --torch: the variables that torchrun would set. Rank 0's node picks a free port, and tells the
 * others. An address or a port that the user has set stands. */
#include "common/number.h"
#include "common/process.h"
#include "pmix_server/step/plugin.h"

#include <netinet/in.h>

struct torch_master {
    char *address;
    uint32_t port;
};

static const struct field torch_master_fields[] = {
    {FIELD(torch_master, address), .required = true},
    {FIELD(torch_master, port)},
};
static const struct schema torch_master_schema = {SCHEMA(torch_master)};

static struct torch_master master;

static void take_master(struct server *server, void *body)
{
    (void)server;
    schema_copy(&torch_master_schema, &master, body);
}

static const struct topic master_topic = {"torch.master", &torch_master_schema, take_master};

static bool is_wanted(const struct server *server)
{
    return plugin_option(&server->launch, "torch") != NULL;
}

static bool prepare(struct server *server, struct error *error)
{
    if (!server_task(server, 0))
        return true;
    struct sockaddr_in address = {.sin_family = AF_INET};
    socklen_t length = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool found = fd >= 0 && bind(fd, (struct sockaddr *)&address, length) == 0 &&
                       getsockname(fd, (struct sockaddr *)&address, &length) == 0;
    close_once(&fd);
    if (!found)
        return fail_errno(error, "cannot find a free port for --torch");
    topic_publish(server, &master_topic,
                  &(struct torch_master){server->host->address, ntohs(address.sin_port)});
    return true;
}

static bool is_ready(const struct server *server)
{
    (void)server;
    return master.address != NULL;
}

static void step_environment(const struct server *server, struct variables *environment)
{
    const struct taskmap *map = &server->info.map;
    variable_set_number(environment, "WORLD_SIZE", map->task_count);
    variable_set_number(environment, "ROLE_WORLD_SIZE", map->task_count);
    variable_set_number(environment, "LOCAL_WORLD_SIZE", server->layout.task_count);
    variable_set_number(environment, "GROUP_WORLD_SIZE", map->node_count);
    variable_set_number(environment, "GROUP_RANK", server->node_number);
    variable_set_number(environment, "NODE_RANK", server->node_number);
    variable_set(environment, "ROLE_NAME", "default");
    if (!variable_value(environment, "MASTER_ADDR"))
        variable_set(environment, "MASTER_ADDR", master.address);
    if (!variable_value(environment, "MASTER_PORT"))
        variable_set_number(environment, "MASTER_PORT", master.port);

    uint64_t try_number = 1, retries = 0;
    number_parse(plugin_option(&server->launch, "try"), UINT32_MAX, &try_number);
    number_parse(plugin_option(&server->launch, "retries"), UINT32_MAX, &retries);
    const char *job = variable_value(environment, "SLURM_JOB_ID");
    variable_suggest(environment, "TORCHELASTIC_RUN_ID", job ? job : "none");
    variable_set_number(environment, "TORCHELASTIC_RESTART_COUNT", try_number - 1);
    variable_set_number(environment, "TORCHELASTIC_MAX_RESTARTS", retries);
    variable_set(environment, "TORCHELASTIC_USE_AGENT_STORE", "False");
    variable_suggest(environment, "TORCH_NCCL_ASYNC_ERROR_HANDLING", "1");
    variable_suggest(environment, "PYTHONUNBUFFERED", "1");
}

/* Programs take LOCAL_RANK for the number of their GPU, so tasks that share one share that too. */
static void task_environment(const struct task *task, struct variables *environment)
{
    const size_t gpus = task->slot->gpu_count;
    const bool sees_all =
        gpus > 0 && gpus == (size_t)hwloc_bitmap_weight(task->server->layout.step_gpus);
    variable_set_number(environment, "RANK", task->rank);
    variable_set_number(environment, "ROLE_RANK", task->rank);
    variable_set_number(environment, "LOCAL_RANK",
                        sees_all ? task->local_rank % gpus : task->local_rank);
}

static bool forget(struct server *server)
{
    (void)server;
    schema_free(&torch_master_schema, &master);
    return true;
}

const struct plugin torch_plugin = {
    .name = "torch",
    .topics = (const struct topic *const[]){&master_topic, NULL},
    .is_wanted = is_wanted,
    .prepare = prepare,
    .is_ready = is_ready,
    .step_environment = step_environment,
    .task_environment = task_environment,
    .forget = forget,
};
