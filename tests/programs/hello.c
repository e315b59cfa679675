/* Each rank prints its rank, the size of the job, how many ranks share its node, and its host.
 * It fails unless all ranks can add their ranks up. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char *argv[])
{
    int rank, size, sum, neighbours;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);

    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    printf("rank %d of %d, one of %d on %s\n", rank, size, neighbours, host);
    MPI_Finalize();
    return sum != size * (size - 1) / 2;
}
