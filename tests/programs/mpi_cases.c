/* An MPI program that does what its first argument names, and prints what it finds. */
#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int rank, size;
static char host[256];
static char **words;

static int number(int index)
{
    return (int)strtol(words[index], NULL, 10);
}

static int sum_over(MPI_Comm comm, int value)
{
    int sum;
    MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, comm);
    return sum;
}

static int attribute(int key)
{
    int *value, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
    return found ? *value : -1;
}

static int size_of_split(int type)
{
    MPI_Comm part;
    int count;
    MPI_Comm_split_type(MPI_COMM_WORLD, type, 0, MPI_INFO_NULL, &part);
    MPI_Comm_size(part, &count);
    return count;
}

/* The node's ranks each write a slot of shared memory, and each adds them all up. */
static void world(void)
{
    MPI_Comm node;
    MPI_Win window;
    int *own, *slots, count, unit, total = 0;
    MPI_Aint length;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &count);
    MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, node, &own, &window);
    *own = 1 << rank;
    MPI_Win_fence(0, window);
    MPI_Win_shared_query(window, 0, &length, &unit, &slots);
    for (int i = 0; i < count; i++)
        total += slots[i];
    printf("%d/%d sum=%d %s shares=%#x\n", rank, size, sum_over(MPI_COMM_WORLD, rank), host, total);
    MPI_Win_free(&window);
}

static void attributes(void)
{
    printf("%d appnum=%d universe=%d\n", rank, attribute(MPI_APPNUM), attribute(MPI_UNIVERSE_SIZE));
}

static void locality(void)
{
#ifdef OPEN_MPI
    printf("%d numa=%d l3=%d ", rank, size_of_split(OMPI_COMM_TYPE_NUMA),
           size_of_split(OMPI_COMM_TYPE_L3CACHE));
#endif
    printf("node=%d\n", size_of_split(MPI_COMM_TYPE_SHARED));
}

/* The last rank fails while the others wait for it. */
static void fail(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank < size - 1)
        MPI_Recv(NULL, 0, MPI_INT, size - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else if (strcmp(words[2], "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, number(3));
    else if (strcmp(words[2], "crash") == 0)
        raise(SIGSEGV);
    else
        exit(number(3));
}

static void report_merged(const char *role, MPI_Comm other_side, int high)
{
    MPI_Comm merged;
    MPI_Intercomm_merge(other_side, high, &merged);
    printf("%s %d on %s: %d together\n", role, rank, host, sum_over(merged, 1));
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&other_side);
}

static void spawn(void)
{
    MPI_Comm children;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (MPI_Comm_spawn(words[3] ? words[3] : words[0], (char *[]){"child", NULL}, number(2),
                       MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                       MPI_ERRCODES_IGNORE) == MPI_SUCCESS)
        report_merged("parent", children, 0);
    else
        puts("spawn failed");
}

static void child(void)
{
    MPI_Comm parents;
    MPI_Comm_get_parent(&parents);
    report_merged("child", parents, 1);
}

/* Again and again, with no pause for the last children to leave. */
static void respawn(void)
{
    for (int round = 0; round < 4; round++) {
        MPI_Comm children;
        MPI_Info info;
        MPI_Info_create(&info);
        MPI_Info_set(info, "host", "localhost");
        MPI_Comm_spawn(words[0], (char *[]){"dawdle", NULL}, number(2), info, 0, MPI_COMM_WORLD,
                       &children, MPI_ERRCODES_IGNORE);
        MPI_Info_free(&info);
        MPI_Comm_disconnect(&children);
    }
}

/* "descend N": each generation spawns the next, until N are alive at once. */
static void descend(void)
{
    MPI_Comm parent, child;
    char left[16];
    MPI_Comm_get_parent(&parent);
    snprintf(left, sizeof left, "%d", number(2) - 1);
    if (number(2) > 1) {
        MPI_Comm_spawn(words[0], (char *[]){"descend", left, NULL}, 1, MPI_INFO_NULL, 0,
                       MPI_COMM_WORLD, &child, MPI_ERRCODES_IGNORE);
        MPI_Comm_disconnect(&child);
    }
    printf("generation %d\n", number(2));
    if (parent != MPI_COMM_NULL)
        MPI_Comm_disconnect(&parent);
}

static void graph(void)
{
    MPI_Comm ring;
    MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &rank, (int[]){1}, (int[]){(rank + 1) % size},
                          (int[]){1}, MPI_INFO_NULL, 1, &ring);
    printf("graph of %d\n", sum_over(ring, 1));
}

/* The last rank is killed, and the others go on without it. */
static void shrink(void)
{
#ifdef MPIX_ERR_PROC_FAILED
    MPI_Comm survivors;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == size - 1)
        raise(SIGKILL);
    MPI_Barrier(MPI_COMM_WORLD);
    MPIX_Comm_revoke(MPI_COMM_WORLD);
    MPIX_Comm_shrink(MPI_COMM_WORLD, &survivors);
    printf("%d survive\n", sum_over(survivors, 1));
#endif
}

static void spawn_plain(void)
{
    MPI_Comm none;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "ompi_non_mpi", "true");
    MPI_Comm_spawn(words[2], MPI_ARGV_NULL, 1, info, 0, MPI_COMM_WORLD, &none, MPI_ERRCODES_IGNORE);
    sleep(2);
    puts("went on");
}

static void dawdle(void)
{
    MPI_Comm parents;
    MPI_Comm_get_parent(&parents);
    MPI_Comm_disconnect(&parents);
    puts(host);
    nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL);
}

/* "desert parent" or "desert child": that side exits, while the other waits for a message. */
static void desert(void)
{
    MPI_Comm others;
    MPI_Comm_get_parent(&others);
    const char *side = others == MPI_COMM_NULL ? "parent" : "child";
    if (others == MPI_COMM_NULL)
        MPI_Comm_spawn(words[0], words + 1, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &others,
                       MPI_ERRCODES_IGNORE);
    if (strcmp(side, words[2]) == 0)
        exit(EXIT_SUCCESS);
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, others, MPI_STATUS_IGNORE);
}

static void await_file(const char *name)
{
    while (access(name, F_OK) != 0)
        usleep(20000);
}

/* It may be told to abort "before" or "after" it accepts. */
static void serve(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm clients;
    if (rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name("meeting", MPI_INFO_NULL, port);
        puts("published");
        fflush(stdout);
    }
    if (words[2] && strcmp(words[2], "before") == 0) {
        await_file("found");
        MPI_Abort(MPI_COMM_WORLD, 7);
    }
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &clients);
    if (words[2])
        MPI_Abort(clients, 7);
    if (rank == 0)
        MPI_Unpublish_name("meeting", MPI_INFO_NULL, port);
    report_merged("server", clients, 0);
}

static void visit(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm server;
    MPI_Lookup_name("meeting", MPI_INFO_NULL, port);
    fclose(fopen("found", "w"));
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &server);
    report_merged("client", server, 1);
}

static void names(void)
{
    char port[MPI_MAX_PORT_NAME] = "somewhere";
    if (rank == 0)
        MPI_Publish_name("service", MPI_INFO_NULL, port);
    MPI_Barrier(MPI_COMM_WORLD);
    *port = '\0';
    MPI_Lookup_name("service", MPI_INFO_NULL, port);
    printf("%d found %s\n", rank, port);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        MPI_Unpublish_name("service", MPI_INFO_NULL, port);
}

static void time_allreduce(void)
{
    enum { ROUNDS = 200 };
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    for (int i = 0; i < ROUNDS; i++)
        sum_over(MPI_COMM_WORLD, i);
    if (rank == 0)
        printf("%.3f\n", 1000 * (MPI_Wtime() - start) / ROUNDS);
}

static int session(void)
{
#if MPI_VERSION >= 4 || (defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION >= 5)
    MPI_Session own;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &own);
    MPI_Group_from_session_pset(own, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    printf("session of %d\n", sum_over(comm, 1));
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    return MPI_Session_finalize(&own);
#else
    puts("this MPI has no sessions");
    return EXIT_FAILURE;
#endif
}

int main(int argc, char *argv[])
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"world", world},         {"attributes", attributes},
                 {"locality", locality},   {"fail", fail},
                 {"spawn", spawn},         {"child", child},
                 {"respawn", respawn},     {"spawn-plain", spawn_plain},
                 {"descend", descend},     {"graph", graph},
                 {"shrink", shrink},       {"dawdle", dawdle},
                 {"desert", desert},       {"serve", serve},
                 {"visit", visit},         {"names", names},
                 {"time", time_allreduce}, {NULL, NULL}};
    words = argv;
    if (argc > 1 && strcmp(argv[1], "session") == 0)
        return session();
    if (argc > 1 && strcmp(argv[1], "two-sessions") == 0)
        return session() == MPI_SUCCESS ? session() : EXIT_FAILURE;
    size_t chosen = 0;
    while (cases[chosen].name && (argc < 2 || strcmp(cases[chosen].name, argv[1]) != 0))
        chosen++;
    if (!cases[chosen].name)
        return EXIT_FAILURE;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    gethostname(host, sizeof host - 1);
    cases[chosen].run();
    fflush(stdout);
    /* Under any launcher, MPICH 4.0's MPI_Finalize can deadlock inside UCX's TCP transport. */
    const char *by_abort = getenv("END_BY_ABORT");
    if (by_abort && *by_abort) {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Abort(MPI_COMM_WORLD, 0);
    }
    return MPI_Finalize();
}
