/* The hub's answer to --steps, kept in a file beside the job's records. A question from another
 * host reads that, where it would otherwise take a step of Slurm's to reach the hub. */
#ifndef HUB_BULLETIN_H
#define HUB_BULLETIN_H

#include "launcher/hub/hub.h"

#include <jansson.h>

struct bulletin *bulletin_create(struct hub *hub);
/* The file is named after the agents' step in Slurm, and counts only while that runs. */
void bulletin_start(struct bulletin *bulletin, uint64_t agents_step);
/* The steps may have changed. */
void bulletin_review(struct bulletin *bulletin);
void bulletin_remove(struct bulletin *bulletin);

/* The answers of the hubs with those steps of Slurm's, as one; NULL if none has a file here. It
 * first waits for what they may have yet to write. */
json_t *bulletins_read(const struct job *job, const struct strings *agents_steps);

#endif
