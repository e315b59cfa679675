/* Learns all that the hub needs from Slurm, without making its loop wait: which srun there is,
 * the site's configuration, and what the job holds. */
#ifndef SLURM_SURVEY_H
#define SLURM_SURVEY_H

#include "launcher/slurm/config.h"
#include "launcher/slurm/job_nodes.h"

#include <ev.h>

struct slurm_facts {
    char *srun;       /* its path; NULL if it was not looked for */
    unsigned version; /* see version.h; 0 if unknown */
    struct slurm_config config;
    char *partition;
    /* By component. Those that the job has lost come after all others. */
    struct job_nodes nodes;
    bool has_record;           /* or else `nodes` has only what the job's variables say */
    bool lacks_topology_order; /* the site has one, but the nodes' ranks in it have not come */
};

struct survey_handlers {
    /* The agents can be started. Answers that come later still refine the facts, but no node is
     * added or moved. */
    void (*done)(void *owner);
    void (*failed)(void *owner, const struct error *error);
};

struct survey;

/* Asks about the job that this process's variables describe. */
struct survey *survey_create(struct ev_loop *loop, const char *job_id, bool needs_srun,
                             const struct survey_handlers *handlers, void *owner);
void survey_start(struct survey *survey);
const struct slurm_facts *survey_facts(const struct survey *survey);
/* What it waits for, to follow "waiting for", and whether only a person can end that wait. */
const char *survey_awaited(const struct survey *survey, bool *is_unbounded);
/* For when srun has failed and the job's record is still to come: it may show that the job has lost
 * a node. Returns whether that is so, and then calls a handler again. */
bool survey_await_record(struct survey *survey);
/* Before the agents are started again, for a node that srun could not reach. */
void survey_set_aside(struct survey *survey, const char *name);
/* Kills whatever has yet to answer. The facts stay. */
void survey_cancel(struct survey *survey);

#endif
