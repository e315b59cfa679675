/* The hub as a process on this host. */
#ifndef CLIENT_HUB_PROCESS_H
#define CLIENT_HUB_PROCESS_H

#include "common/error.h"

#include <sys/types.h>

/* Starts a hub, which gets the listening socket as its standard input. */
bool hub_process_start(int listener, struct error *error);

struct hub_process {
    pid_t pid; /* 0 if the socket leads to an agent, and the hub is elsewhere */
    bool is_stopped;
};

/* Looks at the other end of a connected socket. */
struct hub_process hub_process_behind(int fd);

#endif
