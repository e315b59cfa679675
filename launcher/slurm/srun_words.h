/* What srun says on its standard error, of the agents' step or of a step that carries out a plan.
 */
#ifndef SLURM_SRUN_WORDS_H
#define SLURM_SRUN_WORDS_H

#include "common/strings.h"

enum srun_news {
    SRUN_REMARK,
    SRUN_NOISE,  /* it is only about how pxrun has used srun */
    SRUN_QUEUED, /* Slurm makes no step for now, and srun keeps asking */
    SRUN_UNQUEUED,
    SRUN_TASK_FAILED,   /* a process of pxrun's has, so the words would only confuse */
    SRUN_NODE_FAILED,   /* Slurm has taken a node from the job */
    SRUN_CANCELLED,     /* by scancel, a limit, or the end of the job; the line says when and why */
    SRUN_ABORTED,       /* the same, in srun's own words, which give no reason */
    SRUN_JOB_OVER,      /* so it makes no step */
    SRUN_ERROR,         /* srun's own */
    SRUN_ERROR_OF_NODE, /* slurmstepd's or a plugin's */
};

static inline bool srun_news_is_error(enum srun_news news)
{
    return news == SRUN_JOB_OVER || news == SRUN_ERROR || news == SRUN_ERROR_OF_NODE;
}

/* What the lines so far add up to. It starts zeroed. */
struct srun_words {
    bool is_queued;
    bool is_cancelled;
    bool job_is_over;
    bool has_told_why; /* srun may say that the step is aborted well before a node says why */
};

/* Sorts a line. Appends to `nodes` those that have failed, or whose tasks have. */
enum srun_news srun_words_take(struct srun_words *words, const char *line, struct strings *nodes);
/* The node that a line says srun could not reach, or NULL. The caller frees it. */
char *srun_unreachable_node(const char *line);

#endif
