/* A client's connection to the job's hub. It finds the hub or starts one, and sends its request
 * again if that hub turns out to be leaving. It shows the hub's notes, and says when the hub has
 * stopped answering. */
#ifndef CLIENT_HUB_CONNECTION_H
#define CLIENT_HUB_CONNECTION_H

#include "launcher/client/printer.h"
#include "wire/proto/message.h"
#include "wire/proto/submission_messages.h"
#include "wire/transport/channel.h"

struct hub_connection_handlers {
    /* Everything but the messages that the connection handles itself. */
    void (*received)(void *owner, const struct message *message);
    /* `error` is NULL if there is no hub and none was to be started, or if CLIENT_STOP has ended
     * it. Nothing follows. */
    void (*ended)(void *owner, const struct error *error);
};

/* For commands beside the request. Their ids are not 0. */
struct command_handlers {
    /* Their notes come here too. */
    void (*received)(void *owner, uint32_t id, const struct message *message);
    /* The hub has left, and they with it. The request is on its way to the next one. */
    void (*dropped)(void *owner);
};

struct hub_connection;

/* Sends the request. Only CLIENT_RUN and CLIENT_DESCRIBE start a hub. */
struct hub_connection *hub_connection_open(struct ev_loop *loop, const struct job *job,
                                           struct printer *printer, const struct message *request,
                                           const struct hub_connection_handlers *handlers,
                                           void *owner);
/* What has been sent still leaves, if there is room for it. */
void hub_connection_close(struct hub_connection *connection);

void hub_connection_send(struct hub_connection *connection, const struct message *message);
/* Writes what has been sent now, as a process that is about to stop must. */
void hub_connection_flush(struct hub_connection *connection);

void hub_connection_carry_commands(struct hub_connection *connection,
                                   const struct command_handlers *handlers);
void hub_connection_send_for(struct hub_connection *connection, uint32_t id,
                             const struct message *message);

/* Ends the connection if the hub is silent for that long; 0 waits for ever. `why` is the option or
 * event that sets the limit, and is not copied. Queries, and the wait for a hub's first word, have
 * limits of their own. */
void hub_connection_limit_silence(struct hub_connection *connection, unsigned seconds,
                                  const char *why);

#endif
