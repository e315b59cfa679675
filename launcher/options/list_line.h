/* The options of a line of --each. options.h declares options_for_line(). */
#ifndef OPTIONS_LIST_LINE_H
#define OPTIONS_LIST_LINE_H

#include "launcher/options/choices.h"

/* Those of a command's choices that hold for each of its lines. The caller frees them. */
struct choices *list_line_defaults(const struct choices *command);

#endif
