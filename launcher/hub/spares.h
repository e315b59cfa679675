/* The nodes of the job that could take the place of one of a step's. */
#ifndef HUB_SPARES_H
#define HUB_SPARES_H

#include "launcher/hub/step.h"

#define NO_SPARE SIZE_MAX

/* A node that is not in the plan, on which the ranks of the plan's node at `index` could run now,
 * bound just as they were. It is none of `unfit`, and if it can be, none of `suspect`. */
size_t spare_for(const struct step *step, const struct plan *plan, size_t index,
                 hwloc_const_bitmap_t unfit, hwloc_const_bitmap_t suspect);

/* Whether another hub holds some of what the plan needs on its node at `index`. */
bool rival_has_place(const struct step *step, const struct plan *plan, size_t index);

/* If the step keeps off the job's first node because that is drained or lost, rank 0's node takes
 * its place in those variables of `launch`. */
void stand_in_for_first_node(const struct step *step, struct launch *launch);

/* Exchanges two hosts in the variables by which programs find their first rank. */
void swap_hosts_in_variables(struct launch *launch, const char *old, const char *spare,
                             bool has_first_rank);

#endif
