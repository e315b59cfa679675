/* The command line: options, a program, and perhaps more of both after each ":". */
#ifndef OPTIONS_ARGUMENTS_H
#define OPTIONS_ARGUMENTS_H

#include "common/strings.h"
#include "launcher/options/choices.h"

struct arguments {
    struct choices choices;
    size_t part_count;
    struct strings *programs; /* for each part, its words; perhaps none */
    struct strings for_srun;  /* every word but those of --fallback */

    /* Reading goes on after an unknown option, as --help or --fallback may follow. */
    bool has_unknown;
    struct error first_unknown;
};

/* `words` ends in NULL. Free the zeroed `arguments` afterwards, whether or not this fails. */
bool arguments_read(struct arguments *arguments, char *const words[], struct error *error);
void arguments_free(struct arguments *arguments);

#endif
