/* When the job reaches its time limit. Slurm is asked, since the limit can be changed, and since
 * older releases put it in no variable. */
#ifndef SLURM_JOB_END_H
#define SLURM_JOB_END_H

#include <ev.h>
#include <stdbool.h>

enum time_left {
    TIME_IS_ENDLESS, /* or Slurm has not told */
    TIME_IS_ENOUGH,
    TIME_IS_SHORT,
    TIME_IS_BEING_ASKED, /* the loop wakes with the answer */
};

struct job_end;

/* `job_id` is NULL where there is no job. Nothing is asked yet. */
struct job_end *job_end_create(struct ev_loop *loop, const char *job_id);
void job_end_destroy(struct job_end *end);

/* Whether the job will last that much longer. */
enum time_left job_end_allows(struct job_end *end, unsigned seconds);
/* Whether Slurm has said that the job was no longer than that even at its start. */
bool job_end_never_allows(const struct job_end *end, unsigned seconds);

#endif
