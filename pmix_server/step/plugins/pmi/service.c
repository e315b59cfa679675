#include "pmix_server/step/plugins/pmi/service.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/step/calls.h"
#include "pmix_server/step/plugins/pmi/syntax.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { READ_SIZE = 4096 };

struct pmi {
    struct server *server;
    struct pmi_client *clients; /* by local rank */
    void *values, *attributes;  /* search trees of "key\0value" */
    struct buffer unshared;     /* put here since the last barrier */
    size_t in_barrier;
};

struct pmi *pmi_create(struct server *server)
{
    struct pmi *pmi = xcalloc(1, sizeof *pmi);
    pmi->server = server;
    pmi->clients = xcalloc(server->layout.task_count, sizeof *pmi->clients);
    return pmi;
}

static void hang_up(struct pmi_client *client)
{
    ev_io_stop(client->pmi->server->loop, &client->readable);
    close_once(&client->readable.fd);
}

static void serve_input(struct pmi_client *client)
{
    struct buffer *input = &client->input;
    const ssize_t got =
        recv(client->readable.fd, buffer_reserve(input, READ_SIZE), READ_SIZE, MSG_DONTWAIT);
    if (got == 0 || (got < 0 && !would_block()))
        hang_up(client);
    input->length += (size_t)MAX(got, 0);
    while (input->length > 0) {
        struct strings fields = {0};
        const enum pmi_parse parse =
            (client->speaks_pmi2 ? pmi2_parse : pmi1_parse)(input, &fields);
        if (parse == PMI_MALFORMED)
            hang_up(client);
        if (parse != PMI_PARSED)
            return;
        strings_free(&client->request);
        client->request = fields;
        (client->speaks_pmi2 ? pmi2_serve : pmi1_serve)(client);
    }
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    serve_input(watcher->data);
}

int pmi_attach(struct pmi *pmi, struct task *task, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        fail_errno(error, "cannot open a socket for rank %u (see ulimit -n)", task->rank);
        return -1;
    }
    struct pmi_client *client = &pmi->clients[task->local_rank];
    *client = (struct pmi_client){.pmi = pmi, .task = task};
    ev_io_init(&client->readable, on_readable, ends[0], EV_READ);
    client->readable.data = client;
    ev_io_start(pmi->server->loop, &client->readable);
    return ends[1];
}

void pmi_serve_pending(struct pmi *pmi, const struct task *task)
{
    if (ev_is_active(&pmi->clients[task->local_rank].readable))
        serve_input(&pmi->clients[task->local_rank]);
}

const char *pmi_field(const struct pmi_client *client, const char *key)
{
    const char *value = environment_get(&client->request, key);
    return value ? value : "";
}

bool pmi_dispatch(struct pmi_client *client, const struct pmi_command commands[])
{
    while (commands->name && strcmp(commands->name, pmi_field(client, "cmd")) != 0)
        commands++;
    if (commands->name)
        commands->serve(client);
    return commands->name != NULL;
}

/* A client that has no room for one answer is not waiting for it. */
void pmi_send(struct pmi_client *client, struct buffer *text)
{
    if (send(client->readable.fd, text->data, text->length, MSG_DONTWAIT | MSG_NOSIGNAL) !=
        (ssize_t)text->length)
        hang_up(client);
    buffer_free(text);
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void store(void **tree, const char *key, const char *value)
{
    char *pair = xasprintf("%s%c%s", key, '\0', value);
    char **stored = must(tsearch(pair, tree, compare_keys));
    if (*stored != pair)
        free(*stored);
    *stored = pair;
}

static const char *find(void *const *tree, const char *key)
{
    char **stored = tfind(key, tree, compare_keys);
    return stored ? *stored + strlen(*stored) + 1 : NULL;
}

void pmi_put(struct pmi *pmi, const char *key, const char *value)
{
    store(&pmi->values, key, value);
    key_values_append(&pmi->unshared, key, value);
}

const char *pmi_get(struct pmi *pmi, const char *key)
{
    if (strcmp(key, "PMI_process_mapping") == 0 && !find(&pmi->values, key)) {
        /* Without it, as when it is too long for a value, the ranks compare host names. */
        char *mapping = taskmap_for_pmi(&pmi->server->info.map);
        if (strlen(mapping) < PMI_MAX_VALUE)
            store(&pmi->values, key, mapping);
        free(mapping);
    }
    return find(&pmi->values, key);
}

static void stop_waiting(struct pmi_client *client, bool succeeded, const char *value)
{
    pmi_answer *answer = client->waiting;
    client->waiting = NULL;
    client->in_barrier = false;
    mpi_set_waiting(client->task, false);
    answer(client, succeeded, value);
}

static void on_barrier(void *context, const struct reply *reply)
{
    struct pmi *pmi = *(struct pmi **)context;
    struct bytes pairs = reply->data;
    const char *key, *value;
    while (key_values_next(&pairs, &key, &value))
        store(&pmi->values, key, value);
    pmi->in_barrier = 0;
    for (size_t i = 0; i < pmi->server->layout.task_count; i++)
        if (pmi->clients[i].in_barrier)
            stop_waiting(&pmi->clients[i], reply->status == REPLY_OK, NULL);
}

void pmi_barrier(struct pmi_client *client, pmi_answer *answer)
{
    struct pmi *pmi = client->pmi;
    if (client->in_barrier)
        return;
    client->in_barrier = true;
    mpi_set_waiting(client->task, true);
    client->waiting = answer;
    if (++pmi->in_barrier < pmi->server->layout.task_count)
        return;
    calls_join_all(pmi->server->calls, "pmi", bytes_of(&pmi->unshared),
                   (struct callback){on_barrier, &pmi, sizeof(void *)});
    buffer_free(&pmi->unshared);
}

void pmi_put_node_attribute(struct pmi *pmi, const char *key, const char *value)
{
    store(&pmi->attributes, key, value);
    for (size_t i = 0; i < pmi->server->layout.task_count; i++) {
        struct pmi_client *client = &pmi->clients[i];
        if (client->waiting && !client->in_barrier && strcmp(pmi_field(client, "key"), key) == 0)
            stop_waiting(client, true, value);
    }
}

void pmi_get_node_attribute(struct pmi_client *client, bool wait, pmi_answer *answer)
{
    const char *value = find(&client->pmi->attributes, pmi_field(client, "key"));
    if (value || !wait)
        answer(client, true, value);
    else if (!client->in_barrier)
        client->waiting = answer;
}

struct name_call {
    struct pmi_client *client;
    pmi_answer *answer;
};

static void on_name_answer(void *context, const struct reply *reply)
{
    const struct name_call *call = context;
    const char *port = reply->name_count > 0 ? reply->names[0].value.data : NULL;
    call->answer(call->client, reply->status == REPLY_OK, port);
}

static void ask_about_name(struct pmi_client *client, struct message *message, pmi_answer *answer)
{
    const struct name_call call = {client, answer};
    calls_ask(client->pmi->server->calls, message,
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
