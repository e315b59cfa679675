/* Placing a line of a list: on as few nodes as it needs in an idle job, and in any component. */
#ifndef PLACEMENT_SMALL_JOB_H
#define PLACEMENT_SMALL_JOB_H

#include "placement/plan.h"

/* What a request comes to in each component that could hold it. It is worked out on first use, and
 * holds for as long as the allocation stays the same. A zeroed one is ready. */
struct small_job {
    size_t count;
    struct request **requests;
};

void small_job_free(struct small_job *job);

/* As plan_create, for one part. */
enum plan_status small_job_plan(struct small_job *job, const struct placement_input *input,
                                struct plan **plan, struct error *error);

#endif
