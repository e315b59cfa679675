/* What the signals to a client mean, by srun's rules and the options. */
#ifndef CLIENT_SIGNALS_H
#define CLIENT_SIGNALS_H

#include "launcher/client/hub_connection.h"

#include <ev.h>

struct signal_handlers {
    /* For the tasks. Ctrl-Z is SIGSTOP: pxrun stops when this returns, and SIGCONT follows. */
    void (*relay)(void *owner, const struct client_signal *signal);
    /* The first Ctrl-C, which only asks how things stand. If this returns false there is nothing
     * to tell, and that Ctrl-C ends the command. */
    bool (*report)(void *owner);
    void (*resized)(void *owner); /* may be NULL */
};

struct signal_watch;

/* The signals stay blocked until the process ends. */
struct signal_watch *signal_watch_create(struct ev_loop *loop, const struct options *options,
                                         const struct signal_handlers *handlers, void *owner,
                                         struct error *error);
void signal_watch_destroy(struct signal_watch *watch);

/* After a signal that ends the command: limits how long a reader may stall, and the hub be silent.
 * `connection` may be NULL. */
void signal_limit_waits(const struct client_signal *signal, const struct started_step *started,
                        struct printer *printer, struct hub_connection *connection);
/* The hub keeps --time, on the job's clock. This is only for a hub that cannot. */
void time_limit_silence(unsigned seconds_left, const struct started_step *started,
                        struct hub_connection *connection);

#endif
