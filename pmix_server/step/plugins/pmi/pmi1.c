/* The requests of PMI-1. */
#include "common/memory.h"
#include "pmix_server/step/plugins/pmi/pmi_job.h"
#include "pmix_server/step/plugins/pmi/pmi_names.h"
#include "pmix_server/step/plugins/pmi/pmi_spawn.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 2, 3))) static void reply(struct pmi_client *client,
                                                        const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    buffer_append(&text, "\n", 1);
    pmi_send(client, &text);
}

/* On the port, a client of PMI-1 starts by saying who it is. */
static void serve_initack(struct pmi_client *client)
{
    const struct task *task = pmi_client_claimed_task(client, "pmiid");
    if (!task) {
        pmi_client_hang_up(client);
        return;
    }
    pmi_job_join(client, task);
    reply(client, "cmd=initack\ncmd=set size=%u\ncmd=set rank=%u\ncmd=set debug=0",
          pmi_job_size(client), pmi_job_rank(client));
}

/* Subversion 1, because 2 would have MPICH 5 ask for barriers over groups. */
static void serve_init(struct pmi_client *client)
{
    client->speaks_pmi2 = strcmp(pmi_field(client, "pmi_version"), "2") == 0;
    reply(client, "cmd=response_to_init pmi_version=%d pmi_subversion=%d rc=0",
          client->speaks_pmi2 ? 2 : 1, client->speaks_pmi2 ? 0 : 1);
}

static void serve_maxes(struct pmi_client *client)
{
    reply(client, "cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=%d rc=0", PMI_MAX_VALUE);
}

static void serve_appnum(struct pmi_client *client)
{
    reply(client, "cmd=appnum appnum=%u rc=0", task_appnum(client->task));
}

static void serve_kvsname(struct pmi_client *client)
{
    reply(client, "cmd=my_kvsname kvsname=%s rc=0", pmi_job_name(client));
}

static void serve_universe_size(struct pmi_client *client)
{
    reply(client, "cmd=universe_size size=%u rc=0", client->server->info.universe_size);
}

static void serve_put(struct pmi_client *client)
{
    pmi_put(client, pmi_field(client, "key"), pmi_field(client, "value"));
    reply(client, "cmd=put_result rc=0 msg=success");
}

static void serve_get(struct pmi_client *client)
{
    const char *value = pmi_get(client, pmi_field(client, "key"));
    if (value)
        reply(client, "cmd=get_result rc=0 msg=success value=%s", value);
    else
        reply(client, "cmd=get_result rc=-1 msg=key_not_found value=unknown");
}

static void answer_barrier(struct pmi_client *client, bool succeeded, const char *value)
{
    (void)value;
    reply(client, "cmd=barrier_out rc=%d", succeeded ? 0 : -1);
}

static void serve_barrier(struct pmi_client *client)
{
    pmi_barrier(client, answer_barrier);
}

static void serve_finalize(struct pmi_client *client)
{
    pmi_job_finalize(client);
    reply(client, "cmd=finalize_ack rc=0");
}

static void serve_abort(struct pmi_client *client)
{
    pmi_job_abort(client, (int)strtol(pmi_field(client, "exitcode"), NULL, 10), NULL);
}

/* "publish_name" is answered by "publish_result", and so on. */
static void answer_name(struct pmi_client *client, bool succeeded, const char *port)
{
    const char *command = pmi_field(client, "cmd");
    reply(client, "cmd=%.*s_result %s%s%s", (int)strcspn(command, "_"), command,
          succeeded ? "info=ok rc=0 msg=success" : "info=failed rc=1 msg=failed",
          port ? " port=" : "", port ? port : "");
}

static void serve_publish(struct pmi_client *client)
{
    pmi_publish(client, pmi_field(client, "service"), pmi_field(client, "port"), answer_name);
}

static void serve_unpublish(struct pmi_client *client)
{
    pmi_unpublish(client, pmi_field(client, "service"), answer_name);
}

static void serve_lookup(struct pmi_client *client)
{
    pmi_lookup(client, pmi_field(client, "service"), answer_name);
}

static void answer_spawn(struct pmi_client *client, bool succeeded, const char *job_name)
{
    (void)job_name;
    reply(client, "cmd=spawn_result rc=%d", succeeded ? 0 : -1);
}

static void serve_spawn_block(struct pmi_client *client)
{
    strings_add_all(&client->spawn_blocks, client->request.items);
    if (strcmp(pmi_field(client, "spawnssofar"), pmi_field(client, "totspawns")) == 0)
        pmi_spawn(client, &client->spawn_blocks, answer_spawn);
}

void pmi1_serve(struct pmi_client *client)
{
    static const struct pmi_command openings[] = {
        {"initack", serve_initack},
        {"init", serve_init},
        {NULL, NULL},
    };
    static const struct pmi_command commands[] = {
        {"init", serve_init},
        {"get_maxes", serve_maxes},
        {"get_appnum", serve_appnum},
        {"get_my_kvsname", serve_kvsname},
        {"get_universe_size", serve_universe_size},
        {"put", serve_put},
        {"get", serve_get},
        {"barrier_in", serve_barrier},
        {"finalize", serve_finalize},
        {"abort", serve_abort},
        {"publish_name", serve_publish},
        {"unpublish_name", serve_unpublish},
        {"lookup_name", serve_lookup},
        {NULL, NULL},
    };
    if (!client->job) {
        if (!pmi_dispatch(client, openings))
            pmi_client_hang_up(client);
    } else if (strcmp(pmi_field(client, "mcmd"), "spawn") == 0) {
        serve_spawn_block(client);
    } else if (!pmi_dispatch(client, commands)) {
        reply(client, "cmd=%s_result rc=-1 msg=not_supported", pmi_field(client, "cmd"));
    }
}
