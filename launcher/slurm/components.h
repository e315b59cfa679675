/* Steps in a heterogeneous job. */
#ifndef SLURM_COMPONENTS_H
#define SLURM_COMPONENTS_H

#include "placement/plan.h"
#include "wire/proto/launch.h"

/* Gives each program the variables of its own component, as srun does. If the step spans several,
 * those that list the job's nodes cover them all. It changes nothing in any other job. */
void components_set_variables(struct launch *launch, const struct plan *plan,
                              const struct allocation *allocation);

#endif
