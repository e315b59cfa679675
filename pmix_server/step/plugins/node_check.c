/* --node-check: runs the user's program on the node, and holds the tasks back until the hub has
 * heard that it succeeded on all. For spawned children, the setting's further words name the nodes
 * that have passed already. */
#include "common/runner.h"
#include "pmix_server/step/plugin.h"
#include "pmix_server/step/plugins/gpu.h"
#include "pmix_server/step/task_environment.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum { CHECK_SECONDS = 120 };

static struct {
    struct runner *runner;
    char *last_line;
    bool has_passed_everywhere;
} check;

static bool is_wanted(const struct server *server)
{
    return plugin_option(&server->launch, "node-check") != NULL;
}

static void on_said(void *owner, int stream, char *line)
{
    (void)owner, (void)stream;
    if (!*line)
        return;
    free(check.last_line);
    check.last_line = xstrdup(line);
    make_printable(check.last_line);
}

static void on_ended(void *owner, const struct runner_end *end)
{
    check.runner = NULL;
    /* Slurm's signals reach all that runs in the job, and say nothing of the node. */
    const int signal_number = WIFSIGNALED(end->wait_status) ? WTERMSIG(end->wait_status) : 0;
    if (signal_number == SIGUSR1 || signal_number == SIGUSR2 || signal_number == SIGTERM ||
        signal_number == SIGINT || signal_number == SIGHUP) {
        struct error error;
        fail(&error, "a signal has ended the step during its --node-check: %s", end->error->text);
        server_fault(owner, &error);
        return;
    }
    if (WIFEXITED(end->wait_status) && WEXITSTATUS(end->wait_status) == STATUS_NOT_FOUND)
        on_said(owner, 0, (char[]){"not found; --node-check names one program, with no arguments"});
    char *failure = !end->error       ? xstrdup("")
                    : check.last_line ? xasprintf("%s: %.200s", end->error->text, check.last_line)
                                      : xstrdup(end->error->text);
    server_send(owner, &(struct message){NODE_CHECKED, .text = {failure}});
    free(failure);
}

static bool has_passed_before(const struct server *server)
{
    const struct strings *words = &plugin_setting(&server->launch, "node-check")->words;
    for (size_t i = 1; i < words->count; i++)
        if (strcmp(words->items[i], server->host->name) == 0)
            return true;
    return false;
}

static bool prepare(struct server *server, struct error *error)
{
    (void)error;
    if (has_passed_before(server)) {
        server_send(server, &(struct message){NODE_CHECKED, .text = {""}});
        return true;
    }
    static const struct runner_handlers handlers = {on_said, on_ended};
    const struct program *program = task_program(&server->tasks[0]);
    const char *path = plugin_option(&server->launch, "node-check");
    struct variables environment = {0};
    environment_of_part(server, server->tasks[0].slot->part, NULL, &environment);
    gpu_show_all_of_step(server, &environment);
    variable_set(&environment, "PXRUN_TRY", plugin_option(&server->launch, "try"));
    /* The shell looks the program up in the tasks' PATH. env would take lr=0.1/check for a
     * variable. */
    const struct runner_spec spec = {
        .argv = (char *[]){"/bin/sh", "-c", "exec \"$0\"", (char *)path, NULL},
        .name = path,
        .environment = variables_finish(&environment),
        .directory = program->directory,
        .seconds = CHECK_SECONDS,
        .own_session = true};
    check.runner = runner_start(server->loop, &spec, &handlers, server);
    variables_free(&environment);
    return true;
}

static bool is_ready(const struct server *server)
{
    (void)server;
    return check.has_passed_everywhere;
}

static bool take_message(struct server *server, const struct message *message)
{
    (void)server;
    check.has_passed_everywhere |= message->type == STEP_CHECKED;
    return message->type == STEP_CHECKED;
}

static void finish(struct server *server)
{
    (void)server;
    runner_forget(check.runner, SIGKILL);
    free(check.last_line);
    memset(&check, 0, sizeof check);
}

const struct plugin node_check_plugin = {
    .name = "node-check",
    .is_wanted = is_wanted,
    .prepare = prepare,
    .is_ready = is_ready,
    .take_message = take_message,
    .finish = finish,
    .forget = plugin_keeps_nothing,
};
