#include "pmix_server/step/plugins/pmi/pmi_client.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/number.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

struct pmi_client *pmi_client_create(struct server *server, struct caller caller)
{
    struct pmi_client *client = xcalloc(1, sizeof *client);
    *client = (struct pmi_client){.server = server, .caller = caller, .references = 1};
    return client;
}

void pmi_client_release(struct pmi_client *client)
{
    if (--client->references > 0)
        return;
    strings_free(&client->request);
    strings_free(&client->spawn_blocks);
    free(client);
}

bool pmi_client_is_in_shell(const struct pmi_client *client, const struct task *task)
{
    if (client->caller.inode)
        return caller_is_in_shell(&client->caller, task);
    return client->server->launch.pty && client->pid != task->pid;
}

const struct task *pmi_client_claimed_task(const struct pmi_client *client, const char *key)
{
    uint64_t rank;
    if (!number_parse(pmi_field(client, key), UINT32_MAX, &rank))
        return NULL;
    return server_task(client->server, (uint32_t)rank);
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
    if (send(client->caller.fd, text->data, text->length, MSG_DONTWAIT | MSG_NOSIGNAL) !=
        (ssize_t)text->length)
        pmi_client_hang_up(client);
    buffer_free(text);
}

void pmi_client_hang_up(struct pmi_client *client)
{
    shutdown(client->caller.fd, SHUT_RDWR);
}
