/* Options from the environment: srun's input variables, and PXRUN_* for pxrun's own. */
#ifndef OPTIONS_INPUT_VARIABLES_H
#define OPTIONS_INPUT_VARIABLES_H

#include "common/strings.h"
#include "launcher/options/choices.h"

/* Appends the choices that the environment makes. Those of the `command_line` keep
 * SLURM_HOSTFILE from applying. */
void variables_read(struct choices *choices, const struct strings *environment,
                    const struct choices *command_line);

/* Gives each distribution that is a bare "plane" the size in SLURM_DIST_PLANESIZE. */
void variables_complete_planes(struct choices *choices, const struct strings *environment);

/* Whether a NAME=VALUE may bear on the options. Leaving the others out saves searching them. */
bool variables_may_concern(const char *entry);

#endif
