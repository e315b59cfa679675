/* A task's environment while it is being made. It remembers what was changed, so that a pxrun
 * inside the task can undo that. It shares the strings of what it starts from, so a copy for
 * each task is cheap. */
#ifndef STEP_VARIABLE_LIST_H
#define STEP_VARIABLE_LIST_H

#include "common/buffer.h"
#include "common/strings.h"

#include <stdint.h>

struct variables {
    struct strings entries; /* owns only its array */
    struct strings made;    /* the strings that were made for it */
    struct buffer changed;  /* " NAME NAME " */
};

/* Both fill a zeroed one. What it starts from must outlive it. */
void variables_start(struct variables *variables, const struct strings *entries);
void variables_copy(struct variables *variables, const struct variables *original);
void variables_free(struct variables *variables);

/* `name` may be a whole entry, as in common/environment.h. A NULL value unsets. */
void variable_set(struct variables *variables, const char *name, const char *value);
void variable_set_number(struct variables *variables, const char *name, uint64_t number);
/* Sets it unless the user has. */
void variable_suggest(struct variables *variables, const char *name, const char *value);
/* Sets it as if the user had, so that no inner pxrun undoes it. */
void variable_set_for_good(struct variables *variables, const char *name, const char *value);
const char *variable_value(const struct variables *variables, const char *name);

/* The environment for exec, good until the next change. */
char **variables_finish(struct variables *variables);

#endif
