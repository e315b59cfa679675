/* What the signals to a client mean, by srun's rules and the options. */
#ifndef CLIENT_SIGNALS_H
#define CLIENT_SIGNALS_H

#include "launcher/options/options.h"

#include <ev.h>

struct signal_handlers {
    /* For the tasks. Ctrl-Z is SIGSTOP: pxrun stops when this returns, and SIGCONT follows. */
    void (*relay)(void *owner, const struct client_signal *signal);
    /* The first Ctrl-C, which only asks how things stand. If this returns false there is nothing
     * to tell, and that Ctrl-C ends the command. */
    bool (*report)(void *owner);
    void (*resized)(void *owner); /* may be NULL */
    void (*child_ended)(void *owner);
};

struct signal_watch;

/* The signals stay blocked until the process ends. */
struct signal_watch *signal_watch_create(struct ev_loop *loop, const struct options *options,
                                         const struct signal_handlers *handlers, void *owner,
                                         struct error *error);
void signal_watch_destroy(struct signal_watch *watch);

/* After a signal that ends the command: how long a reader may stall, and the hub be silent. */
double signal_stall_limit(const struct client_signal *signal, uint32_t kill_wait);
unsigned signal_silence_limit(const struct client_signal *signal,
                              const struct started_step *started);

#endif
