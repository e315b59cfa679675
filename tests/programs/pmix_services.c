/* A PMIx client for events, queries and signals. It does what its first argument names, and fails
 * at the first call that goes wrong. */
#include <pmix.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { GREETING = PMIX_EXTERNAL_ERR_BASE - 1, FAREWELL = GREETING - 1 };

static pmix_proc_t self, everyone;
static uint32_t size;
static char **words;
static sem_t heard;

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

static void fence(void)
{
    MUST(PMIx_Fence(NULL, 0, NULL, 0));
}

static void on_event(size_t id, pmix_status_t code, const pmix_proc_t *source, pmix_info_t info[],
                     size_t count, pmix_info_t results[], size_t result_count,
                     pmix_event_notification_cbfunc_fn_t done, void *data)
{
    (void)id, (void)results, (void)result_count;
    char line[128];
    int length = snprintf(line, sizeof line, "%s %u:", words[1], self.rank);
    for (size_t i = 0; i < count; i++) {
        const pmix_value_t *value = &info[i].value;
        const size_t room = sizeof line - (size_t)length;
        if (strcmp(info[i].key, "text") == 0)
            length +=
                snprintf(line + length, room, " %s from %u", value->data.string, source->rank);
        if (strcmp(info[i].key, PMIX_EVENT_AFFECTED_PROC) == 0 && code != PMIX_EVENT_JOB_END)
            length += snprintf(line + length, room, " rank %u", value->data.proc->rank);
        if (strcmp(info[i].key, PMIX_EXIT_CODE) == 0)
            length += snprintf(line + length, room, " ended with %d", value->data.integer);
    }
    puts(line);
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, data);
    sem_post(&heard);
}

static void listen_for(pmix_status_t code)
{
    expect(PMIx_Register_event_handler(&code, 1, NULL, 0, on_event, NULL, NULL) < 0, 0, "register");
}

static pmix_status_t notify(pmix_status_t code, pmix_data_range_t range, const char *text,
                            const pmix_proc_t *target)
{
    pmix_info_t info[2] = {info_of("text", text, PMIX_STRING)};
    if (target)
        info[1] = info_of(PMIX_EVENT_CUSTOM_RANGE, target, PMIX_PROC);
    return PMIx_Notify_event(code, &self, range, info, target ? 2 : 1, NULL, NULL);
}

/* Rank 0 tells its node, then the last rank, and then all. Events keep their order. */
static void ranges(void)
{
    if (self.rank != 0) {
        listen_for(GREETING);
        listen_for(FAREWELL);
    }
    fence();
    if (self.rank == 0) {
        const pmix_proc_t last = peer(size - 1);
        MUST(notify(GREETING, PMIX_RANGE_LOCAL, "node", NULL));
        MUST(notify(GREETING, PMIX_RANGE_CUSTOM, "you", &last));
        MUST(notify(FAREWELL, PMIX_RANGE_NAMESPACE, "all", NULL));
    } else {
        sem_wait(&heard);
    }
    if (self.rank == 1 || self.rank == size - 1)
        sem_wait(&heard);
    fence();
}

/* Of one process, with the argument `role`. */
static pmix_proc_t spawn(const char *role, pmix_info_t *directive)
{
    pmix_proc_t child = {.rank = PMIX_RANK_WILDCARD};
    const pmix_app_t app = {
        .cmd = words[0], .argv = (char *[]){words[0], (char *)role, NULL}, .maxprocs = 1};
    MUST(PMIx_Spawn(directive, directive ? 1 : 0, &app, 1, child.nspace));
    return child;
}

static void say_ready(void)
{
    const pmix_info_t ready = info_of(self.nspace, NULL, PMIX_BOOL);
    MUST(PMIx_Publish(&ready, 1));
}

static pmix_proc_t spawn_and_await(const char *role)
{
    const pmix_proc_t child = spawn(role, NULL);
    const pmix_info_t wait = info_of(PMIX_WAIT, NULL, PMIX_BOOL);
    pmix_pdata_t ready = {0};
    snprintf(ready.key, sizeof ready.key, "%s", child.nspace);
    MUST(PMIx_Lookup(&ready, 1, &wait, 1));
    return child;
}

static void child(void)
{
    listen_for(GREETING);
    say_ready();
    sem_wait(&heard);
    MUST(PMIx_Finalize(NULL, 0));
    exit(3);
}

static void parent(void)
{
    listen_for(PMIX_EVENT_JOB_END);
    spawn_and_await("child");
    MUST(notify(GREETING, PMIX_RANGE_SESSION, "hello", NULL));
    sem_wait(&heard);
}

static void idle(void)
{
    say_ready();
    pause();
}

static pmix_status_t control(const pmix_proc_t *target, pmix_info_t directive)
{
    pmix_info_t *results = NULL;
    size_t count = 0;
    return PMIx_Job_control(target, 1, &directive, 1, &results, &count);
}

static void dismiss(void)
{
    listen_for(PMIX_EVENT_JOB_END);
    const pmix_proc_t children = spawn_and_await("idle");
    MUST(control(&children, info_of(PMIX_JOB_CTRL_KILL, NULL, PMIX_BOOL)));
    sem_wait(&heard);
    fence();
}

static void print_size_of(const char *whose, pmix_proc_t step)
{
    pmix_value_t *value;
    step.rank = PMIX_RANK_WILDCARD;
    MUST(PMIx_Get(&step, PMIX_JOB_SIZE, NULL, 0, &value));
    printf("%s: %u\n", whose, value->data.uint32);
}

static void offspring(void)
{
    pmix_value_t *spawner;
    MUST(PMIx_Get(&self, PMIX_PARENT_ID, NULL, 0, &spawner));
    print_size_of("parents", *spawner->data.proc);
}

/* Rank 0 spawns, and the last rank asks about the child. Nobody connects. */
static void family(void)
{
    const pmix_info_t wait = info_of(PMIX_WAIT, NULL, PMIX_BOOL);
    pmix_pdata_t found = {.key = "child"};
    if (self.rank == 0) {
        const pmix_proc_t child = spawn("offspring", NULL);
        const pmix_info_t name = info_of(found.key, &child, PMIX_PROC);
        MUST(PMIx_Publish(&name, 1));
    }
    if (self.rank == size - 1) {
        MUST(PMIx_Lookup(&found, 1, &wait, 1));
        print_size_of("children", *found.value.data.proc);
    }
    fence();
}

static void path(void)
{
    puts(getenv("SEARCH"));
}

static void directives(void)
{
    pmix_info_t prepend =
        info_of(PMIX_PREPEND_ENVAR, &(pmix_envar_t){"SEARCH", "new", ':'}, PMIX_ENVAR);
    spawn("path", &prepend);
    pmix_info_t mapping = info_of(PMIX_MAPBY, "l2cache", PMIX_STRING);
    PMIX_INFO_REQUIRED(&mapping);
    pmix_nspace_t unused;
    const pmix_app_t app = {.cmd = "true", .argv = (char *[]){"true", NULL}, .maxprocs = 1};
    expect(PMIx_Spawn(&mapping, 1, &app, 1, unused) == PMIX_SUCCESS, 0, "a required mapping");
}

/* The last rank dies, or waits for its node to. */
static void death(void)
{
    listen_for(PMIX_ERR_PROC_TERM_WO_SYNC);
    fence();
    if (self.rank == size - 1 && words[2]) {
        puts("ready");
        pause();
    }
    if (self.rank == size - 1)
        raise(SIGKILL);
    sem_wait(&heard);
}

static void signals(void)
{
    sigset_t awaited;
    int number;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR1);
    sigaddset(&awaited, SIGUSR2);
    fence();
    if (self.rank == 0) {
        const pmix_proc_t last = peer(size - 1), beyond = peer(size);
        MUST(control(&last, info_of(PMIX_JOB_CTRL_SIGNAL, &(int){SIGUSR1}, PMIX_INT)));
        MUST(control(&everyone, info_of(PMIX_JOB_CTRL_SIGNAL, &(int){SIGUSR2}, PMIX_INT)));
        expect(control(&beyond, info_of(PMIX_JOB_CTRL_KILL, NULL, PMIX_BOOL)), PMIX_ERR_NOT_FOUND,
               "killing no rank");
    }
    do {
        sigwait(&awaited, &number);
        printf("%u got %s\n", self.rank, number == SIGUSR1 ? "USR1" : "USR2");
    } while (number != SIGUSR2);
    fence();
}

static pmix_value_t *query(const char *key, const char *qualifier, const char *text)
{
    pmix_info_t *results, qualifiers[] = {info_of(PMIX_QUERY_REFRESH_CACHE, NULL, PMIX_BOOL),
                                          info_of(qualifier, text, PMIX_STRING)};
    pmix_query_t question = {(char *[]){(char *)key, NULL}, qualifiers, 2};
    size_t count;
    expect(PMIx_Query_info(&question, 1, &results, &count), PMIX_SUCCESS, key);
    return &results[0].value;
}

static pmix_value_t *query_step(const char *key)
{
    return query(key, PMIX_NSPACE, self.nspace);
}

static void print_table(const char *key)
{
    const pmix_data_array_t *table = query_step(key)->data.darray;
    for (const pmix_proc_info_t *row = table->array, *end = row + table->size; row < end; row++)
        printf("%s %u %s %s %d\n", key, row->proc.rank, row->hostname, row->executable_name,
               row->pid);
}

static void tables(void)
{
    printf("self %u %d\n", self.rank, getpid());
    fence();
    if (self.rank == size - 1) {
        print_table(PMIX_QUERY_PROC_TABLE);
        print_table(PMIX_QUERY_LOCAL_PROC_TABLE);
    }
    fence();
}

static void queries(void)
{
    printf("%u slots\n", query_step("pmix.qry.aslots")->data.uint32);
    const pmix_proc_t children = spawn_and_await("child");
    char both[2 * sizeof self.nspace];
    snprintf(both, sizeof both, "%s,%s", self.nspace, children.nspace);
    expect(strcmp(query_step(PMIX_QUERY_NAMESPACES)->data.string, both), 0, "the namespaces");
    const pmix_info_t *job = query_step(PMIX_QUERY_NAMESPACE_INFO)->data.darray->array;
    printf("runs %s\n", ((const pmix_info_t *)job->value.data.darray->array)[1].value.data.string);
    printf("%zu nodes\n", query_step("pmix.query.allc")->data.darray->size);
    printf("spawns by host: %d\n",
           !!strstr(query_step(PMIX_QUERY_SPAWN_SUPPORT)->data.string, PMIX_HOST));
    printf("has a NIC: %d\n", !!strstr(query_step(PMIX_HWLOC_XML_V2)->data.string, "mlx5_0"));
    MUST(notify(GREETING, PMIX_RANGE_CUSTOM, "bye", &children));
}

static void sets(void)
{
    const pmix_proc_t last = peer(size - 1);
    if (self.rank == 0)
        MUST(control(&last, info_of("pmix.jctrl.defpset", "solver", PMIX_STRING)));
    pmix_info_t *results;
    size_t count;
    const pmix_proc_t members[] = {peer(0), last};
    MUST(PMIx_Group_construct("team", members, 2, NULL, 0, &results, &count));
    const pmix_data_array_t *set =
        query(PMIX_QUERY_PSET_MEMBERSHIP, PMIX_PSET_NAME, "solver")->data.darray;
    printf("%zu set, %s, of rank %u; group %s of %zu\n",
           query_step(PMIX_QUERY_NUM_PSETS)->data.size,
           query_step(PMIX_QUERY_PSET_NAMES)->data.string, ((const pmix_proc_t *)set->array)->rank,
           query_step(PMIX_QUERY_GROUP_NAMES)->data.string,
           query(PMIX_QUERY_GROUP_MEMBERSHIP, PMIX_GROUP_ID, "team")->data.darray->size);
    MUST(PMIx_Group_destruct("team", NULL, 0));
    expect((int)query_step(PMIX_QUERY_NUM_GROUPS)->data.size, 0, "counting the groups");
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
        CASE(ranges),     CASE(parent), CASE(child),   CASE(dismiss),   CASE(idle),
        CASE(directives), CASE(path),   CASE(family),  CASE(offspring), CASE(death),
        CASE(signals),    CASE(tables), CASE(queries), CASE(sets),
    };
    sigset_t blocked; /* in libpmix's thread too */
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigaddset(&blocked, SIGUSR2);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    setlinebuf(stdout);
    sem_init(&heard, 0, 0);
    words = argv;

    pmix_value_t *job_size;
    MUST(PMIx_Init(&self, NULL, 0));
    everyone = peer(PMIX_RANK_WILDCARD);
    MUST(PMIx_Get(&everyone, PMIX_JOB_SIZE, NULL, 0, &job_size));
    size = job_size->data.uint32;
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(cases[i].name, argv[1]) == 0)
            cases[i].run();
    MUST(PMIx_Finalize(NULL, 0));
    return 0;
}
