/* Finding a row of the table from what the user typed. In names, '_' counts as '-'. */
#ifndef OPTIONS_LOOKUP_H
#define OPTIONS_LOOKUP_H

#include "launcher/options/table.h"

/* Each returns NULL if there is no such option. */
const struct option_row *option_with_letter(char letter);
const struct option_row *option_named(const char *name);

/* Also takes an unambiguous prefix. The error lists the candidates, or suggests a near name. */
const struct option_row *option_starting_with(const char *prefix, struct error *error);

/* The option that `name` is most likely a typo for, or NULL if none is near. */
const struct option_row *option_nearest(const char *name);

#endif
