/* MPI_Comm_spawn: turns PMIx's applications into the programs of a new step. */
#include "common/environment.h"
#include "common/memory.h"
#include "pmix_server/step/plugins/pmix/upcalls.h"
#include "pmix_server/step/plugins/spawn_request.h"

#include <stdlib.h>
#include <string.h>

struct pending_spawn {
    pmix_spawn_cbfunc_t done;
    void *data;
};

static void on_spawned(void *context, const struct reply *reply)
{
    const struct pending_spawn *spawn = context;
    pmix_proc_t child = namespace_proc(hosted, reply->number, 0);
    spawn->done(upcall_status(reply->status), reply->status == REPLY_OK ? child.nspace : NULL,
                spawn->data);
}

static void apply_directives(struct strings *environment, const pmix_info_t info[], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const pmix_value_t *value = &info[i].value;
        if (strcmp(info[i].key, PMIX_SET_ENVAR) == 0 && value->type == PMIX_ENVAR)
            environment_set(environment, value->data.envar.envar, value->data.envar.value);
        else if (strcmp(info[i].key, PMIX_UNSET_ENVAR) == 0 && value->type == PMIX_STRING)
            environment_unset(environment, value->data.string);
    }
}

/* The caller passes on some of its own variables. Those that came from its step would be wrong
 * in the new one. */
static void add_variables(struct strings *environment, const struct task *caller, char **variables)
{
    for (; variables && *variables; variables++) {
        const char *value = strchr(*variables, '=');
        const char *inherited = variable_value(&caller->environment, *variables);
        if (value && !(inherited && strcmp(inherited, value + 1) == 0))
            environment_put(environment, *variables);
    }
}

static const char *find_text(const pmix_app_t *app, const pmix_info_t job_info[], size_t job_count,
                             const char *key)
{
    const char *own = upcall_text(app->info, app->ninfo, key);
    return own ? own : upcall_text(job_info, job_count, key);
}

static bool resolve_app(const struct task *caller, const pmix_app_t *app,
                        const pmix_info_t job_info[], size_t job_count,
                        struct spawned_program *spawned)
{
    const char *directory = find_text(app, job_info, job_count, PMIX_WDIR);
    const struct spawn_request request = {
        .task_count = (uint32_t)app->maxprocs,
        .command = app->cmd,
        .arguments = app->argv && app->argv[0] ? app->argv + 1 : NULL,
        .directory = directory ? directory : app->cwd,
        .directory_was_asked = directory != NULL,
        .hosts = find_text(app, job_info, job_count, PMIX_HOST),
        .host_file = find_text(app, job_info, job_count, PMIX_HOSTFILE),
    };
    if (!app->cmd || app->maxprocs < 1 || !spawn_request_resolve(&request, caller, spawned))
        return false;
    struct strings *environment = &spawned->program.environment;
    add_variables(environment, caller, app->env);
    apply_directives(environment, job_info, job_count);
    apply_directives(environment, app->info, app->ninfo);
    return true;
}

static pmix_status_t on_spawn(const pmix_proc_t *proc, const pmix_info_t job_info[],
                              size_t job_count, const pmix_app_t apps[], size_t app_count,
                              pmix_spawn_cbfunc_t done, void *data)
{
    const struct task *caller = server_task(hosted, proc->rank);
    if (!caller || namespace_step(hosted, proc->nspace) != hosted->info.id)
        return PMIX_ERR_NO_PERMISSIONS;
    struct spawned_program *programs = xcalloc(app_count, sizeof *programs);
    struct message message = {
        CALL_SPAWN,
        .spawn = {.rank = caller->rank, .program_count = app_count, .programs = programs}};
    bool is_resolved = app_count > 0;
    for (size_t i = 0; i < app_count && is_resolved; i++)
        is_resolved = resolve_app(caller, &apps[i], job_info, job_count, &programs[i]);
    const struct pending_spawn spawn = {done, data};
    if (is_resolved)
        calls_ask(hosted->calls, &message, (struct callback){on_spawned, &spawn, sizeof spawn});
    message_free(&message);
    return is_resolved ? PMIX_SUCCESS : PMIX_ERR_BAD_PARAM;
}

void upcalls_offer_spawn(pmix_server_module_t *module)
{
    module->spawn = on_spawn;
}
