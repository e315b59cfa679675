/* One submission as its client sees it, from the moment it is sent until its result is final. A
 * single step is one, and so is each try of a list's line.
 *
 * The hub runs the step and decides how it ends. It starts it unasked, unless the client has
 * something to do first: then it says TELL_PLACED, and waits. A command that is taken back may have
 * started meanwhile, so only its end says what became of it. */
#ifndef CLIENT_CLIENT_COMMAND_H
#define CLIENT_CLIENT_COMMAND_H

#include "launcher/client/hub_connection.h"

enum client_command_state {
    COMMAND_WAITING,
    COMMAND_PREPARING, /* the owner opens files, and then the prolog runs */
    COMMAND_RUNNING,
    COMMAND_FINISHED, /* from here on, the hub has forgotten it */
    COMMAND_IN_EPILOG,
    COMMAND_OVER,
};

struct client_command_handlers {
    /* The owner answers, now or later, with client_command_proceed or client_command_withdraw. */
    void (*placed)(void *owner, const struct placed_step *placed);
    void (*started)(void *owner);
    void (*output)(void *owner, const struct output_chunk *chunk);
    /* The owner answers, now or later, with client_command_run_epilog. */
    void (*finished)(void *owner);
    void (*over)(void *owner);
    /* The step has ended, and another follows. May be NULL if the policy allows none. */
    void (*tries_again)(void *owner);
};

struct client_command {
    /* The owner sets these, and zeroes the rest. */
    struct ev_loop *loop;
    struct printer *printer;
    const struct options *options;
    struct hub_connection *connection; /* NULL once the hub is gone */
    uint32_t id;
    const struct client_command_handlers *handlers;
    void *owner;

    enum client_command_state state;
    bool is_further_try;
    bool is_withdrawn;
    struct started_step step;  /* zero until it starts */
    struct step_record record; /* likewise; it has no end if the hub left first */
    struct command_result result;
    char *own_failure; /* the first that the hub knows nothing of */

    struct scripts *scripts;
    size_t uncredited;
};

void client_command_free(struct client_command *command);

/* Takes the hub's messages about it. Notes and those about input are the owner's. */
void client_command_receive(struct client_command *command, const struct message *message);
/* Does nothing once the hub has forgotten it. */
void client_command_send(const struct client_command *command, const struct message *message);
/* Finishes it without the hub, which has left or is being left. */
void client_command_abandon(struct client_command *command);

/* Runs the prolog, with `argv` as its arguments, and then lets the step start. */
void client_command_proceed(struct client_command *command, const struct strings *argv);
/* Does nothing to one that has started. */
void client_command_withdraw(struct client_command *command);
/* The tasks may send so many more bytes. */
void client_command_credit(struct client_command *command, size_t bytes);
/* For the tasks, and for the prolog or epilog if it ends the step. */
void client_command_signal(const struct client_command *command,
                           const struct client_signal *signal);
void client_command_run_epilog(struct client_command *command);

/* Notes a failure of the client's, such as output that it could not write. */
void client_command_fail(struct client_command *command, const char *text);
/* Brings that into the record, once the output is written. Returns true if the hub had taken the
 * step for ok, and should be sent CLIENT_AMEND. */
bool client_command_settle_record(struct client_command *command);

bool client_command_has_started(const struct client_command *command);

#endif
