/* What scontrol and srun print, and SLURM_JOB_CPUS_PER_NODE. */
#include "common/memory.h"
#include "launcher/hub/slurm.h"

#include <stdlib.h>

static struct grant *find_grant(void *grant, const char *name)
{
    (void)name;
    return grant;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = xstrndup((const char *)data, size);
    struct grant grant = {0};
    slurm_parse_version(text);
    slurm_parse_cpu_counts(text, &grant, 1);
    slurm_parse_job(text, "1", find_grant, &grant);
    struct machine *machine = machine_create(1);
    machine_pad_gpus(machine, 4);
    slurm_parse_gpus(grant.gres, machine);
    machine_destroy(machine);
    free(grant.cpu_ids);
    free(grant.gres);
    free(text);
    return 0;
}
