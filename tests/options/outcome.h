/* Tables of commands, each with what the options make of it. */
#ifndef TESTS_OPTIONS_OUTCOME_H
#define TESTS_OPTIONS_OUTCOME_H

#include "launcher/options/options.h"

/* Parses "VARIABLE=VALUE... pxrun WORD...", split at spaces, with no pxrun.conf.
 * With " <<< OPTIONS" after that, returns the options of such a line of its list. */
struct options *parse_command(const char *command, struct error *error);

struct outcome {
    const char *command;
    /* Whatever differs from a plain `pxrun`, or "status N: " and the start of the error. */
    const char *expected;
};

void check_outcomes(const struct outcome *outcomes, size_t count);

#endif
