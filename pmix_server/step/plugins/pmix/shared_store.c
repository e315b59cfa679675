/* A client takes the first store in PMIX_GDS_MODULE that it has, and every client has `hash`.
 * libpmix 5 and 6 tell a client where `shmem2` is once it has connected. But a client of libpmix 3
 * or 4 opens the files of `ds21` before it connects, and libpmix is not to start until a task needs
 * it.
 *
 * So such clients pass a gate. Before all else they read their files of MCA parameters, and one of
 * those is an empty file on which this process has a lease. The kernel makes their `open` wait, and
 * tells us. We start libpmix, and give up the lease.
 *
 * `ds21` has one lock for each local rank, and libpmix serves a namespace from one store. So the
 * tasks' later programs use `hash`. The gate's file tells them to, but Open MPI's own libpmix 3
 * does not obey. The file of locks is therefore removed, and clients reach the store's folder by a
 * link, which goes before libpmix makes that file again. */
#include "pmix_server/step/plugins/pmix/shared_store.h"

#include "common/environment.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/step/plugins/pmix/namespaces.h"
#include "pmix_server/step/plugins/pmix/registration.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define VARIABLE_PARAMETER_FILES "PMIX_MCA_mca_base_param_files"

/* Local ranks times all ranks. For fewer reads than this, making a store takes longer than asking.
 */
enum { FEWEST_READS = 256 };

struct store_kind {
    const char *name, *modules;
    const char *component; /* libpmix exports this symbol if it has the store */
    bool needs_gate, needs_all_ranks;
};

static const struct store_kind hash = {.name = "hash", .modules = "hash"};
static const struct store_kind shared_kinds[] = {
    {.name = "shmem2", .modules = "shmem2,hash", .component = "pmix_mca_gds_shmem2_component"},
    {.name = "ds21",
     .modules = "ds21,hash",
     .component = "pmix_mca_gds_ds21_component",
     .needs_gate = true,
     .needs_all_ranks = true},
};

static struct {
    const struct store_kind *kind;
    store_needed *needed;
    char *gate_path; /* NULL if there is no gate */
    int lease_fd;
    ev_check lease_check;
    bool is_closed_to_newcomers;
} store = {.kind = &hash, .lease_fd = -1};

static char *link_path(const struct server *server)
{
    return xasprintf("%s/store", server->folder);
}

static bool make_link(const struct server *server)
{
    char *link = link_path(server), *folder = xasprintf("pmix_dstor_ds21_%d", getpid());
    const bool is_made = symlink(folder, link) == 0;
    free(link);
    free(folder);
    return is_made;
}

static const struct store_kind *find_shared_kind(void)
{
    for (size_t i = 0; i < LENGTH_OF(shared_kinds); i++)
        if (dlsym(RTLD_DEFAULT, shared_kinds[i].component))
            return &shared_kinds[i];
    return &hash;
}

/* They may have different versions of libpmix, and then only `hash` serves them all. */
static bool has_several_programs(const struct server *server)
{
    const struct task *first = &server->tasks[0];
    uint32_t offset;
    const struct rule *rule = launch_rule_for(&server->launch, first->rank, &offset);
    for (size_t i = 1; i < server->layout.task_count; i++) {
        const struct task *task = &server->tasks[i];
        const struct rule *own = launch_rule_for(&server->launch, task->rank, &offset);
        if (task->slot->part != first->slot->part ||
            (rule && own && strcmp(own->argv.items[0], rule->argv.items[0]) != 0))
            return true;
    }
    return false;
}

/* The caller's PMIX_MCA_gds counts only as far as it chooses between the two. */
static const struct store_kind *choose_kind(const struct server *server)
{
    const char *asked = environment_get(&server->launch.programs[0].environment, "PMIX_MCA_gds");
    const uint64_t reads = (uint64_t)server->layout.task_count * server->info.map.task_count;
    if (!asked)
        return reads < FEWEST_READS || has_several_programs(server) ? &hash : find_shared_kind();
    const struct store_kind *shared = find_shared_kind();
    const bool is_named = strstr(asked, shared->name) != NULL, excludes = *asked == '^';
    return is_named != excludes ? shared : &hash;
}

/* A process that we have forked may still have the descriptor, so closing it is not enough. */
static void open_gate(struct ev_loop *loop)
{
    ev_check_stop(loop, &store.lease_check);
    if (store.lease_fd >= 0)
        fcntl(store.lease_fd, F_SETLEASE, F_UNLCK);
    close_once(&store.lease_fd);
}

static void on_turn(struct ev_loop *loop, ev_check *check, int events)
{
    (void)events;
    if (fcntl(store.lease_fd, F_GETLEASE) == F_WRLCK)
        return;
    log_debug("a PMIx client waits for the shared store");
    store.needed(check->data);
    open_gate(loop);
}

/* The kernel's signal has only to wake the loop, and the server passes on any other to the tasks.
 */
static bool make_gate(struct server *server)
{
    char *path = xasprintf("%s/mca-params.conf", server->folder);
    store.lease_fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (store.lease_fd < 0 || fcntl(store.lease_fd, F_SETSIG, SIGCHLD) < 0 ||
        fcntl(store.lease_fd, F_SETLEASE, F_WRLCK) < 0) {
        log_debug("cannot take a lease on %s: %m", path);
        close_once(&store.lease_fd);
        free(path);
        return false;
    }
    store.gate_path = path;
    ev_check_init(&store.lease_check, on_turn);
    store.lease_check.data = server;
    ev_check_start(server->loop, &store.lease_check);
    return true;
}

void shared_store_prepare(struct server *server, store_needed *needed)
{
    store.needed = needed;
    store.kind = choose_kind(server);
    if (store.kind->needs_all_ranks && !registration_has_all_ranks(server, &server->info))
        store.kind = &hash;
    if (store.kind->needs_gate && !(make_link(server) && make_gate(server)))
        store.kind = &hash;
    log_debug("offering PMIx clients the stores %s", store.kind->modules);
}

static void describe_gate(const struct server *server, struct variables *environment)
{
    char *folder = link_path(server);
    variable_set(environment, "PMIX_DSTORE_21_BASE_PATH", folder);
    free(folder);

    const char *given = variable_value(environment, VARIABLE_PARAMETER_FILES);
    const char *home = variable_value(environment, "HOME");
    char *files = given
                      ? xasprintf("%s,%s", store.gate_path, given)
                      : xasprintf("%s,%s/.pmix/mca-params.conf", store.gate_path, home ? home : "");
    variable_set(environment, VARIABLE_PARAMETER_FILES, files);
    free(files);
    /* Another server's word that its clients need read no files. */
    if (variable_value(environment, "PMIX_PARAM_FILE_PASSED"))
        variable_set(environment, "PMIX_PARAM_FILE_PASSED", NULL);
}

void shared_store_describe(const struct server *server, struct variables *environment)
{
    variable_set(environment, "PMIX_GDS_MODULE", store.kind->modules);
    if (store.gate_path)
        describe_gate(server, environment);
}

const char *shared_store_modules(void)
{
    return store.kind->modules;
}

void shared_store_close_to_newcomers(const struct server *server)
{
    if (!store.gate_path || store.is_closed_to_newcomers)
        return;
    store.is_closed_to_newcomers = true;
    open_gate(server->loop);
    static const char setting[] = "gds = hash\n";
    int fd = open(store.gate_path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || !write_all(fd, setting, sizeof setting - 1))
        log_debug("cannot write to %s: %m", store.gate_path);
    close_once(&fd);

    char *link = link_path(server);
    char *locks =
        xasprintf("%s/smlockseg-%s", link, namespace_proc(server, server->info.id, 0).nspace);
    unlink(locks);
    free(locks);
    free(link);
}

void shared_store_withdraw(const struct server *server)
{
    char *link = link_path(server);
    unlink(link);
    free(link);
}

void shared_store_forget(struct server *server)
{
    open_gate(server->loop);
    free(store.gate_path);
    store.gate_path = NULL;
    store.kind = &hash;
    store.is_closed_to_newcomers = false;
}
