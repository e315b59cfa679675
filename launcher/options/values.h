/* The values of options that are no business of placement. An error says what was expected;
 * the caller adds which option it was. */
#ifndef OPTIONS_VALUES_H
#define OPTIONS_VALUES_H

#include "common/error.h"
#include "common/strings.h"
#include "wire/proto/launch.h"

#include <stdint.h>

/* Slurm's forms of a time limit, in seconds; 0 for none. */
bool value_time(const char *text, unsigned *seconds, struct error *error);
bool value_port_range(const char *text, unsigned *first, unsigned *last, struct error *error);
/* Names or numbers between commas, as a mask with bit N-1 for signal N. */
bool value_signals(const char *text, uint64_t *mask, struct error *error);
/* The name or number of any signal. */
bool value_signal(const char *text, int *number, struct error *error);
/* RANKS:COMMAND, where RANKS is a list such as "0,4-7", or "all". */
bool value_ranks_and_command(const char *text, struct plugin_setting *setting, struct error *error);
/* Appends the words of `text`. Quotes and backslashes work as in a shell; nothing is expanded. */
bool value_words(const char *text, struct strings *words, struct error *error);

#endif
