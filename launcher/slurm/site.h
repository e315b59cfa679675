/* Slurm's configuration as the weakest layer of settings. pxrun.conf(5) lists what is obeyed. */
#ifndef SLURM_SITE_H
#define SLURM_SITE_H

#include "launcher/slurm/survey.h"
#include "placement/model/site_config.h"
#include "wire/proto/submission_messages.h"

/* Fills in what the submission leaves open. */
void site_apply(const struct slurm_config *config, struct submission *submission);
/* Where the site confines memory, holds a step on the agents to what it has named for itself. */
void site_confine_memory(const struct slurm_config *config, struct request *const parts[],
                         struct launch *launch);

/* What placement needs to know. */
struct site_config site_for_placement(const struct slurm_facts *facts);

#endif
