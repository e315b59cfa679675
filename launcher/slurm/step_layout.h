/* How to tell srun which rank goes on which node. */
#ifndef SLURM_STEP_LAYOUT_H
#define SLURM_STEP_LAYOUT_H

#include "common/buffer.h"
#include "launcher/slurm/survey.h"
#include "placement/plan.h"

struct step_layout {
    struct strings options; /* the counts and the distribution */
    struct buffer hosts;    /* the lines of a file for --nodelist */
};

/* Fills a zeroed layout for the plan's ranks in one component. Returns false if there are none. */
bool step_layout_describe(struct step_layout *layout, const struct slurm_facts *facts,
                          const struct plan *plan, unsigned component);
void step_layout_free(struct step_layout *layout);

#endif
