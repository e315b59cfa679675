/* A line of a list is a small job: the steps that its tasks start see only its nodes, CPUs and
 * GPUs. */
#ifndef HUB_SCHED_LINE_SHARE_H
#define HUB_SCHED_LINE_SHARE_H

#include "launcher/hub/sched/ledger.h"

/* The nearest line around a step, or NULL. Spawned ranks are not held to one. */
const struct claim *line_around(const struct claim *claim);

struct line_share {
    struct allocation allocation; /* its nodes are those of the line's plan, in that order */
    struct resources *free;
};

/* `offer` is for the whole job, with only the claims within the line taken; NULL if it is idle. */
void line_share_init(struct line_share *share, const struct claim *line,
                     const struct allocation *job, const struct resources *offer);
void line_share_free(struct line_share *share);
/* Gives a plan for the share the job's numbers of its nodes. */
void line_share_renumber(const struct claim *line, struct plan *plan);

#endif
