/* A task's environment while it is being made. It remembers what was changed, so that a pxrun
 * inside the task can undo that. A zeroed one is empty. */
#ifndef PMIX_SERVER_VARIABLES_H
#define PMIX_SERVER_VARIABLES_H

#include "common/buffer.h"
#include "common/strings.h"

#include <stdint.h>

struct variables {
    struct strings entries;
    struct buffer changed; /* " NAME NAME " */
};

/* `name` may be a whole entry, as in common/environment.h. A NULL value unsets. */
void variable_set(struct variables *variables, const char *name, const char *value);
void variable_set_number(struct variables *variables, const char *name, uint64_t number);
/* Sets it unless the user has. */
void variable_suggest(struct variables *variables, const char *name, const char *value);
const char *variable_value(const struct variables *variables, const char *name);

/* The environment for exec, good until the next change. */
char **variables_finish(struct variables *variables);
void variables_free(struct variables *variables);

#endif
