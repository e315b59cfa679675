/* The caller's jobs, as squeue knows them. */
#ifndef SLURM_USER_JOBS_H
#define SLURM_USER_JOBS_H

#include "common/error.h"
#include "common/strings.h"

enum job_state { JOB_HAS_ENDED, JOB_IS_PENDING, JOB_IS_SUSPENDED, JOB_IS_RUNNING };

struct user_job {
    enum job_state state;  /* one that Slurm has forgotten, or never knew, has ended */
    bool is_heterogeneous; /* and this is its first component */
    char *first_node;      /* of a running job: where its batch script runs. The caller frees it. */
};

/* Fails if the job is another user's. */
bool user_job_find(const char *id, struct user_job *job, struct error *error);
/* Appends the numbers of the job's steps in which agents run. */
bool user_job_list_agents(const char *id, struct strings *steps, struct error *error);
/* Replaces an ARRAY_INDEX in *id by that job's own number. Leaves any other as it is. */
bool user_job_resolve_array(char **id, struct error *error);
/* Appends the numbers of the running jobs; for a heterogeneous one, its first component's. */
bool user_jobs_list_running(struct strings *ids, struct error *error);

/* Whether this process has the variables that salloc and sbatch set. */
bool user_job_surrounds_process(void);
/* Whether this process has a job's number, and no more. */
bool user_job_is_only_named(void);
/* Makes this the process's job, and removes the variables of any that it was in. */
void user_job_enter(const char *id);

#endif
