/* What only Slurm's own commands can tell about the job, and how to ask srun for all of it. */
#ifndef HUB_SLURM_H
#define HUB_SLURM_H

#include "common/strings.h"
#include "placement/model/machine.h"

/* What the job holds on one node. Zero or NULL where Slurm did not say. */
struct grant {
    char *cpu_ids; /* "0-3,8": hardware threads, counted core by core */
    char *gres;    /* "gpu:a100:2(IDX:0-1)" */
    uint64_t cpu_count;
    uint64_t memory_mib;
};

/* Finds a node's grant by its name, or returns NULL. */
typedef struct grant *grant_finder(void *context, const char *name);

/* Reads the output of `scontrol -d show job`. */
void slurm_parse_job(const char *text, const char *job_id, grant_finder *find, void *context);
/* Reads "16(x2),5" into the grants, in order. */
void slurm_parse_cpu_counts(const char *text, struct grant grants[], size_t count);
/* "slurm-wlm 22.05.8" is 2205. Returns 0 for anything else. */
unsigned slurm_parse_version(const char *text);

/* Returns how many GPUs a grant has, and names their types in `machine` unless that is NULL. */
uint64_t slurm_parse_gpus(const char *gres, struct machine *machine);

/* Whether srun needs the grants in order to ask for the job's GPUs. */
bool slurm_needs_grants(unsigned version);
/* Appends srun's options for one task on each node that holds all that the job holds there.
 * Returns false if that step keeps a real srun from running beside it. */
bool slurm_add_options(struct strings *argv, unsigned version, const struct grant grants[],
                       size_t node_count);

/* This process's environment, less what srun or an agent would take for an instruction. */
void slurm_clean_environment(struct strings *environment);

#endif
