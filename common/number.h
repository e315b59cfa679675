/* Decimal numbers, strictly: digits only, and no overflow. */
#ifndef COMMON_NUMBER_H
#define COMMON_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

/* Reads the number at *cursor, if it is at most `limit`, and moves past it. */
bool number_scan(const char **cursor, uint64_t limit, uint64_t *number);
/* The same for a whole string, which may be NULL. */
bool number_parse(const char *text, uint64_t limit, uint64_t *number);

/* A setting that was left to Slurm's configuration, or to a default. */
#define NOT_GIVEN UINT32_MAX
uint32_t given_or(uint32_t setting, uint32_t otherwise);

/* "" for one, "s" for any other count. */
const char *plural(uint64_t count);

#endif
