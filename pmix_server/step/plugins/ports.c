#include "pmix_server/step/plugins/ports.h"

#include "common/memory.h"
#include "common/process.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

/* Appends " PORT" for each. All stay bound until the last is found, so that they differ. */
static bool find_free_ports(size_t count, struct buffer *text)
{
    if (count == 0)
        return true;
    struct sockaddr_in address = {.sin_family = AF_INET};
    socklen_t length = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool found = fd >= 0 && bind(fd, (struct sockaddr *)&address, length) == 0 &&
                       getsockname(fd, (struct sockaddr *)&address, &length) == 0 &&
                       find_free_ports(count - 1, text);
    buffer_printf(text, " %u", ntohs(address.sin_port));
    close_once(&fd);
    return found;
}

bool ports_choose(const struct ports *ports, size_t count, struct server *server,
                  struct error *error)
{
    if (!server_task(server, 0))
        return true;
    struct buffer choice = {0};
    buffer_printf(&choice, "%s", server->host->address);
    const bool found = find_free_ports(count, &choice);
    if (found)
        server_send(server, &(struct message){NODE_SHARE,
                                              .shared = {ports->purpose, buffer_text(&choice)}});
    else
        fail_errno(error, "cannot find a free port for %s", ports->purpose);
    buffer_free(&choice);
    return found;
}

bool ports_take_message(struct ports *ports, const struct message *message)
{
    if (message->type != STEP_SHARED || strcmp(message->shared.key, ports->purpose) != 0)
        return false;
    strings_split(&ports->numbers, message->shared.value, " ");
    ports->known = ports->numbers.count > 1;
    if (ports->known) {
        ports->address = xstrdup(ports->numbers.items[0]);
        strings_remove(&ports->numbers, 0);
    }
    return true;
}

void ports_forget(struct ports *ports)
{
    free(ports->address);
    strings_free(&ports->numbers);
    *ports = (struct ports){.purpose = ports->purpose};
}
