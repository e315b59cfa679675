/* usage: fences CASE BYTES [ROUNDS]
 * A PMIx client whose ranks each give BYTES to fences, and check what the others gave. It prints
 * nothing unless it fails, or is asked for the time. */
#include <pmix.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MOST_PEERS_CHECKED = 16 };

static pmix_proc_t self;
static uint32_t ranks;
static size_t bytes;
static unsigned rounds;
static unsigned own_side; /* which of two steps this is */
static pmix_info_t collect, only_collected;
static sem_t finished;

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "rank %u: %s failed\n", self.rank, what);
    exit(EXIT_FAILURE);
}

#define MUST(call) require((call) == PMIX_SUCCESS, #call)

static pmix_proc_t peer(uint32_t rank)
{
    pmix_proc_t proc = self;
    proc.rank = rank;
    return proc;
}

/* Sizes differ by rank, so that a piece in the wrong place cannot pass. None compresses. */
static pmix_byte_object_t data_of(unsigned side, uint32_t rank, unsigned round)
{
    const size_t size = bytes + rank % 7;
    char *data = malloc(size);
    unsigned seed = (rank * 2 + side) * 1000 + round;
    for (size_t i = 0; i < size; i++)
        data[i] = (char)(rand_r(&seed) >> 8);
    return (pmix_byte_object_t){data, size};
}

static void give(unsigned round)
{
    pmix_key_t key;
    snprintf(key, sizeof key, "round %u", round);
    const pmix_byte_object_t data = data_of(own_side, self.rank, round);
    pmix_value_t value = {PMIX_BYTE_OBJECT, {.bo = data}};
    MUST(PMIx_Put(PMIX_GLOBAL, key, &value));
    MUST(PMIx_Commit());
    free(data.bytes);
}

static void compare(pmix_proc_t owner, unsigned side, unsigned round, const pmix_info_t *directive)
{
    pmix_key_t key;
    snprintf(key, sizeof key, "round %u", round);
    pmix_value_t *got;
    MUST(PMIx_Get(&owner, key, directive, directive ? 1 : 0, &got));
    const pmix_byte_object_t expected = data_of(side, owner.rank, round);
    require(got->data.bo.size == expected.size &&
                memcmp(got->data.bo.bytes, expected.bytes, expected.size) == 0,
            "comparing the data");
    free(expected.bytes);
    PMIX_VALUE_RELEASE(got);
}

/* The data must be on this node already: to fetch it now would hide a fence that lost it. */
static void check(uint32_t rank, unsigned round)
{
    compare(peer(rank), own_side, round, &only_collected);
}

static void check_all(unsigned round)
{
    const uint32_t stride = (ranks + MOST_PEERS_CHECKED - 1) / MOST_PEERS_CHECKED;
    for (uint32_t rank = self.rank % stride; rank < ranks; rank += stride)
        check(rank, round);
}

static void in_a_row(void)
{
    for (unsigned round = 0; round < rounds; round++) {
        give(round);
        MUST(PMIx_Fence(NULL, 0, &collect, 1));
        check_all(round);
        MUST(PMIx_Fence(NULL, 0, NULL, 0));
    }
}

static void on_fenced(pmix_status_t status, void *unused)
{
    (void)unused;
    MUST(status);
    sem_post(&finished);
}

/* Each rank is in two fences at once: of all, and of those with its remainder by 2. */
static void overlapping(void)
{
    pmix_proc_t *half = calloc(ranks, sizeof *half);
    size_t count = 0;
    for (uint32_t rank = self.rank % 2; rank < ranks; rank += 2)
        half[count++] = peer(rank);
    for (unsigned round = 0; round < rounds; round++) {
        give(round);
        MUST(PMIx_Fence_nb(half, count, &collect, 1, on_fenced, NULL));
        MUST(PMIx_Fence_nb(NULL, 0, &collect, 1, on_fenced, NULL));
        sem_wait(&finished);
        sem_wait(&finished);
        check_all(round);
    }
    free(half);
}

static void one_gives(void)
{
    if (self.rank == 1)
        give(0);
    MUST(PMIx_Fence(NULL, 0, &collect, 1));
    check(1, 0);
}

/* Says "ready", and fences once there is a file named "go". */
static void on_cue(void)
{
    give(0);
    puts("ready");
    fflush(stdout);
    while (access("go", F_OK) != 0)
        usleep(20000);
    MUST(PMIx_Fence(NULL, 0, &collect, 1));
    check_all(0);
}

/* Rank 0 of each step leaves its namespace in a link. The first to do so is side 0. */
static pmix_proc_t find_side(unsigned side)
{
    pmix_proc_t step = {.rank = PMIX_RANK_WILDCARD};
    while (readlink(side == 0 ? "side-0" : "side-1", step.nspace, PMIX_MAX_NSLEN) < 0)
        usleep(20000);
    return step;
}

/* Two steps with equal numbers of ranks give data under the same key, and meet. */
static void across_steps(void (*meet)(const pmix_proc_t steps[2]))
{
    if (self.rank == 0)
        require(symlink(self.nspace, "side-0") == 0 || symlink(self.nspace, "side-1") == 0,
                "taking a side");
    const pmix_proc_t steps[] = {find_side(0), find_side(1)};
    own_side = strcmp(steps[0].nspace, self.nspace) == 0 ? 0 : 1;
    MUST(PMIx_Connect(steps, 2, NULL, 0));
    give(0);
    meet(steps);
    for (unsigned side = 0; side < 2; side++) {
        pmix_proc_t owner = steps[side];
        for (owner.rank = 0; owner.rank < ranks; owner.rank++)
            compare(owner, side, 0, NULL);
    }
    MUST(PMIx_Disconnect(steps, 2, NULL, 0));
}

static void meet_in_fence(const pmix_proc_t steps[2])
{
    MUST(PMIx_Fence(steps, 2, &collect, 1));
    check_all(0);
}

static void meet_in_group(const pmix_proc_t steps[2])
{
    pmix_info_t *results;
    size_t count;
    MUST(PMIx_Group_construct("both", steps, 2, NULL, 0, &results, &count));
}

static void fence_of_steps(void)
{
    across_steps(meet_in_fence);
}

static void group_of_steps(void)
{
    across_steps(meet_in_group);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Each rank prints the seconds that it spent in the fence. */
static void timed(void)
{
    give(0);
    MUST(PMIx_Fence(NULL, 0, NULL, 0));
    const double start = now();
    MUST(PMIx_Fence(NULL, 0, &collect, 1));
    printf("%f\n", now() - start);
    MUST(PMIx_Fence(NULL, 0, NULL, 0));
    check_all(0);
}

int main(int argc, char *argv[])
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"in-a-row", in_a_row},
                 {"overlapping", overlapping},
                 {"one-gives", one_gives},
                 {"on-cue", on_cue},
                 {"fence-of-steps", fence_of_steps},
                 {"group-of-steps", group_of_steps},
                 {"timed", timed}};
    require(argc >= 3, "reading the arguments");
    bytes = strtoul(argv[2], NULL, 10);
    rounds = argc > 3 ? (unsigned)strtoul(argv[3], NULL, 10) : 1;
    sem_init(&finished, 0, 0);

    MUST(PMIx_Init(&self, NULL, 0));
    const bool yes = true;
    PMIx_Info_load(&collect, PMIX_COLLECT_DATA, &yes, PMIX_BOOL);
    PMIx_Info_load(&only_collected, PMIX_IMMEDIATE, &yes, PMIX_BOOL);
    const pmix_proc_t everyone = peer(PMIX_RANK_WILDCARD);
    pmix_value_t *size;
    MUST(PMIx_Get(&everyone, PMIX_JOB_SIZE, NULL, 0, &size));
    ranks = size->data.uint32;

    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            MUST(PMIx_Finalize(NULL, 0));
            return 0;
        }
    }
    require(false, "finding the case");
}
