/* MPI_Comm_spawn: turns PMIx's applications into the programs of a new step. */
#include "common/environment.h"
#include "common/memory.h"
#include "pmix_server/step/plugins/pmix/upcalls.h"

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

static char *directory_of(const struct program *parent, const pmix_app_t *app)
{
    const char *asked = upcall_text(app->info, app->ninfo, PMIX_WDIR);
    const char *directory = asked ? asked : app->cwd ? app->cwd : parent->directory;
    return *directory == '/' ? xstrdup(directory)
                             : xasprintf("%s/%s", parent->directory, directory);
}

static struct spawned_program program_of(const struct task *caller, const pmix_app_t *app,
                                         const pmix_info_t job_info[], size_t job_count)
{
    const struct program *parent = task_program(caller);
    struct program program = {.directory = directory_of(parent, app),
                              .directory_was_asked = upcall_text(app->info, app->ninfo, PMIX_WDIR)};
    strings_add_all(&program.exported, parent->exported.items);
    strings_add(&program.argv, app->cmd);
    if (app->argv && app->argv[0])
        strings_add_all(&program.argv, app->argv + 1);
    strings_add_all(&program.environment, parent->environment.items);
    add_variables(&program.environment, caller, app->env);
    apply_directives(&program.environment, job_info, job_count);
    apply_directives(&program.environment, app->info, app->ninfo);

    const char *hosts = upcall_text(app->info, app->ninfo, PMIX_HOST);
    if (!hosts)
        hosts = upcall_text(job_info, job_count, PMIX_HOST);
    if (hosts && strcmp(hosts, "localhost") == 0)
        hosts = hosted->host->name;
    return (struct spawned_program){.task_count = (uint32_t)app->maxprocs,
                                    .hosts = xstrdup(hosts ? hosts : ""),
                                    .program = program};
}

static pmix_status_t on_spawn(const pmix_proc_t *proc, const pmix_info_t job_info[],
                              size_t job_count, const pmix_app_t apps[], size_t app_count,
                              pmix_spawn_cbfunc_t done, void *data)
{
    const struct task *caller = server_task(hosted, proc->rank);
    if (!caller || namespace_step(hosted, proc->nspace) != hosted->info.id)
        return PMIX_ERR_NO_PERMISSIONS;
    for (size_t i = 0; i < app_count; i++)
        if (!apps[i].cmd || apps[i].maxprocs < 1)
            return PMIX_ERR_BAD_PARAM;
    struct spawned_program *programs = xcalloc(app_count, sizeof *programs);
    for (size_t i = 0; i < app_count; i++)
        programs[i] = program_of(caller, &apps[i], job_info, job_count);
    struct message message = {CALL_SPAWN, .spawn = {caller->rank, app_count, programs}};
    const struct pending_spawn spawn = {done, data};
    calls_ask(hosted->calls, &message, (struct callback){on_spawned, &spawn, sizeof spawn});
    message_free(&message);
    return PMIX_SUCCESS;
}

void upcalls_offer_spawn(pmix_server_module_t *module)
{
    module->spawn = on_spawn;
}
