/* usage: wire_up VALUES BYTES [FILE]
 * What an MPI library does when it starts: each rank gives its addresses, and reads every rank's.
 * With FILE, each rank then appends a byte to that, and stays until it has been removed. */
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pmix_proc_t self;

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "rank %u: %s failed\n", self.rank, what);
    exit(EXIT_FAILURE);
}

#define MUST(call) require((call) == PMIX_SUCCESS, #call)

static void give(const char *key, size_t size)
{
    char *address = malloc(size);
    for (size_t i = 0; i < size; i++)
        address[i] = (char)random();
    memcpy(address, &self.rank, sizeof self.rank);
    MUST(PMIx_Put(PMIX_GLOBAL, key, &(pmix_value_t){PMIX_BYTE_OBJECT, {.bo = {address, size}}}));
    free(address);
}

static void read_all(const char *key, size_t size, uint32_t rank_count)
{
    pmix_proc_t peer = self;
    for (peer.rank = 0; peer.rank < rank_count; peer.rank++) {
        pmix_value_t *value;
        MUST(PMIx_Get(&peer, key, NULL, 0, &value));
        require(value->data.bo.size == size &&
                    memcmp(value->data.bo.bytes, &peer.rank, sizeof peer.rank) == 0,
                "comparing an address");
        PMIX_VALUE_RELEASE(value);
    }
}

static void stay_for(const char *file)
{
    FILE *marks = fopen(file, "a");
    require(marks && fputc('.', marks) != EOF && fclose(marks) == 0, "marking the file");
    while (access(file, F_OK) == 0)
        usleep(50000);
}

int main(int argc, char *argv[])
{
    require(argc >= 3, "counting the arguments");
    const unsigned long value_count = strtoul(argv[1], NULL, 10), size = strtoul(argv[2], NULL, 10);
    MUST(PMIx_Init(&self, NULL, 0));
    srandom(self.rank + 1);
    pmix_proc_t everyone = self;
    everyone.rank = PMIX_RANK_WILDCARD;
    pmix_value_t *rank_count;
    MUST(PMIx_Get(&everyone, PMIX_JOB_SIZE, NULL, 0, &rank_count));

    pmix_key_t key;
    for (unsigned long i = 0; i < value_count; i++) {
        snprintf(key, sizeof key, "address %lu", i);
        give(key, size);
    }
    pmix_info_t collect = {0};
    PMIx_Info_load(&collect, PMIX_COLLECT_DATA, NULL, PMIX_BOOL);
    MUST(PMIx_Commit());
    MUST(PMIx_Fence(NULL, 0, &collect, 1));
    read_all(key, size, rank_count->data.uint32);
    if (argc > 3)
        stay_for(argv[3]);
    MUST(PMIx_Fence(NULL, 0, NULL, 0));
    MUST(PMIx_Finalize(NULL, 0));
    return 0;
}
