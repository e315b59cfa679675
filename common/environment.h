/* A list of NAME=VALUE strings, used as an environment. */
#ifndef COMMON_ENVIRONMENT_H
#define COMMON_ENVIRONMENT_H

#include "common/strings.h"

/* `name` ends at its first '=', so an entry serves as its own name. */
const char *environment_get(const struct strings *environment, const char *name);
void environment_unset(struct strings *environment, const char *name);
void environment_set(struct strings *environment, const char *name, const char *value);
/* The entry's index, or the count if there is none. */
size_t environment_find(const struct strings *environment, const char *name);
/* Sets a whole NAME=VALUE entry. */
void environment_put(struct strings *environment, const char *entry);

/* Whether the entry, or a bare name, has one of the names, which end in NULL. A last '*' matches
 * any rest. */
bool entry_matches(const char *entry, const char *const names[]);

#endif
