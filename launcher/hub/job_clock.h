/* A clock that stands while Slurm has the job suspended, as a step's time limit does under srun. */
#ifndef HUB_JOB_CLOCK_H
#define HUB_JOB_CLOCK_H

#include <stdbool.h>

/* A zeroed clock runs. */
struct job_clock {
    bool is_suspended;
    double suspended_at, seconds_suspended;
};

double job_clock_now(const struct job_clock *clock);
/* Returns whether that changed anything. */
bool job_clock_set_suspended(struct job_clock *clock, bool suspended);

#endif
