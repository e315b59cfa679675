/* Collects what a child process prints, without ever making the loop wait for it. */
#ifndef SLURM_QUERY_H
#define SLURM_QUERY_H

#include "common/buffer.h"

#include <ev.h>

/* Called once, from the loop, after which the query is gone. `error` is NULL on success.
 * `output` is both streams, as far as they came. */
typedef void query_callback(void *owner, const char *output, const struct error *error);

struct query;

/* Runs a command, found on PATH, and kills it after `seconds`. */
struct query *query_command(struct ev_loop *loop, char *const argv[], char *const environment[],
                            double seconds, query_callback *done, void *owner);

/* The same for a function that may block, as on a file. It runs in a child process.
 * `name` stands for it in errors. */
struct query *query_function(struct ev_loop *loop, const char *name,
                             bool (*function)(struct buffer *output), double seconds,
                             query_callback *done, void *owner);

/* Kills the child, and calls nobody. Accepts NULL. */
void query_cancel(struct query *query);

#endif
