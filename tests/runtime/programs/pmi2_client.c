/* Uses Slurm's libpmi2: each rank reads its neighbour's value, and its node's first rank's. */
#include <slurm/pmi2.h>
#include <stdio.h>
#include <stdlib.h>

static void must(int status, const char *call)
{
    if (status == PMI2_SUCCESS)
        return;
    fprintf(stderr, "%s failed with %d\n", call, status);
    exit(EXIT_FAILURE);
}

#define MUST(call) must(call, #call)

int main(void)
{
    int spawned, size, rank, appnum, found, length;
    char job[256], key[64], value[PMI2_MAX_VALLEN], leader[PMI2_MAX_VALLEN], map[PMI2_MAX_VALLEN];
    MUST(PMI2_Init(&spawned, &size, &rank, &appnum));
    MUST(PMI2_Job_GetId(job, sizeof job));
    MUST(PMI2_Info_GetJobAttr("PMI_process_mapping", map, sizeof map, &found));

    snprintf(key, sizeof key, "key-%d", rank);
    snprintf(value, sizeof value, "from;%d=", rank);
    MUST(PMI2_KVS_Put(key, value));
    const char *local_rank = getenv("SLURM_LOCALID");
    if (local_rank && *local_rank == '0')
        MUST(PMI2_Info_PutNodeAttr("leader", key));
    MUST(PMI2_Info_GetNodeAttr("leader", leader, sizeof leader, &found, 1));
    MUST(PMI2_KVS_Fence());
    snprintf(key, sizeof key, "key-%d", (rank + 1) % size);
    MUST(PMI2_KVS_Get(job, PMI2_ID_NULL, key, value, sizeof value, &length));
    printf("%d/%d %s %s %s\n", rank, size, value, leader, map);
    MUST(PMI2_Finalize());
    return 0;
}
