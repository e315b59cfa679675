/* What spawned children take over from the command line. They count as further ranks of the
 * command's own step, and of the program in it that began their line of descent, called `part`. */
#ifndef HUB_SERVICES_INHERITANCE_H
#define HUB_SERVICES_INHERITANCE_H

#include "launcher/hub/command.h"

struct launch inherit_launch(const struct command *command, size_t part,
                             const struct spawn_call *call);
/* Adds to the children's requests, and limits their ticket's GPUs. */
bool inherit_placement(struct step *children, size_t part, struct error *error);
/* For a step that a task starts: it avoids the nodes that have failed an outer --node-check. */
bool inherit_unfit_nodes(struct step *step, struct error *error);
/* Once they are placed: numbers their ranks and nodes for the names of output files. */
void inherit_file_names(struct step *children, size_t part);
/* Whether the command line has that flag, or a default sets it. */
bool inherits_flag(const struct command *command, size_t part, enum setting_key key);

#endif
