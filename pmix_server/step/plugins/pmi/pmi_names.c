#include "pmix_server/step/plugins/pmi/pmi_names.h"

#include "common/memory.h"
#include "pmix_server/step/calls.h"

#include <string.h>

struct name_call {
    struct pmi_client *client;
    pmi_answer *answer;
};

static void on_name_answer(void *context, const struct reply *reply)
{
    const struct name_call *call = context;
    const char *port = reply->name_count > 0 ? reply->names[0].value.data : NULL;
    call->answer(call->client, reply->status == REPLY_OK, port);
    pmi_client_release(call->client);
}

static void ask_about_name(struct pmi_client *client, struct message *message, pmi_answer *answer)
{
    const struct name_call call = {client, answer};
    client->references++;
    calls_ask(client->server->calls, message,
              (struct callback){on_name_answer, &call, sizeof call});
}

/* PMIx's values are in another form, so the two must not see each other's. */
static struct strings keys_for(const char *name)
{
    struct strings keys = {0};
    strings_adopt(&keys, xasprintf("pmi.%s", name));
    return keys;
}

void pmi_publish(struct pmi_client *client, const char *name, const char *port, pmi_answer *answer)
{
    struct strings keys = keys_for(name);
    struct published_name published = {.key = keys.items[0], .value = {port, strlen(port) + 1}};
    const struct publish_call call = {
        .rank = client->task->rank, .name_count = 1, .names = &published};
    ask_about_name(client, &(struct message){CALL_PUBLISH, .publish = call}, answer);
    strings_free(&keys);
}

void pmi_unpublish(struct pmi_client *client, const char *name, pmi_answer *answer)
{
    struct unpublish_call call = {.rank = client->task->rank, .keys = keys_for(name)};
    ask_about_name(client, &(struct message){CALL_UNPUBLISH, .unpublish = call}, answer);
    strings_free(&call.keys);
}

void pmi_lookup(struct pmi_client *client, const char *name, pmi_answer *answer)
{
    struct lookup_call call = {.keys = keys_for(name)};
    ask_about_name(client, &(struct message){CALL_LOOKUP, .lookup = call}, answer);
    strings_free(&call.keys);
}
