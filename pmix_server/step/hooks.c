#include "pmix_server/step/hooks.h"

#include "common/log.h"
#include "common/memory.h"

#include <assert.h>
#include <string.h>

enum { MAX_PLUGINS = 32 };

/* Those whose `prepare` has been called. */
static const struct plugin *active[MAX_PLUGINS];
static size_t active_count;
/* Some other plugin has taken a message, and so may hold something of this step. */
static bool inactive_was_used;

static bool is_active(const struct plugin *plugin)
{
    for (size_t i = 0; i < active_count; i++)
        if (active[i] == plugin)
            return true;
    return false;
}

bool hooks_prepare(struct server *server, struct error *error)
{
    for (size_t i = 0; plugins[i]; i++) {
        const struct plugin *plugin = plugins[i];
        if (plugin->is_wanted && !plugin->is_wanted(server))
            continue;
        log_debug("preparing plugin %s", plugin->name);
        assert(active_count < LENGTH_OF(active));
        active[active_count++] = plugin;
        if (plugin->prepare && !plugin->prepare(server, error))
            return false;
    }
    return true;
}

bool hooks_are_ready(const struct server *server)
{
    for (size_t i = 0; i < active_count; i++)
        if (active[i]->is_ready && !active[i]->is_ready(server))
            return false;
    return true;
}

void hooks_step_environment(const struct server *server, struct variables *environment)
{
    for (size_t i = 0; i < active_count; i++)
        if (active[i]->step_environment)
            active[i]->step_environment(server, environment);
}

void hooks_task_environment(const struct task *task, struct variables *environment)
{
    for (size_t i = 0; i < active_count; i++)
        if (active[i]->task_environment)
            active[i]->task_environment(task, environment);
}

bool hooks_before_exec(struct task *task, struct exec_plan *plan, struct error *error)
{
    for (size_t i = 0; i < active_count; i++)
        if (active[i]->before_exec && !active[i]->before_exec(task, plan, error))
            return false;
    return true;
}

void hooks_task_started(struct task *task)
{
    for (size_t i = 0; i < active_count; i++)
        if (active[i]->task_started)
            active[i]->task_started(task);
}

void hooks_task_ended(struct task *task, const struct rusage *usage, struct task_end *end)
{
    for (size_t i = 0; i < active_count; i++)
        if (active[i]->task_ended)
            active[i]->task_ended(task, usage, end);
}

void hooks_stray_ended(struct task *task, const struct rusage *usage)
{
    for (size_t i = 0; i < active_count; i++)
        if (active[i]->stray_ended)
            active[i]->stray_ended(task, usage);
}

void hooks_take_sample(struct server *server, const struct sample *sample)
{
    for (size_t i = 0; i < active_count; i++)
        if (active[i]->take_sample)
            active[i]->take_sample(server, sample);
}

void hooks_take_shared(struct server *server, const struct shared_value *shared)
{
    for (size_t i = 0; i < active_count; i++)
        for (const struct topic *const *topic = active[i]->topics; topic && *topic; topic++)
            if (strcmp((*topic)->name, shared->topic) == 0)
                topic_deliver(server, *topic, shared->body);
}

void hooks_take_message(struct server *server, const struct message *message)
{
    for (size_t i = 0; plugins[i]; i++) {
        if (plugins[i]->take_message && plugins[i]->take_message(server, message)) {
            inactive_was_used |= !is_active(plugins[i]);
            return;
        }
    }
    log_debug("no plugin takes %s", message_name(message->type));
}

void hooks_finish(struct server *server)
{
    for (size_t i = 0; i < active_count; i++)
        if (active[i]->finish)
            active[i]->finish(server);
}

bool hooks_may_exit(const struct server *server)
{
    for (size_t i = 0; i < active_count; i++)
        if (active[i]->may_exit && !active[i]->may_exit(server))
            return false;
    return true;
}

bool hooks_forget(struct server *server)
{
    for (; active_count > 0; active_count--) {
        const struct plugin *plugin = active[active_count - 1];
        if (!plugin->forget || !plugin->forget(server)) {
            log_debug("plugin %s keeps this process from serving another step", plugin->name);
            return false;
        }
    }
    return !inactive_was_used;
}
