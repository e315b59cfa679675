/* --help, --version, --cpu-bind=help and the like, answered from the table. */
#ifndef OPTIONS_HELP_H
#define OPTIONS_HELP_H

#include "launcher/options/choices.h"

/* The first choice that asks such a question, or NULL. */
const struct choice *help_find_question(const struct choices *command_line);
/* The text to print, which the caller frees; or NULL. */
char *help_answer(const struct choice *question, struct error *error);

#endif
