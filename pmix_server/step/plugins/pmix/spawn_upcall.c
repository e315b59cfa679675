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

const char upcall_spawn_directives[] =
    PMIX_HOST "," PMIX_HOSTFILE "," PMIX_WDIR "," PMIX_SET_ENVAR "," PMIX_ADD_ENVAR
              "," PMIX_UNSET_ENVAR "," PMIX_PREPEND_ENVAR "," PMIX_APPEND_ENVAR;

static void change_variable(struct strings *environment, const char *how,
                            const pmix_envar_t *change)
{
    const char *old = environment_get(environment, change->envar);
    const char *given = change->value ? change->value : "";
    char *value = NULL;
    if (!old || strcmp(how, PMIX_SET_ENVAR) == 0)
        value = xstrdup(given);
    else if (strcmp(how, PMIX_PREPEND_ENVAR) == 0)
        value = xasprintf("%s%c%s", given, change->separator, old);
    else if (strcmp(how, PMIX_APPEND_ENVAR) == 0)
        value = xasprintf("%s%c%s", old, change->separator, given);
    if (value)
        environment_set(environment, change->envar, value);
    free(value);
}

static void apply_directives(struct strings *environment, const pmix_info_t info[], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const pmix_value_t *value = &info[i].value;
        if (strcmp(info[i].key, PMIX_UNSET_ENVAR) == 0 && value->type == PMIX_STRING)
            environment_unset(environment, value->data.string);
        else if (value->type == PMIX_ENVAR && value->data.envar.envar)
            change_variable(environment, info[i].key, &value->data.envar);
    }
}

/* MPI calls these hints, so the spawn goes ahead unless the caller requires one. */
static bool may_pass_over_placement(const struct task *caller, const pmix_info_t info[],
                                    size_t count)
{
    static const char *const keys[] = {PMIX_MAPBY, PMIX_RANKBY,   PMIX_BINDTO,
                                       PMIX_PPR,   PMIX_ADD_HOST, PMIX_ADD_HOSTFILE};
    bool is_required = false;
    for (size_t i = 0; i < count; i++) {
        for (size_t key = 0; key < LENGTH_OF(keys); key++) {
            if (strcmp(info[i].key, keys[key]) != 0)
                continue;
            calls_note(hosted->calls,
                       "rank %u spawns with %s, which pxrun does not obey: each child gets a free "
                       "core of the job's; choose nodes with the key \"host\"",
                       caller->rank, keys[key]);
            is_required |= PMIX_INFO_IS_REQUIRED(&info[i]);
        }
    }
    return !is_required;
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
    if (!app->cmd || app->maxprocs < 1 || !may_pass_over_placement(caller, app->info, app->ninfo))
        return false;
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
    if (!spawn_request_resolve(&request, caller, spawned))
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
    bool is_resolved = app_count > 0 && may_pass_over_placement(caller, job_info, job_count);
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
