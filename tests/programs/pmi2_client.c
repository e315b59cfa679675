/* Uses Slurm's libpmi2: each rank reads its neighbour's value, and its node's first rank's.
 * With the argument "ring" it uses PMIX_Ring instead, twice. With "give BYTES" each rank gives so
 * much to a barrier, checks what came from the far side, and prints nothing. */
#include <slurm/pmi2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void must(int status, const char *call)
{
    if (status == PMI2_SUCCESS)
        return;
    fprintf(stderr, "%s failed with %d\n", call, status);
    exit(EXIT_FAILURE);
}

#define MUST(call) must(call, #call)

static void ring(int own_rank, char mark)
{
    int rank, size;
    char value[64], left[64], right[64];
    snprintf(value, sizeof value, "%c%d", mark, own_rank);
    MUST(PMIX_Ring(value, &rank, &size, left, right, sizeof value));
    printf("%d/%d %s %s\n", rank, size, left, right);
}

static void give(int rank, int size, int bytes)
{
    char key[64], value[PMI2_MAX_VALLEN], expected[PMI2_MAX_VALLEN];
    snprintf(key, sizeof key, "%d", rank);
    snprintf(value, sizeof value, "%0*d", bytes, rank);
    MUST(PMI2_KVS_Put(key, value));
    MUST(PMI2_KVS_Fence());

    int length;
    const int far_rank = (rank + size / 2) % size;
    snprintf(key, sizeof key, "%d", far_rank);
    snprintf(expected, sizeof expected, "%0*d", bytes, far_rank);
    MUST(PMI2_KVS_Get(NULL, PMI2_ID_NULL, key, value, sizeof value, &length));
    must(strcmp(value, expected) == 0 ? PMI2_SUCCESS : PMI2_FAIL, "comparing the data");
}

int main(int argc, char *argv[])
{
    int spawned, size, rank, appnum, found, length;
    char job[256], key[64], value[PMI2_MAX_VALLEN], leader[PMI2_MAX_VALLEN], map[PMI2_MAX_VALLEN];
    MUST(PMI2_Init(&spawned, &size, &rank, &appnum));
    if (argc > 1 && strcmp(argv[1], "ring") == 0) {
        ring(rank, 'a');
        ring(rank, 'b');
        return PMI2_Finalize();
    }
    if (argc > 2 && strcmp(argv[1], "give") == 0) {
        give(rank, size, (int)strtol(argv[2], NULL, 10));
        return PMI2_Finalize();
    }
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
