/* The requests of PMI-2. A connection turns to it after an init in PMI-1's words. */
#include "common/memory.h"
#include "pmix_server/step/plugins/pmi/pmi_job.h"
#include "pmix_server/step/plugins/pmi/pmi_names.h"
#include "pmix_server/step/plugins/pmi/pmi_spawn.h"
#include "pmix_server/step/plugins/pmi/syntax.h"

#include <stdlib.h>
#include <string.h>

/* Frees the fields. */
static void reply(struct pmi_client *client, bool succeeded, struct strings *fields)
{
    struct strings all = {0};
    strings_adopt(&all, xasprintf("cmd=%s-response", pmi_field(client, "cmd")));
    if (*pmi_field(client, "thrid"))
        strings_adopt(&all, xasprintf("thrid=%s", pmi_field(client, "thrid")));
    strings_add(&all, succeeded ? "rc=0" : "rc=-1");
    strings_add_all(&all, fields->items);
    struct buffer text = {0};
    pmi2_format(&text, &all);
    pmi_send(client, &text);
    strings_free(&all);
    strings_free(fields);
}

static void answer_plainly(struct pmi_client *client, bool succeeded, const char *value)
{
    (void)value;
    reply(client, succeeded, &(struct strings){0});
}

static void answer_with_value(struct pmi_client *client, bool succeeded, const char *value)
{
    struct strings fields = {0};
    strings_add(&fields, value ? "found=TRUE" : "found=FALSE");
    if (value)
        strings_adopt(&fields, xasprintf("value=%s", value));
    reply(client, succeeded, &fields);
}

static void serve_fullinit(struct pmi_client *client)
{
    struct strings fields = {0};
    strings_split(&fields, "pmi-version=2 pmi-subversion=0 debugged=FALSE pmiverbose=FALSE", " ");
    strings_adopt(&fields, xasprintf("rank=%u", pmi_job_rank(client)));
    strings_adopt(&fields, xasprintf("size=%u", pmi_job_size(client)));
    strings_adopt(&fields, xasprintf("appnum=%u", task_appnum(client->task)));
    if (pmi_job_spawner(client))
        strings_adopt(&fields, xasprintf("spawner-jobid=%s", pmi_job_spawner(client)));
    reply(client, true, &fields);
}

static void serve_job_id(struct pmi_client *client)
{
    struct strings fields = {0};
    strings_adopt(&fields, xasprintf("jobid=%s", pmi_job_name(client)));
    reply(client, true, &fields);
}

static void serve_put(struct pmi_client *client)
{
    pmi_put(client, pmi_field(client, "key"), pmi_field(client, "value"));
    answer_plainly(client, true, NULL);
}

static void serve_get(struct pmi_client *client)
{
    answer_with_value(client, true, pmi_get(client, pmi_field(client, "key")));
}

static void serve_fence(struct pmi_client *client)
{
    pmi_barrier(client, answer_plainly);
}

/* The "count" of the answer is the caller's place in the ring. */
static void answer_ring(struct pmi_client *client, bool succeeded, const char *value)
{
    (void)value;
    const char *left = pmi_ring_value(client, -1), *right = pmi_ring_value(client, +1);
    if (!succeeded || !left || !right) {
        answer_plainly(client, false, NULL);
        return;
    }
    struct strings fields = {0};
    strings_adopt(&fields, xasprintf("ring-count=%u", pmi_job_rank(client)));
    strings_adopt(&fields, xasprintf("ring-left=%s", left));
    strings_adopt(&fields, xasprintf("ring-right=%s", right));
    reply(client, true, &fields);
}

/* PMIX_Ring, of Slurm's libpmi2. It gives the same value for both sides. */
static void serve_ring(struct pmi_client *client)
{
    pmi_ring(client, pmi_field(client, "ring-left"), answer_ring);
}

static void serve_job_attribute(struct pmi_client *client)
{
    if (strcmp(pmi_field(client, "key"), "universeSize") != 0) {
        serve_get(client);
        return;
    }
    char *size = xasprintf("%u", client->server->info.universe_size);
    answer_with_value(client, true, size);
    free(size);
}

static void serve_put_node_attribute(struct pmi_client *client)
{
    pmi_put_node_attribute(client, pmi_field(client, "key"), pmi_field(client, "value"));
    answer_plainly(client, true, NULL);
}

static void serve_get_node_attribute(struct pmi_client *client)
{
    pmi_get_node_attribute(client, strcasecmp(pmi_field(client, "wait"), "true") == 0,
                           answer_with_value);
}

static void serve_finalize(struct pmi_client *client)
{
    pmi_job_finalize(client);
    answer_plainly(client, true, NULL);
}

/* The protocol carries no exit status. */
static void serve_abort(struct pmi_client *client)
{
    pmi_job_abort(client, STATUS_FAILED, pmi_field(client, "msg"));
}

static void serve_publish(struct pmi_client *client)
{
    pmi_publish(client, pmi_field(client, "name"), pmi_field(client, "port"), answer_plainly);
}

static void serve_unpublish(struct pmi_client *client)
{
    pmi_unpublish(client, pmi_field(client, "name"), answer_plainly);
}

static void serve_lookup(struct pmi_client *client)
{
    pmi_lookup(client, pmi_field(client, "name"), answer_with_value);
}

static void answer_spawn(struct pmi_client *client, bool succeeded, const char *job_name)
{
    struct strings fields = {0};
    if (succeeded)
        strings_adopt(&fields, xasprintf("jobid=%s", job_name));
    reply(client, succeeded, &fields);
}

static void serve_spawn(struct pmi_client *client)
{
    struct strings fields = {0};
    strings_add_all(&fields, client->request.items);
    pmi_spawn(client, &fields, answer_spawn);
}

/* On the port, the first request says who the client is. Libraries differ in the key. */
static bool identify(struct pmi_client *client)
{
    const struct task *task = pmi_client_claimed_task(client, "pmirank");
    if (!task)
        task = pmi_client_claimed_task(client, "srcid");
    if (task)
        pmi_job_join(client, task);
    return task != NULL;
}

void pmi2_serve(struct pmi_client *client)
{
    static const struct pmi_command commands[] = {
        {"fullinit", serve_fullinit},
        {"job-getid", serve_job_id},
        {"kvs-put", serve_put},
        {"kvs-get", serve_get},
        {"kvs-fence", serve_fence},
        {"ring", serve_ring},
        {"info-getjobattr", serve_job_attribute},
        {"info-putnodeattr", serve_put_node_attribute},
        {"info-getnodeattr", serve_get_node_attribute},
        {"finalize", serve_finalize},
        {"abort", serve_abort},
        {"name-publish", serve_publish},
        {"name-unpublish", serve_unpublish},
        {"name-lookup", serve_lookup},
        {"spawn", serve_spawn},
        {NULL, NULL},
    };
    if ((!client->job && !identify(client)) || !pmi_dispatch(client, commands))
        answer_plainly(client, false, NULL);
}
