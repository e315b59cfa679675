/* --retries and --node-check: a command whose step runs again, with spares in the places of bad
 * nodes. All calls accept a command that has no tries. */
#ifndef HUB_TRIES_H
#define HUB_TRIES_H

#include "launcher/hub/command.h"

/* Once the site's defaults are in the step's launch. */
void tries_begin(struct command *command);
void tries_destroy(struct command *command);

/* Just before the command's own step is launched. */
void tries_take_launch(struct step *step);
/* Takes NODE_READS_FIFO. */
void tries_take_stream(struct step_node *node, struct message *message);
/* Takes NODE_CHECKED from its own step. `failure` is empty if the node has passed. */
void tries_take_check(struct step_node *node, const char *failure);
/* Just before spawned children are launched. Returns whether they wait for --node-check, which they
 * do if some node of theirs has not passed it yet. The results go to tries_note_check. */
bool tries_take_children(struct step *children);
void tries_note_check(const struct step_node *node, const char *failure);
/* Those that have failed their check; may be NULL. */
hwloc_const_bitmap_t tries_unfit_nodes(const struct command *command);
/* If the step was started inside a try, the next try waits until its ranks there are dead. */
void tries_take_loss(const struct step_node *node);
/* The client has sent some input. */
void tries_take_input(struct command *command);

/* Slurm has signalled the job. A try that runs hears so from its nodes. */
void tries_take_warning(struct hub *hub);

/* The step has been denied its claim, which is how the hub learns what other hubs hold. If it is a
 * further try, it takes spares in the places of the nodes that they use. */
void tries_avoid_rivals(struct step *step);

/* The own step is over. Decides whether another follows. `message` is NULL, or for the caller to
 * pass on and free; if a try follows, it has the first failure. */
bool tries_follow(struct command *command, const struct exit_summary *summary, char **message);
/* Makes that one, and queues it in due time. The caller ends the old one. */
struct step *tries_create_next(struct command *command);
/* Whether it is on a further try, which these agents can run and no other hub knows of. */
bool tries_need_hub(const struct command *command);

#endif
