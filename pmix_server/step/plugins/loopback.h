/* A TCP port on the loopback interface at which tasks call their step server. Any user of the
 * node can connect to it, so the kernel is asked who calls, and other users are dropped. */
#ifndef PLUGINS_LOOPBACK_H
#define PLUGINS_LOOPBACK_H

#include "pmix_server/step/server.h"

struct caller {
    int fd;
    ino_t inode; /* of the caller's own socket */
};

struct loopback {
    /* The plugin sets these two. `admit` takes over the descriptor. */
    const char *protocol;
    void (*admit)(struct server *server, struct caller caller);

    struct server *server;
    uint16_t port; /* 0 until it is first opened */
    ev_io listener;
};

bool loopback_open(struct loopback *loopback, struct server *server, struct error *error);
/* Stops answering, but keeps the port, which saves the server's next step from making one. */
void loopback_pause(struct loopback *loopback);

/* What mpi_join is to be told of the caller, which has said that it belongs to `task`. */
bool caller_is_in_shell(const struct caller *caller, const struct task *task);
/* Whether the task's process that made the later connection had made the earlier one too. */
bool callers_are_one_process(const struct caller *earlier, const struct caller *later,
                             const struct task *task);

#endif
