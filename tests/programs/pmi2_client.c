/* Uses Slurm's libpmi2: each rank reads its neighbour's value, and its node's first rank's.
 * With the argument "ring" it uses PMIX_Ring instead, twice. With "give BYTES" each rank gives so
 * much to a barrier, checks what came from the far side, and prints nothing. With "spawn" rank 0
 * starts three children as two programs, which say what they were given. */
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

static void spawn(const char *program)
{
    char job[256];
    int errors[3];
    const struct MPID_Info port = {.key = "port", .value = "a;b c"}, *preput[] = {&port};
    const struct MPID_Info host = {.key = "host", .value = "n3"}, *info[] = {NULL, &host};
    const char **arguments[] = {(const char *[]){"one two"}, (const char *[]){"x=y"}};
    MUST(PMI2_Job_Spawn(2, (const char *[]){program, program}, (int[]){1, 1}, arguments,
                        (int[]){1, 2}, (int[]){0, 1}, info, 1, preput, job, sizeof job, errors));
}

static void report_as_child(int rank, int size, int appnum, const char *argument)
{
    char port[PMI2_MAX_VALLEN];
    int length;
    MUST(PMI2_KVS_Get(NULL, PMI2_ID_NULL, "port", port, sizeof port, &length));
    MUST(PMI2_KVS_Fence());
    printf("%d/%d app=%d [%s] [%s]%s%s\n", rank, size, appnum, argument, port, appnum ? " on " : "",
           appnum ? getenv("SLURMD_NODENAME") : "");
}

int main(int argc, char *argv[])
{
    int spawned, size, rank, appnum, found, length;
    char job[256], key[64], value[PMI2_MAX_VALLEN], leader[PMI2_MAX_VALLEN], map[PMI2_MAX_VALLEN];
    MUST(PMI2_Init(&spawned, &size, &rank, &appnum));
    if (spawned) {
        report_as_child(rank, size, appnum, argv[1]);
        return PMI2_Finalize();
    }
    if (argc > 1 && strcmp(argv[1], "spawn") == 0) {
        if (rank == 0)
            spawn(argv[0]);
        return PMI2_Finalize();
    }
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
