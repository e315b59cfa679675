/* Tells whether a TCP link's peer can still be reached, without ever ending the link: one that
 * comes back after any outage carries on with nothing lost. Only the peer's kernel has to answer,
 * so a process that is stopped, suspended or slow is never taken for lost. */
#ifndef TRANSPORT_LINK_WATCH_H
#define TRANSPORT_LINK_WATCH_H

#include "wire/transport/channel.h"

enum link_state {
    LINK_IS_UP,
    LINK_IS_QUIET, /* for long enough to tell the user */
    LINK_IS_LOST,  /* for longer than the node timeout */
};

/* As of the last poll. */
struct link_watch {
    enum link_state state;
    bool was_heard; /* between the last two polls */
    bool is_retransmitting;
    double silent_seconds;

    /* The rest is private. */
    int socket;
    uint32_t node_timeout;
    double last_heard;
    unsigned unanswered_polls;
    bool is_overdue, had_last_chance;
    unsigned tries_when_due;
};

void link_watch_init(struct link_watch *watch, const struct channel *link, uint32_t node_timeout);
/* The seconds between two polls, for as long as the owner cares. */
double link_watch_interval(uint32_t node_timeout);
/* Returns whether the state has changed. */
bool link_watch_poll(struct link_watch *watch);

#endif
