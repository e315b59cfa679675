/* A client's connection to the job's hub. It finds the hub or starts one, and sends its request
 * again if that hub turns out to be leaving. It shows the hub's notes and its own progress. */
#ifndef CLIENT_CONNECTION_H
#define CLIENT_CONNECTION_H

#include "launcher/client/printer.h"
#include "pmix_server/proto/message.h"
#include "pmix_server/proto/submission.h"
#include "pmix_server/transport/channel.h"

struct connection_handlers {
    /* Everything but the messages that the connection handles itself. */
    void (*received)(void *owner, const struct message *message);
    /* `error` is NULL if there is no hub, and none was to be started. */
    void (*ended)(void *owner, const struct error *error);
};

struct connection;

/* Sends the request. Only CLIENT_RUN and CLIENT_DESCRIBE start a hub. */
struct connection *connection_open(struct ev_loop *loop, const struct job *job,
                                   struct printer *printer, const struct message *request,
                                   const struct connection_handlers *handlers, void *owner);
void connection_close(struct connection *connection);

void connection_send(struct connection *connection, const struct message *message);

#endif
