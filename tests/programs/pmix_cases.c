/* A plain PMIx client that does what its first argument names. It fails at the first call that
 * goes wrong, and each rank prints one line at the end. */
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pmix_proc_t self, everyone;
static uint32_t size;
static const bool yes = true;

static void expect(pmix_status_t status, pmix_status_t expected, const char *call)
{
    if (status == expected)
        return;
    fprintf(stderr, "rank %u: %s: %s\n", self.rank, call, PMIx_Error_string(status));
    exit(EXIT_FAILURE);
}

#define MUST(call) expect(call, PMIX_SUCCESS, #call)

static pmix_proc_t peer(uint32_t rank)
{
    pmix_proc_t proc = self;
    proc.rank = rank;
    return proc;
}

static pmix_info_t info_of(const char *key, const void *value, pmix_data_type_t type)
{
    pmix_info_t info = {0};
    PMIx_Info_load(&info, key, value, type);
    return info;
}

static pmix_value_t *get(pmix_proc_t proc, const char *key)
{
    pmix_value_t *value;
    MUST(PMIx_Get(&proc, key, NULL, 0, &value));
    return value;
}

static void put_square(void)
{
    pmix_value_t square = {PMIX_UINT32, {.uint32 = self.rank * self.rank}};
    MUST(PMIx_Put(PMIX_GLOBAL, "square", &square));
    MUST(PMIx_Commit());
}

static void print_sum_of_squares(uint32_t first, uint32_t stride)
{
    uint32_t sum = 0;
    for (uint32_t rank = first; rank < size; rank += stride)
        sum += get(peer(rank), "square")->data.uint32;
    printf("sum %u\n", sum);
}

static void describe(void)
{
    printf("%u/%u local=%u peers=%s next=%s\n", self.rank, size,
           get(self, PMIX_LOCAL_RANK)->data.uint16, get(everyone, PMIX_LOCAL_PEERS)->data.string,
           get(peer((self.rank + 1) % size), PMIX_HOSTNAME)->data.string);
}

/* What the last rank but one is told of the step, of itself and of the first rank. */
static void keys(void)
{
    if (self.rank != size - 2)
        return;
    const pmix_data_array_t *local = get(everyone, PMIX_LOCAL_PROCS)->data.darray;
    printf("local=%zu from %u, offset=%u, spawned=%d, memory=%d\n", local->size,
           ((const pmix_proc_t *)local->array)->rank, get(everyone, PMIX_NPROC_OFFSET)->data.rank,
           get(everyone, PMIX_SPAWNED)->data.flag,
           get(everyone, PMIX_AVAIL_PHYS_MEMORY)->data.uint64 > 0);
    printf("argv=%s, in %s, with a folder: %d\n", get(everyone, PMIX_APP_ARGV)->data.string,
           get(everyone, PMIX_WDIR)->data.string,
           access(get(self, PMIX_PROCDIR)->data.string, W_OK) == 0);
    const pmix_proc_t first = peer(0);
    printf("rank 0: host=%s local=%u global=%u life=%u\n", get(first, PMIX_HOSTNAME)->data.string,
           get(first, PMIX_LOCAL_RANK)->data.uint16, get(first, PMIX_GLOBAL_RANK)->data.rank,
           get(first, PMIX_REINCARNATION)->data.uint32);
}

/* As MPICH does. */
static void resolve(void)
{
    char *nodes;
    MUST(PMIx_Resolve_nodes(self.nspace, &nodes));
    for (const char *node; (node = strsep(&nodes, ","));) {
        pmix_proc_t *ranks;
        size_t count;
        MUST(PMIx_Resolve_peers(node, self.nspace, &ranks, &count));
        printf("%s:", node);
        for (size_t i = 0; i < count; i++)
            printf("%u ", ranks[i].rank);
    }
    puts(get(everyone, PMIX_ANL_MAP)->data.string);
}

static void fence(void)
{
    const pmix_info_t collect = info_of(PMIX_COLLECT_DATA, &yes, PMIX_BOOL);
    put_square();
    MUST(PMIx_Fence(&everyone, 1, &collect, 1));
    MUST(PMIx_Fence(NULL, 0, NULL, 0));
    print_sum_of_squares(0, 1);
}

static void store(void)
{
    fence();
    FILE *maps = fopen("/proc/self/maps", "r");
    bool is_shared = false;
    for (char line[1024]; fgets(line, sizeof line, maps);)
        is_shared |= strstr(line, "/smdataseg-") || strstr(line, "-gds-shmem");
    fclose(maps);
    puts(is_shared ? "shared store" : "own store");
}

/* The even ranks and the odd ranks each have a fence of their own, at the same time. */
static void halves(void)
{
    const pmix_info_t collect = info_of(PMIX_COLLECT_DATA, &yes, PMIX_BOOL);
    pmix_proc_t *half = calloc(size, sizeof *half);
    size_t count = 0;
    for (uint32_t rank = self.rank % 2; rank < size; rank += 2)
        half[count++] = peer(rank);
    put_square();
    MUST(PMIx_Fence(half, count, &collect, 1));
    free(half);
    print_sum_of_squares(self.rank % 2, 2);
}

/* No fence at all: rank 0 asks when the others have long gone. */
static void direct(void)
{
    put_square();
    if (self.rank == 0) {
        sleep(1);
        print_sum_of_squares(0, 1);
    }
}

/* Rank 1 never commits anything. Rank 0 asks it while it lives, and when it has ended. */
static void silent(void)
{
    if (self.rank == 0) {
        const pmix_proc_t other = peer(1);
        const pmix_info_t briefly = info_of(PMIX_TIMEOUT, &(int){1}, PMIX_INT);
        pmix_value_t *value;
        expect(PMIx_Get(&other, "square", &briefly, 1, &value), PMIX_ERR_TIMEOUT, "timed get");
        MUST(PMIx_Fence(NULL, 0, NULL, 0));
        expect(PMIx_Get(&other, "square", NULL, 0, &value), PMIX_ERR_NOT_FOUND, "late get");
        puts("answered");
    } else {
        MUST(PMIx_Fence(NULL, 0, NULL, 0));
    }
}

/* The distances that the server gave, and how many NICs the shared topology has. */
static void hardware(void)
{
    const pmix_data_array_t *given = get(self, PMIX_DEVICE_DISTANCES)->data.darray;
    const pmix_device_distance_t *nearest = given->array;
    for (const pmix_device_distance_t *one = nearest, *end = one + given->size; one < end; one++)
        if (one->mindist < nearest->mindist)
            nearest = one;

    pmix_topology_t topology = {0};
    pmix_cpuset_t cpus = {0};
    const pmix_device_type_t kind = PMIX_DEVTYPE_OPENFABRICS;
    pmix_info_t nics = info_of(PMIX_DEVICE_TYPE, &kind, PMIX_DEVTYPE);
    pmix_device_distance_t *computed;
    size_t count;
    MUST(PMIx_Load_topology(&topology));
    MUST(PMIx_Parse_cpuset_string(get(self, PMIX_CPUSET)->data.string, &cpus));
    MUST(PMIx_Compute_distances(&topology, &cpus, &nics, 1, &computed, &count));
    printf("%u package_rank=%u nearest=%s of %zu\n", self.rank,
           get(self, PMIX_PACKAGE_RANK)->data.uint16, nearest->osname, count);
}

/* The last rank leaves without finalizing. */
static void vanish(void)
{
    if (self.rank == size - 1)
        _exit(3);
    fence();
}

static void names(void)
{
    pmix_pdata_t found = {.key = "answer"};
    if (self.rank == size - 1) {
        const pmix_info_t answer = info_of("answer", &(uint32_t){42}, PMIX_UINT32);
        expect(PMIx_Lookup(&found, 1, NULL, 0), PMIX_ERR_NOT_FOUND, "early lookup");
        MUST(PMIx_Publish(&answer, 1));
        expect(PMIx_Publish(&answer, 1), PMIX_ERR_DUPLICATE_KEY, "second publish");
    }
    const pmix_info_t wait = info_of(PMIX_WAIT, &yes, PMIX_BOOL);
    MUST(PMIx_Lookup(&found, 1, &wait, 1));
    printf("%u from rank %u\n", found.value.data.uint32, found.proc.rank);
    MUST(PMIx_Fence(NULL, 0, NULL, 0));
    MUST(PMIx_Unpublish(NULL, NULL, 0));
    MUST(PMIx_Fence(NULL, 0, NULL, 0));
    const pmix_info_t briefly[] = {wait, info_of(PMIX_TIMEOUT, &(int){1}, PMIX_INT)};
    expect(PMIx_Lookup(&found, 1, briefly, 2), PMIX_ERR_TIMEOUT, "late lookup");
}

static void group(void)
{
    const pmix_info_t with_context = info_of(PMIX_GROUP_ASSIGN_CONTEXT_ID, &yes, PMIX_BOOL);
    pmix_proc_t *members = calloc(size, sizeof *members);
    for (uint32_t rank = 0; rank < size; rank++)
        members[rank] = peer(rank);
    pmix_info_t *results;
    size_t count;
    MUST(PMIx_Group_construct("team", members, size, &with_context, 1, &results, &count));
    for (size_t i = 0; i < count; i++)
        if (strcmp(results[i].key, PMIX_GROUP_CONTEXT_ID) == 0)
            printf("context %zu\n", results[i].value.data.size);
    MUST(PMIx_Group_destruct("team", NULL, 0));
    MUST(PMIx_Connect(members, size, NULL, 0));
    MUST(PMIx_Disconnect(members, size, NULL, 0));
    free(members);
}

/* As Open MPI 6 does for a communicator of a session. It needs libpmix 6 on both sides. */
static void group_info(void)
{
    pmix_info_t own = info_of(PMIX_GROUP_LOCAL_CID, &(size_t){100 + self.rank}, PMIX_SIZE);
    const pmix_info_t directives[] = {
        info_of(PMIX_GROUP_ASSIGN_CONTEXT_ID, &yes, PMIX_BOOL),
        info_of(PMIX_GROUP_INFO, &(pmix_data_array_t){PMIX_INFO, 1, &own}, PMIX_DATA_ARRAY)};
    pmix_info_t *results, context = {0};
    size_t count;
    MUST(PMIx_Group_construct("team", &everyone, 1, directives, 2, &results, &count));
    for (size_t i = 0; i < count; i++)
        if (strcmp(results[i].key, PMIX_GROUP_CONTEXT_ID) == 0)
            context = results[i];
    PMIX_INFO_SET_QUALIFIER(&context);
    const pmix_proc_t next = peer((self.rank + 1) % size);
    pmix_value_t *value;
    MUST(PMIx_Get(&next, PMIX_GROUP_LOCAL_CID, &context, 1, &value));
    printf("%zu\n", value->data.size);
}

static void unsupported(void)
{
    pmix_info_t *results = NULL, nodes = info_of(PMIX_ALLOC_NUM_NODES, &(uint64_t){1}, PMIX_UINT64);
    size_t count = 0;
    const pmix_info_t pause = info_of(PMIX_JOB_CTRL_PAUSE, &yes, PMIX_BOOL);
    pmix_query_t query = {.keys = (char *[]){PMIX_QUERY_QUEUE_LIST, NULL}};
    const int refused =
        (PMIx_Allocation_request(PMIX_ALLOC_NEW, &nodes, 1, &results, &count) != PMIX_SUCCESS) +
        (PMIx_Job_control(&everyone, 1, &pause, 1, &results, &count) != PMIX_SUCCESS) +
        (PMIx_Query_info(&query, 1, &results, &count) != PMIX_SUCCESS);
    printf("%d of 3 refused\n", refused);
}

/* All but the last rank wait in a fence, which that one joins when a file appears. */
static void stall(void)
{
    printf("%u waits\n", self.rank);
    fflush(stdout);
    while (self.rank == size - 1 && access("go", F_OK) != 0)
        usleep(20000);
    fence();
}

// clang-format off
#define CASE(function) {#function, function}
// clang-format on

int main(int argc, char *argv[])
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        CASE(describe), CASE(keys),   CASE(resolve),    CASE(fence),    CASE(store),
        CASE(halves),   CASE(direct), CASE(silent),     CASE(hardware), CASE(vanish),
        CASE(names),    CASE(group),  CASE(group_info), CASE(stall),    CASE(unsupported),
    };
    MUST(PMIx_Init(&self, NULL, 0));
    everyone = peer(PMIX_RANK_WILDCARD);
    size = get(everyone, PMIX_JOB_SIZE)->data.uint32;
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(cases[i].name, argv[1]) == 0)
            cases[i].run();
    MUST(PMIx_Finalize(NULL, 0));
    return 0;
}
