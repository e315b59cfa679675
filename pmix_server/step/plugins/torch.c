/* --torch: the variables that torchrun would set. */
#include "pmix_server/step/plugin.h"
#include "pmix_server/step/plugins/ports.h"

static struct ports master = {.purpose = "--torch"};

static bool is_wanted(const struct server *server)
{
    return server->launch.torch;
}

static bool prepare(struct server *server, struct error *error)
{
    return ports_choose(&master, 1, server, error);
}

static bool take_message(struct server *server, const struct message *message)
{
    (void)server;
    return ports_take_message(&master, message);
}

static bool is_ready(const struct server *server)
{
    (void)server;
    return master.known;
}

static void step_environment(const struct server *server, struct variables *environment)
{
    variable_set_number(environment, "WORLD_SIZE", server->info.map.task_count);
    variable_set_number(environment, "LOCAL_WORLD_SIZE", server->layout.task_count);
    variable_set(environment, "MASTER_ADDR", master.address);
    variable_set(environment, "MASTER_PORT", master.numbers.items[0]);
}

static void task_environment(const struct task *task, struct variables *environment)
{
    variable_set_number(environment, "RANK", task->rank);
    variable_set_number(environment, "LOCAL_RANK", task->local_rank);
}

static bool forget(struct server *server)
{
    (void)server;
    ports_forget(&master);
    return true;
}

const struct plugin torch_plugin = {
    .name = "torch",
    .is_wanted = is_wanted,
    .prepare = prepare,
    .take_message = take_message,
    .is_ready = is_ready,
    .step_environment = step_environment,
    .task_environment = task_environment,
    .forget = forget,
};
