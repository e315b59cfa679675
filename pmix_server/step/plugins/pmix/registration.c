/* The keys are those that PRRTE and Slurm give. libpmix keeps a rank's keys in the server, and
 * without a shared store again in each client. That costs each process 3 kB and 15 microseconds a
 * rank, which a large step cannot afford. Such a step is described node by node instead, with keys
 * only for the ranks here. Clients can then still list any node's ranks, but not ask where a remote
 * rank is. */
#include "pmix_server/step/plugins/pmix/registration.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/number.h"
#include "pmix_server/step/plugins/pmix/hardware.h"
#include "pmix_server/step/plugins/pmix/known_steps.h"
#include "pmix_server/step/plugins/pmix/packing.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define VARIABLE_MAP_LIMIT "PXRUN_PMIX_MAP_LIMIT"
enum {
    DEFAULT_MAP_LIMIT = 8192, /* ranks */
    MAX_ANL_MAP = 1024,       /* MPICH would cut a longer one short */
};

static void add_u32(void *list, const char *key, uint32_t number)
{
    PMIx_Info_list_add(list, key, &number, PMIX_UINT32);
}

static void add_u16(void *list, const char *key, uint16_t number)
{
    PMIx_Info_list_add(list, key, &number, PMIX_UINT16);
}

static void add_rank(void *list, const char *key, pmix_rank_t rank)
{
    PMIx_Info_list_add(list, key, &rank, PMIX_PROC_RANK);
}

static void add_flag(void *list, const char *key, bool flag)
{
    PMIx_Info_list_add(list, key, &flag, PMIX_BOOL);
}

/* For each node, its ranks with commas between. */
static struct strings list_peers(const struct taskmap *map)
{
    struct buffer *by_node = xcalloc(map->node_count, sizeof *by_node);
    uint32_t *node_of_rank = taskmap_expand(map);
    for (uint32_t rank = 0; rank < map->task_count; rank++) {
        struct buffer *ranks = &by_node[node_of_rank[rank]];
        buffer_printf(ranks, "%s%u", ranks->length ? "," : "", rank);
    }
    free(node_of_rank);
    struct strings peers = {0};
    for (uint32_t node = 0; node < map->node_count; node++)
        strings_adopt(&peers, buffer_take(&by_node[node]));
    free(by_node);
    return peers;
}

/* Frees the text. */
static void add_text(void *list, const char *key, char *text)
{
    PMIx_Info_list_add(list, key, text, PMIX_STRING);
    free(text);
}

/* Frees the text. */
static void add_map(void *list, const char *key, char *text,
                    pmix_status_t (*compress)(const char *, char **))
{
    char *compressed = NULL;
    if (compress(text, &compressed) == PMIX_SUCCESS)
        PMIx_Info_list_add(list, key, compressed, PMIX_REGEX);
    free(compressed);
    free(text);
}

/* What only this node's server knows. */
static void add_own_node(void *node, const struct server *server)
{
    const size_t count = server->layout.task_count;
    pmix_proc_t *procs = xcalloc(count, sizeof *procs);
    for (size_t i = 0; i < count; i++)
        procs[i] = namespace_proc(server, server->info.id, server->tasks[i].rank);
    PMIx_Info_list_add(node, PMIX_LOCAL_PROCS, &(pmix_data_array_t){PMIX_PROC, count, procs},
                       PMIX_DATA_ARRAY);
    free(procs);
    const uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    PMIx_Info_list_add(node, PMIX_AVAIL_PHYS_MEMORY, &memory, PMIX_UINT64);
    /* Open MPI 5 takes this key for true, whatever its value. */
    if (server->layout.oversubscribed)
        add_flag(node, PMIX_NODE_OVERSUBSCRIBED, true);
}

static void add_each_node(void *list, const struct server *server, const struct step_info *info,
                          const struct strings *names, const struct strings *peers)
{
    add_u32(list, PMIX_NUM_NODES, info->map.node_count);
    add_text(list, PMIX_NODE_LIST, strings_join(names, ','));
    uint32_t *counts = taskmap_counts(&info->map);
    for (uint32_t i = 0; i < MIN(names->count, peers->count); i++) {
        void *node = PMIx_Info_list_start();
        add_u32(node, PMIX_NODEID, i);
        PMIx_Info_list_add(node, PMIX_HOSTNAME, names->items[i], PMIX_STRING);
        PMIx_Info_list_add(node, PMIX_LOCAL_PEERS, peers->items[i], PMIX_STRING);
        PMIx_Info_list_add(node, PMIX_HOSTNAME_ALIASES, names->items[i], PMIX_STRING);
        add_rank(node, PMIX_LOCALLDR, (pmix_rank_t)strtoul(peers->items[i], NULL, 10));
        add_u32(node, PMIX_LOCAL_SIZE, counts[i]);
        add_u32(node, PMIX_NODE_SIZE, counts[i]);
        if (info == &server->info && i == server->node_number)
            add_own_node(node, server);
        info_list_nest(list, PMIX_NODE_INFO_ARRAY, node);
    }
    free(counts);
}

bool registration_has_all_ranks(const struct server *server, const struct step_info *info)
{
    const char *given =
        environment_get(&server->launch.programs[0].environment, VARIABLE_MAP_LIMIT);
    uint64_t limit;
    if (!given || !number_parse(given, UINT32_MAX, &limit))
        limit = DEFAULT_MAP_LIMIT;
    return info->map.task_count <= limit;
}

static void add_places(void *list, const struct server *server, const struct step_info *info,
                       const struct strings *names)
{
    struct strings peers = list_peers(&info->map);
    add_each_node(list, server, info, names, &peers);
    if (registration_has_all_ranks(server, info)) {
        add_map(list, PMIX_NODE_MAP, strings_join(names, ','), PMIx_generate_regex);
        add_map(list, PMIX_PROC_MAP, strings_join(&peers, ';'), PMIx_generate_ppn);
    }
    strings_free(&peers);

    char *mapping = taskmap_for_pmi(&info->map, MAX_ANL_MAP);
    if (mapping)
        PMIx_Info_list_add(list, PMIX_ANL_MAP, mapping, PMIX_STRING);
    free(mapping);
}

static void add_parts(void *list, const struct server *server, const struct step_info *info)
{
    struct buffer sizes = {0}, leaders = {0};
    uint32_t leader = 0;
    add_u32(list, PMIX_JOB_NUM_APPS, (uint32_t)info->part_count);
    for (uint32_t i = 0; i < info->part_count; i++) {
        const uint32_t size = (uint32_t)info->parts[i].task_count;
        void *app = PMIx_Info_list_start();
        add_u32(app, PMIX_APPNUM, i);
        add_u32(app, PMIX_APP_SIZE, size);
        add_rank(app, PMIX_APPLDR, leader);
        PMIx_Info_list_add(app, PMIX_APP_MAP_TYPE, info->distribution, PMIX_STRING);
        if (info == &server->info) {
            const struct program *program = &server->launch.programs[i];
            PMIx_Info_list_add(app, PMIX_WDIR, program->directory, PMIX_STRING);
            add_text(app, PMIX_APP_ARGV, strings_join(&program->argv, ' '));
        }
        info_list_nest(list, PMIX_APP_INFO_ARRAY, app);
        buffer_printf(&sizes, "%s%u", i ? " " : "", size);
        buffer_printf(&leaders, "%s%u", i ? " " : "", leader);
        leader += size;
    }
    add_text(list, "OMPI_APP_SIZES", buffer_take(&sizes));
    add_text(list, "OMPI_FIRST_RANKS", buffer_take(&leaders));
}

/* Claimed once, however often the step is registered. */
static uint16_t node_rank(const struct task *task)
{
    static uint16_t *by_local_rank;
    const struct server *server = task->server;
    if (!by_local_rank) {
        by_local_rank = xcalloc(server->layout.task_count, sizeof *by_local_rank);
        for (size_t i = 0; i < server->layout.task_count; i++)
            by_local_rank[i] = host_claim_node_rank(server->host);
    }
    return by_local_rank[task->local_rank];
}

/* Not the step's folder itself: Open MPI has this removed when its first rank finalizes. */
static char *session_folder(const struct server *server)
{
    return xasprintf("%s/session", server->folder);
}

static void add_task(void *list, const struct task *task, bool with_distances)
{
    const struct server *server = task->server;
    hardware_describe(list, task, with_distances);
    char *session = session_folder(server);
    char *folder = xasprintf("%s/%u", session, task->rank);
    mkdir(folder, S_IRWXU);
    add_text(list, PMIX_PROCDIR, folder);
    free(session);
    if (server->info.parent_step) {
        const pmix_proc_t parent =
            namespace_proc(server, server->info.parent_step, server->info.parent_rank);
        add_flag(list, PMIX_SPAWNED, true);
        PMIx_Info_list_add(list, PMIX_PARENT_ID, &parent, PMIX_PROC);
    }
}

struct rank_place {
    uint32_t rank, appnum, rank_in_part, node;
    uint16_t local_rank;
    const char *host;
    const struct task *task; /* if it is this server's */
};

/* Only its own node knows a rank's node rank. */
static void add_proc(void *list, const struct rank_place *place, bool with_distances)
{
    const struct task *task = place->task;
    void *proc = PMIx_Info_list_start();
    add_rank(proc, PMIX_RANK, place->rank);
    add_rank(proc, PMIX_GLOBAL_RANK, place->rank);
    add_rank(proc, PMIX_APP_RANK, place->rank_in_part);
    add_u32(proc, PMIX_APPNUM, place->appnum);
    add_u16(proc, PMIX_LOCAL_RANK, place->local_rank);
    add_u16(proc, PMIX_NODE_RANK, task ? node_rank(task) : place->local_rank);
    add_u32(proc, PMIX_NODEID, place->node);
    add_u32(proc, PMIX_REINCARNATION, 0);
    PMIx_Info_list_add(proc, PMIX_HOSTNAME, place->host, PMIX_STRING);
    if (task)
        add_task(proc, task, with_distances);
    info_list_nest(list, PMIX_PROC_DATA, proc);
}

static uint32_t appnum_of(const struct launch *launch, uint32_t rank, uint32_t part)
{
    const struct rule *rule = launch_rule_for(launch, rank, &(uint32_t){0});
    return rule ? (uint32_t)(rule - launch->rules) : part;
}

/* Even a large step has entries for its first and last ranks. MPICH asks about the first, which
 * crashes libpmix 5 and 6 if its host is unknown. libpmix 4 fails every client without the last. */
static void add_procs(void *list, const struct server *server, const struct step_info *info,
                      const struct strings *names, bool with_distances)
{
    const bool wants_all = registration_has_all_ranks(server, info);
    uint32_t *node_of_rank = taskmap_expand(&info->map);
    uint16_t *placed_on = xcalloc(info->map.node_count, sizeof *placed_on);
    struct rank_place place = {0};
    for (uint32_t part = 0; place.rank < info->map.task_count; place.rank++, place.rank_in_part++) {
        if (place.rank_in_part == info->parts[part].task_count) {
            part++;
            place.rank_in_part = 0;
        }
        place.node = node_of_rank[place.rank];
        place.host = names->items[place.node];
        place.local_rank = placed_on[place.node]++;
        const bool is_here = info == &server->info && place.node == server->node_number;
        place.task = is_here ? &server->tasks[place.local_rank] : NULL;
        if (!wants_all && !is_here && place.rank != 0 && place.rank != info->map.task_count - 1)
            continue;
        place.appnum = info == &server->info ? appnum_of(&server->launch, place.rank, part) : part;
        add_proc(list, &place, with_distances);
    }
    free(placed_on);
    free(node_of_rank);
}

static void *describe_step(const struct server *server, const struct step_info *info,
                           bool with_distances)
{
    void *list = PMIx_Info_list_start();
    PMIx_Info_list_add(list, PMIX_JOBID, namespace_proc(server, info->id, 0).nspace, PMIX_STRING);
    add_rank(list, PMIX_NPROC_OFFSET, 0);
    add_u32(list, PMIX_JOB_SIZE, info->map.task_count);
    add_u32(list, PMIX_UNIV_SIZE, info->universe_size);
    add_u32(list, PMIX_MAX_PROCS, info->universe_size);
    add_flag(list, PMIX_SPAWNED, info->parent_step != 0);
    add_flag(list, PMIX_HOSTNAME_KEEP_FQDN, true);
    PMIx_Info_list_add(list, PMIX_MAPBY, info->distribution, PMIX_STRING);
    PMIx_Info_list_add(list, PMIX_RANKBY, info->distribution, PMIX_STRING);
    struct strings names = known_steps_name_nodes(server, info);
    add_places(list, server, info, &names);
    add_parts(list, server, info);
    add_procs(list, server, info, &names, with_distances);
    strings_free(&names);
    return list;
}

static pmix_status_t blocking_status(pmix_status_t status)
{
    return status == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : status;
}

static pmix_status_t register_step(const struct server *server, uint32_t step, size_t local_count,
                                   void *list)
{
    pmix_data_array_t *array = info_array_from_list(list);
    const pmix_status_t status =
        PMIx_server_register_nspace(namespace_proc(server, step, 0).nspace, (int)local_count,
                                    array->array, array->size, NULL, NULL);
    info_array_release(array);
    malloc_trim(0); /* the description took 15 kB a rank */
    return blocking_status(status);
}

pmix_status_t register_own_step(const struct server *server, bool with_distances)
{
    const size_t count = server->layout.task_count;
    char *session = session_folder(server);
    mkdir(session, S_IRWXU);
    void *list = describe_step(server, &server->info, with_distances);
    PMIx_Info_list_add(list, PMIX_TMPDIR, session, PMIX_STRING);
    add_text(list, PMIX_NSDIR, session);
    add_flag(list, PMIX_TDIR_RMCLEAN, true);
    PMIx_Info_list_add(list, PMIX_BINDTO, hardware_binding(server), PMIX_STRING);
    pmix_status_t status = register_step(server, server->info.id, count, list);
    for (size_t i = 0; i < count && status == PMIX_SUCCESS; i++) {
        struct task *task = &server->tasks[i];
        const pmix_proc_t proc = namespace_proc(server, server->info.id, task->rank);
        status = blocking_status(
            PMIx_server_register_client(&proc, geteuid(), getegid(), task, NULL, NULL));
    }
    return status;
}

pmix_status_t register_other_step(const struct server *server, const struct step_info *info)
{
    return register_step(server, info->id, 0, describe_step(server, info, false));
}
