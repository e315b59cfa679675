/* Whether options that are each well formed add up to one thing to do. */
#ifndef OPTIONS_CONFLICTS_H
#define OPTIONS_CONFLICTS_H

#include "launcher/options/apply.h"

/* Call it when all choices have been applied. */
bool conflicts_check(const struct parser *parser, const struct choices *command_line,
                     struct error *error);

#endif
