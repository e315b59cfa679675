/* One pxrun command, or one line of a list, as the hub sees it. It owns the policy, the exit
 * status and the credit for output of its steps: the one it asked for, and any that ranks spawned.
 * This file carries out what exit_policy.h decides. */
#ifndef HUB_COMMAND_H
#define HUB_COMMAND_H

#include "launcher/hub/connection.h"
#include "launcher/hub/step.h"

struct command {
    TAILQ_ENTRY(command) link, due_link;
    LIST_ENTRY(command) of_connection;
    struct hub *hub;
    struct connection *connection; /* NULL once the client is gone */
    uint32_t id;                   /* the client's name for it */
    bool is_due;

    /* None of these is set if it only waits for the allocation. */
    struct submission submission; /* less the launch and the parts, which are the step's */
    LIST_HEAD(, step) steps;
    struct step *own_step;
    struct exit_policy *exit; /* NULL until the site's defaults are known */
    ev_timer deadline;
    size_t error_lines; /* that the tasks have sent to the client */
    ev_timer hang_check;
    ev_timer survivors;          /* runs while ranks of an old copy of a line may live on */
    struct tries *tries;         /* NULL without --retries and --node-check */
    size_t unwritten;            /* output that the client has been sent and has not confirmed */
    struct step_record record;   /* from its launch until its end */
    double submitted, launched;  /* on the monotonic clock */
    bool job_is_ending;          /* a node has said so */
    struct strings silent_nodes; /* those of which nodes.c has told it */
    struct strings notes;        /* from nodes, already passed on */
};

struct command *command_create(struct hub *hub, struct connection *connection, uint32_t id);
void command_destroy(struct command *command);
/* NULL if the client has none of that id. */
struct command *command_find(const struct connection *connection, uint32_t id);
void command_add_step(struct command *command, struct step *step);
/* Makes a new step its own, for another try. */
void command_start_over(struct command *command, struct step *step);
/* The client is gone. */
void command_detach(struct command *command);
/* Has the next review look at it. */
void command_set_due(struct command *command);
/* Holds its answer back, so that its list starts no line beside an old copy. */
void command_outwait_survivors(struct command *command, double seconds);

void command_tell(const struct command *command, const struct message *message);
void command_note(const struct command *command, enum note_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* A failure, after the step's number and name. */
void command_complain(const struct command *command, const char *text);
/* Passes on what a node remarks, unless another has said the same. */
void command_take_note(struct command *command, const char *node, const char *text);
/* As in "1000003 (solver)". The caller frees it. */
char *command_label(const struct command *command);

/* If the client runs a list, tells it that Slurm has signalled the job. None of its lines then
 * starts unasked. */
void warn_list(struct connection *connection, int signal_number);

/* Tells the exit policy, and does what it says. The event's time is filled in here. */
void command_apply(struct command *command, struct exit_event event);
void command_fail(struct command *command, const struct error *error);
/* Sends a signal to all of its tasks. One that ends the step goes through the policy. */
void command_signal(struct command *command, const struct signal_order *order);
/* The job's clock has stopped or started. */
void command_reset_timer(struct command *command);
/* Why a step has not started, and who holds what it needs. The caller frees it. */
char *describe_wait(const struct step *step);

#endif
