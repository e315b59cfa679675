/* The options of a line of --each. options.h declares options_for_line(). */
#ifndef OPTIONS_LIST_LINE_H
#define OPTIONS_LIST_LINE_H

#include "common/strings.h"
#include "launcher/options/choices.h"

/* Those of a command's choices that hold for each of its lines. The caller frees them. */
struct choices *list_line_defaults(const struct choices *command);
/* Removes the variables that size the job, and the one for the list's log: a pxrun inside a line
 * must not take them for its own. */
void list_line_unset_variables(struct strings *environment);

#endif
