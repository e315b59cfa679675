#include "pmix_server/step/plugins/ports.h"

#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/step/calls.h"

#include <netinet/in.h>
#include <stdlib.h>

struct request {
    struct server *server;
    const char *purpose;
    size_t count;
    struct ports *ports;
};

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

static void on_agreed(void *context, enum reply reply, struct reader *answer)
{
    const struct request *request = context;
    struct ports *ports = request->ports;
    unpack_u32(answer);
    struct buffer text = {0};
    buffer_append(&text, answer->rest.data, answer->rest.length);
    strings_split(&ports->numbers, buffer_text(&text), " ");
    buffer_free(&text);
    if (reply == REPLY_OK && ports->numbers.count == 1 + request->count) {
        ports->address = xstrdup(ports->numbers.items[0]);
        strings_remove(&ports->numbers, 0);
        ports->known = true;
    } else if (request->server->ending == ENDING_NONE) {
        struct error error;
        fail(&error, "the nodes did not agree on a port for %s", request->purpose);
        server_fault(request->server, &error);
    }
}

bool ports_request(struct server *server, const char *purpose, size_t count, struct ports *ports,
                   struct error *error)
{
    struct buffer choice = {0};
    if (server->node_number == 0) {
        buffer_printf(&choice, "%s", server->host->address);
        if (!find_free_ports(count, &choice)) {
            buffer_free(&choice);
            return fail_errno(error, "cannot find a free port for %s", purpose);
        }
    }
    const struct request request = {server, purpose, count, ports};
    calls_join_all(server->calls, purpose, bytes_of(&choice),
                   (struct callback){on_agreed, &request, sizeof request});
    buffer_free(&choice);
    return true;
}
