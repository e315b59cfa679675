/* The dialects differ only in the names of the fields, whose order tells what belongs together.
 * The children find their parents' port among the "preput" values, which their job starts with. */
#include "pmix_server/step/plugins/pmi/pmi_spawn.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/number.h"
#include "pmix_server/step/calls.h"
#include "pmix_server/step/plugins/pmi/pmi_job.h"
#include "pmix_server/step/plugins/spawn_request.h"
#include "pmix_server/step/worker.h"

#include <stdlib.h>
#include <string.h>

struct asked_program {
    const char *command;
    uint64_t task_count;
    struct strings arguments, info;
};

struct pmi_spawn {
    struct worker_job job;
    struct pmi_client *client;
    const struct task *caller;
    pmi_answer *answer;
    struct strings fields;
    size_t program_count;
    struct asked_program *programs;
    struct message message;
    bool is_resolved;
};

/* The value, if the field has that name with perhaps a number after it; or NULL. */
static const char *value_of(const char *field, const char *name)
{
    if (!starts_with(field, name))
        return NULL;
    const char *rest = field + strlen(name);
    rest += strspn(rest, "0123456789");
    return *rest == '=' ? rest + 1 : NULL;
}

static const char *either(const char *field, const char *pmi1_name, const char *pmi2_name)
{
    const char *value = value_of(field, pmi1_name);
    return value ? value : value_of(field, pmi2_name);
}

/* `before` is the field that precedes it, which has a value's key. */
static void read_program_field(struct asked_program *program, const char *before, const char *field)
{
    const char *command = either(field, "execname", "subcmd");
    const char *count = either(field, "nprocs", "maxprocs");
    const char *argument = either(field, "arg", "argv");
    const char *key = either(before, "info_key_", "infokey");
    const char *value = either(field, "info_val_", "infoval");
    if (command)
        program->command = command;
    else if (count)
        number_parse(count, UINT32_MAX, &program->task_count);
    else if (argument)
        strings_add(&program->arguments, argument);
    else if (key && value)
        environment_set(&program->info, key, value);
}

static void read_fields(struct pmi_spawn *spawn, struct strings *preput)
{
    spawn->programs = xcalloc(spawn->fields.count, sizeof *spawn->programs);
    for (size_t i = 0; i < spawn->fields.count; i++) {
        const char *field = spawn->fields.items[i], *before = i ? spawn->fields.items[i - 1] : "";
        const char *key = either(before, "preput_key_", "ppkey");
        const char *value = either(field, "preput_val_", "ppval");
        if (either(field, "mcmd", "subcmd"))
            spawn->program_count++;
        if (key && value)
            environment_set(preput, key, value);
        else if (spawn->program_count > 0)
            read_program_field(&spawn->programs[spawn->program_count - 1], before, field);
    }
}

/* These are the keys of MPI_Info that Hydra knows. MPI has others ignored. */
static bool resolve_program(const struct asked_program *asked, const struct task *caller,
                            struct spawned_program *spawned)
{
    if (!asked->command || asked->task_count == 0)
        return false;
    const char *path = environment_get(&asked->info, "path");
    const char *host = environment_get(&asked->info, "host");
    const char *directory = environment_get(&asked->info, "wdir");
    char *command = path && *asked->command != '/' ? xasprintf("%s/%s", path, asked->command)
                                                   : xstrdup(asked->command);
    const struct spawn_request request = {
        .task_count = (uint32_t)asked->task_count,
        .command = command,
        .arguments = asked->arguments.items,
        .directory = directory,
        .directory_was_asked = directory != NULL,
        .hosts = host ? host : environment_get(&asked->info, "hosts"),
        .host_file = environment_get(&asked->info, "hostfile"),
    };
    const bool is_resolved = spawn_request_resolve(&request, caller, spawned);
    free(command);
    return is_resolved;
}

static void resolve_programs(void *context)
{
    struct pmi_spawn *spawn = context;
    struct spawn_call *call = &spawn->message.spawn;
    call->program_count = spawn->program_count;
    call->programs = xcalloc(spawn->program_count, sizeof *call->programs);
    spawn->is_resolved = spawn->program_count > 0;
    for (size_t i = 0; i < spawn->program_count && spawn->is_resolved; i++)
        spawn->is_resolved =
            resolve_program(&spawn->programs[i], spawn->caller, &call->programs[i]);
}

static void finish_spawn(struct pmi_spawn *spawn, const struct reply *reply)
{
    struct pmi_client *client = spawn->client;
    char *name = pmi_first_job_name(client->server, reply->number);
    spawn->answer(client, reply->status == REPLY_OK, name);
    free(name);
    pmi_client_release(client);
    for (size_t i = 0; i < spawn->program_count; i++) {
        strings_free(&spawn->programs[i].arguments);
        strings_free(&spawn->programs[i].info);
    }
    free(spawn->programs);
    strings_free(&spawn->fields);
    message_free(&spawn->message);
    free(spawn);
}

static void on_children_started(void *context, const struct reply *reply)
{
    finish_spawn(*(struct pmi_spawn **)context, reply);
}

static void on_resolved(void *context)
{
    struct pmi_spawn *spawn = context;
    if (spawn->is_resolved)
        calls_ask(spawn->client->server->calls, &spawn->message,
                  (struct callback){on_children_started, &spawn, sizeof(void *)});
    else
        finish_spawn(spawn, &(struct reply){.status = REPLY_FAILED});
}

void pmi_spawn(struct pmi_client *client, struct strings *fields, pmi_answer *answer)
{
    struct pmi_spawn *spawn = xcalloc(1, sizeof *spawn);
    *spawn = (struct pmi_spawn){
        .job = {.run = resolve_programs, .done = on_resolved, .context = spawn},
        .client = client,
        .caller = client->task,
        .answer = answer,
        .fields = *fields,
        .message = {CALL_SPAWN, .spawn = {.rank = client->task->rank, .children_use_mpi = true}},
    };
    *fields = (struct strings){0};
    client->references++;

    struct plugin_settings *settings = &spawn->message.spawn.settings;
    const char *type = plugin_option(&client->server->launch, "mpi");
    if (type)
        plugin_settings_add(settings, "mpi", type);
    plugin_settings_add(settings, SETTING_PMI_SPAWNER, pmi_job_name(client));
    read_fields(spawn, &plugin_settings_add(settings, SETTING_PMI_PREPUT, NULL)->words);
    worker_add(client->server->worker, &spawn->job);
}
