/* An MPI program that checkpoints after each round, and goes on from there when it is started
 * again. It runs until the file `enough` exists, and prints its rounds and their result.
 *
 * Once it computes, each rank writes its host and process to `rank.TRY.RANK`. SIGUSR2 makes a rank
 * spin for ever. One that finds a rank of the last try alive makes the file `overlap`. */
#include <fcntl.h>
#include <inttypes.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct state {
    uint64_t rounds, value;
};

static volatile sig_atomic_t must_hang;

static void on_signal(int number)
{
    must_hang = number;
}

static int open_try(long number)
{
    char name[32];
    snprintf(name, sizeof name, "try.%ld", number);
    return open(name, O_RDWR | O_CREAT, 0600);
}

/* The kernel keeps a lock for as long as its process lives. */
static void look_for_overlap(long try_number)
{
    struct flock mine = {.l_type = F_RDLCK}, theirs = {.l_type = F_WRLCK};
    if (fcntl(open_try(try_number), F_SETLK, &mine) != 0 ||
        fcntl(open_try(try_number - 1), F_GETLK, &theirs) != 0 || theirs.l_type != F_UNLCK)
        close(creat("overlap", 0600));
}

static void write_whole(const char *name, const void *data, size_t size)
{
    char draft[64];
    snprintf(draft, sizeof draft, "%s.new", name);
    FILE *file = fopen(draft, "w");
    if (!file || fwrite(data, size, 1, file) != 1 || fclose(file) != 0 || rename(draft, name) != 0)
        abort();
}

static struct state restore(void)
{
    struct state state = {0};
    FILE *file = fopen("checkpoint", "r");
    if (file && (fread(&state, sizeof state, 1, file) != 1 || fclose(file) != 0))
        abort();
    return state;
}

static void announce(long try_number, int rank)
{
    char name[32], host[64], text[96];
    gethostname(host, sizeof host);
    snprintf(name, sizeof name, "rank.%ld.%d", try_number, rank);
    write_whole(name, text, (size_t)snprintf(text, sizeof text, "%s %d\n", host, getpid()));
}

int main(int argc, char *argv[])
{
    const char *try_text = getenv("PXRUN_TRY");
    const long try_number = try_text ? strtol(try_text, NULL, 10) : 1;
    look_for_overlap(try_number);
    signal(SIGUSR2, on_signal);
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    struct state state = restore();
    const uint64_t first_round = state.rounds;

    for (int is_enough = 0; !is_enough; usleep(50000)) {
        while (must_hang)
            continue;
        uint64_t share = state.value * (uint64_t)(rank + 1) + state.rounds;
        MPI_Allreduce(&share, &state.value, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
        if (state.rounds++ == first_round)
            announce(try_number, rank);
        if (rank == 0)
            write_whole("checkpoint", &state, sizeof state);
        is_enough = access("enough", F_OK) == 0;
        MPI_Bcast(&is_enough, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("%" PRIu64 " %" PRIu64 "\n", state.rounds, state.value);
    MPI_Finalize();
    return 0;
}
