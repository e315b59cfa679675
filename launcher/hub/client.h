/* A pxrun command as the hub sees it: a connection, direct or through an agent, and its steps.
 * Those are the one it asked for and any that its tasks spawned. */
#ifndef HUB_CLIENT_H
#define HUB_CLIENT_H

#include "launcher/hub/hub.h"

enum client_state {
    CLIENT_IS_NEW,
    CLIENT_IS_WELCOME,
    CLIENT_WANTS_ALLOCATION,
    CLIENT_HAS_STEPS,
    CLIENT_IS_SERVED, /* or sent away */
};

struct client {
    LIST_ENTRY(client) entry;
    struct hub *hub;
    enum client_state state;
    struct channel *channel; /* NULL if it comes through an agent */
    uint32_t agent, tunnel;
    bool gone;
    bool wants_other_nodes; /* it and the hub differ over --bootstrap=local */

    struct policy policy;
    LIST_HEAD(, step) steps;
    struct step *own_step; /* the one that it asked for, while that lasts */
    struct outcome *outcome;
    size_t unwritten; /* output that it has been sent and has not confirmed */
};

void client_accept(struct hub *hub, int fd);

/* Frees the payload, which may be NULL. */
void client_send(struct client *client, enum message type, struct buffer *payload);
void client_forward(struct client *client, enum message type, struct bytes payload);
void client_note(struct client *client, enum note_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Its last step has ended. The client may be freed. */
void client_finish(struct client *client);

void clients_receive_tunnelled(struct hub *hub, const struct frame *frame);
void clients_lose_agents(struct hub *hub, uint32_t first, uint32_t last);
bool clients_need_agents(const struct hub *hub);
void clients_note_stage(struct hub *hub, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void clients_announce_ready(struct hub *hub);
/* Sends what is queued now, for when the hub is about to block. */
void clients_flush(struct hub *hub);
/* See hub_leave. */
void clients_dismiss(struct hub *hub, const struct error *error);

#endif
