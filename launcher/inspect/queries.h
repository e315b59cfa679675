/* The commands that only ask the hub something: --steps, --ranks, --backtrace, --cancel, --stop,
 * and the job's allocation for --dry-run. */
#ifndef INSPECT_QUERIES_H
#define INSPECT_QUERIES_H

#include "launcher/options/options.h"
#include "wire/proto/submission_messages.h"

#include <ev.h>

/* Does what options->action says, and returns the exit status. */
int query_hub(struct ev_loop *loop, const struct options *options, const struct job *job);

#endif
