/* The values of options that are no business of placement. An error says what was expected;
 * the caller adds which option it was. */
#ifndef OPTIONS_VALUES_H
#define OPTIONS_VALUES_H

#include "common/error.h"

#include <stdint.h>

bool value_number(const char *text, unsigned least, unsigned most, unsigned *number,
                  struct error *error);
/* Slurm's forms of a time limit, in seconds; 0 for none. */
bool value_time(const char *text, unsigned *seconds, struct error *error);
bool value_port_range(const char *text, unsigned *first, unsigned *last, struct error *error);
/* Names or numbers between commas, as a mask with bit N-1 for signal N. */
bool value_signals(const char *text, uint64_t *mask, struct error *error);

#endif
