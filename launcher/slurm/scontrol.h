/* Reads what scontrol prints of a job and of the network. */
#ifndef SLURM_SCONTROL_H
#define SLURM_SCONTROL_H

#include "launcher/slurm/job_nodes.h"

/* A zeroed record is empty. */
struct job_record {
    struct job_nodes nodes; /* those that it has now */
    char *partition;        /* of the first component; may be NULL */
    bool suspended;
};

void job_record_free(struct job_record *record);

/* Reads `scontrol -d show job`, with the other components of a heterogeneous job. */
void scontrol_parse_job(const char *text, const char *job_id, struct job_record *record);

/* Reads `scontrol show topology` into the nodes' topology_rank. */
void scontrol_parse_topology(const char *text, struct job_nodes *nodes);

#endif
