/* Slurm's configuration as the weakest layer of settings. pxrun(1) lists what is obeyed. */
#ifndef SLURM_SITE_H
#define SLURM_SITE_H

#include "launcher/slurm/survey.h"
#include "placement/model/site_config.h"
#include "wire/proto/submission_messages.h"

/* Fills in what the submission leaves open. */
void site_apply(const struct slurm_config *config, struct submission *submission);

/* What placement needs to know. */
struct site_config site_for_placement(const struct slurm_facts *facts);

#endif
