/* Machines, jobs and requests for the tests of placement, each written as a short string. */
#ifndef TESTS_PLACEMENT_MODEL_H
#define TESTS_PLACEMENT_MODEL_H

#include "launcher/hub/sched/ledger.h"

/* Each count is for one of the level above. CPUs are numbered as Linux does on x86: the first
 * thread of every core, then the second. */
struct shape {
    unsigned packages, domains, caches, cores, threads;
    unsigned gpus; /* for each domain; they are numbered from the last domain to the first */
};

struct machine *model_machine(struct shape shape);

/* Whole nodes n1, n2 and so on, of 1000 MiB each. */
struct allocation *model_job(struct shape shape, size_t node_count);
/* Replaces the set with ranges. */
void model_set(hwloc_bitmap_t set, const char *ranges);

/* Settings parted by spaces: "--ntasks=4" is on the command line, "$ntasks=4" is inherited,
 * "~ntasks=4" is in the user's file and "/ntasks=4" in the site's. A variable whose name matters
 * goes by that name. NULL if one is malformed. */
struct request *model_request(const char *settings, struct error *error);

/* Plans a line of settings, in which " : " parts the programs. A malformed line is PLAN_REFUSED. */
enum plan_status model_plan(const struct allocation *job, const struct resources *free,
                            const char *line, struct plan **plan, struct error *error);

/* The tasks by rank, as in "n1:0-3/2 n1:4-7/0,1 n2:0@bind0": node, CPUs, GPUs and memory.
 * The caller frees the text. */
char *model_describe(const struct plan *plan, const struct allocation *job);

/* Steps that run side by side, in the hub's ledger. None ends before they are freed. */
struct model_steps {
    struct ledger *ledger;
    struct running_step *last;
};

void model_steps_init(struct model_steps *steps, const struct allocation *job);
/* What is free on each node. */
const struct resources *model_steps_leave(const struct model_steps *steps);
/* Takes the plan over. Returns false if some of its claim was not free. */
bool model_steps_start(struct model_steps *steps, struct plan *plan);
void model_steps_free(struct model_steps *steps);

#endif
