/* An MPI job whose rank 1 calls MPI_Init only once the file "init" exists, and enters the barrier
 * only once "go" does. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((noinline)) static void await_file(const char *name)
{
    const char *rank = getenv("SLURM_PROCID");
    while (rank && strcmp(rank, "1") == 0 && access(name, F_OK) < 0)
        usleep(200000);
}

int main(int argc, char *argv[])
{
    await_file("init");
    MPI_Init(&argc, &argv);
    await_file("go");
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
