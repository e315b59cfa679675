/* What runs and what waits, for pxrun --steps and for Ctrl-C. */
#ifndef HUB_LISTING_H
#define HUB_LISTING_H

#include "launcher/hub/command.h"

#include <jansson.h>

/* Appends its programs' words, with ':' between them. */
void describe_command_line(const struct launch *launch, struct strings *words);
/* An array of those. */
json_t *list_steps(const struct hub *hub);
/* Sends notes on which of the command's tasks run and which have ended. */
void list_task_states(const struct command *command);

/* Whether a user means this command by that number or name. */
bool command_is_selected(const struct command *command, const struct step_selector *selector);
/* Whether the client runs a list that --steps shows under that name. */
bool list_has_name(const struct connection *connection, const char *name);
bool fail_no_such_step(struct error *error, const struct step_selector *selector);

#endif
