/* Host lists in Slurm's notation: "n[01-16,20],rack[1-2]-gpu[0-3]". */
#ifndef COMMON_HOSTLIST_H
#define COMMON_HOSTLIST_H

#include "common/error.h"
#include "common/strings.h"

/* Appends each name, in order and with repeats. More than `limit` names are refused
 * before any is made. */
bool hostlist_expand(struct strings *names, const char *list, size_t limit, struct error *error);

/* The short form of `names`, which expands to the same names in the same order.
 * The caller frees it. */
char *hostlist_fold(const struct strings *names);

#endif
