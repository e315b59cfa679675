/* The hub's connections to clients: direct, or through the agent of the client's node. One
 * connection may carry many commands, and each frame names its own. */
#ifndef HUB_CONNECTION_H
#define HUB_CONNECTION_H

#include "launcher/hub/agents/agents.h"

#include <sys/queue.h>

enum connection_state {
    CONNECTION_NEW,
    CONNECTION_GREETED,   /* CLIENT_JOB comes next */
    CONNECTION_OPEN,      /* and then requests */
    CONNECTION_ALIEN,     /* of another protocol: it may only stop the hub */
    CONNECTION_DISMISSED, /* nothing more is read or sent */
};

struct connection {
    LIST_ENTRY(connection) link;
    struct connections *all;
    struct channel *channel; /* NULL if it comes through an agent */
    uint32_t agent, tunnel;
    bool has_its_welcome;
    struct buffer unsent; /* frames that will share a message to that agent */

    /* For the owner. */
    enum connection_state state;
    char *refusal;             /* for CONNECTION_ALIEN */
    bool wants_other_nodes;    /* it and the hub differ over --bootstrap=local */
    struct list_progress list; /* its name is NULL unless the client runs one */
    size_t unreceived;         /* of its lines' output */
    bool list_is_warned;       /* of the job's end */
    bool has_list;             /* a line of it has started */
    unsigned waste_told;       /* the kinds of note on waste that it has had */
    LIST_HEAD(, command) commands;
    void *commands_by_id; /* a tree of tsearch(3) */
};

struct connection_callbacks {
    void (*received)(void *owner, struct connection *connection, const struct frame *frame);
    /* It is freed after this. */
    void (*closed)(void *owner, struct connection *connection);
};

struct connections *connections_create(struct ev_loop *loop, struct agents *agents,
                                       const struct connection_callbacks *callbacks, void *owner);
void connections_accept(struct connections *all, int fd);
/* A client whose hub dies before its welcome takes its request to the next hub. So the welcome must
 * have left before anything is started for it. */
void connection_deliver_welcome(struct connection *connection);

/* Takes TUNNEL_UP and TUNNEL_CLOSED. */
void connections_receive_tunnelled(struct connections *all, const struct frame *frame);
void connections_lose_agent(struct connections *all, uint32_t agent);
/* NULL if there is none. LIST_NEXT gives the others. */
struct connection *connections_first(const struct connections *all);
/* Sends what is queued now, for when the loop will not run again. */
void connections_flush(struct connections *all);

void connection_tell(struct connection *connection, uint32_t command,
                     const struct message *message);
/* Tells why a request has failed, and that it is over. */
void connection_refuse(struct connection *connection, uint32_t command, const struct error *error);

#endif
