/* libpmix learns where ranks are in one of two ways. Given two maps, it makes entries for every
 * rank of the step, in the server and again in each client. That costs each process 2 kB and
 * 10 microseconds a rank, which a large step cannot afford. Such a step is described node by node
 * instead. Clients can then still list any node's ranks, but not ask for a remote rank's node. */
#include "pmix_server/step/plugins/pmix/registration.h"

#include "common/environment.h"
#include "common/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "pmix_server/step/plugins/pmix/hardware.h"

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

/* Both release `inner`. */
static pmix_data_array_t to_array(void *inner)
{
    pmix_data_array_t array = {0};
    PMIx_Info_list_convert(inner, &array);
    PMIx_Info_list_release(inner);
    return array;
}

static void add_list(void *list, const char *key, void *inner)
{
    pmix_data_array_t array = to_array(inner);
    PMIx_Info_list_add(list, key, &array, PMIX_DATA_ARRAY);
    PMIX_DATA_ARRAY_DESTRUCT(&array);
}

static char *join(const struct strings *texts, char separator)
{
    struct buffer joined = {0};
    for (size_t i = 0; i < texts->count; i++) {
        if (i > 0)
            buffer_append(&joined, &separator, 1);
        buffer_append(&joined, texts->items[i], strlen(texts->items[i]));
    }
    return buffer_take(&joined);
}

/* libpmix takes every rank on its own host for a client of its own. Those of another step, or of
 * another component of a heterogeneous job, have another server, and so get another host. */
static struct strings list_nodes(const struct server *server, const struct step_info *info)
{
    struct strings names = {0};
    hostlist_expand(&names, info->node_list, MAX_NODES, &(struct error){0});
    for (size_t i = 0; i < names.count; i++) {
        const bool is_this_server = info == &server->info && i == server->node_number;
        if (!is_this_server && strcmp(names.items[i], server->host->name) == 0) {
            free(names.items[i]);
            names.items[i] = xasprintf("also-%s", server->host->name);
        }
    }
    return names;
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

/* Likewise. */
static void add_map(void *list, const char *key, char *text,
                    pmix_status_t (*compress)(const char *, char **))
{
    char *compressed = NULL;
    if (compress(text, &compressed) == PMIX_SUCCESS)
        PMIx_Info_list_add(list, key, compressed, PMIX_REGEX);
    free(compressed);
    free(text);
}

static void add_each_node(void *list, const struct taskmap *map, const struct strings *names,
                          const struct strings *peers)
{
    add_u32(list, PMIX_NUM_NODES, map->node_count);
    add_text(list, PMIX_NODE_LIST, join(names, ','));
    uint32_t *counts = taskmap_counts(map);
    for (uint32_t i = 0; i < MIN(names->count, peers->count); i++) {
        void *node = PMIx_Info_list_start();
        add_u32(node, PMIX_NODEID, i);
        PMIx_Info_list_add(node, PMIX_HOSTNAME, names->items[i], PMIX_STRING);
        PMIx_Info_list_add(node, PMIX_LOCAL_PEERS, peers->items[i], PMIX_STRING);
        add_u32(node, PMIX_LOCAL_SIZE, counts[i]);
        add_u32(node, PMIX_NODE_SIZE, counts[i]);
        add_list(list, PMIX_NODE_INFO_ARRAY, node);
    }
    free(counts);
}

static bool can_afford_maps(const struct server *server, const struct step_info *info)
{
    const char *given =
        environment_get(&server->launch.programs[0].environment, VARIABLE_MAP_LIMIT);
    uint64_t limit;
    if (!given || !number_parse(given, UINT32_MAX, &limit))
        limit = DEFAULT_MAP_LIMIT;
    return info->map.task_count <= limit;
}

static void add_places(void *list, const struct server *server, const struct step_info *info)
{
    struct strings names = list_nodes(server, info), peers = list_peers(&info->map);
    if (can_afford_maps(server, info)) {
        add_map(list, PMIX_NODE_MAP, join(&names, ','), PMIx_generate_regex);
        add_map(list, PMIX_PROC_MAP, join(&peers, ';'), PMIx_generate_ppn);
    } else {
        add_each_node(list, &info->map, &names, &peers);
    }
    strings_free(&names);
    strings_free(&peers);

    char *mapping = taskmap_for_pmi(&info->map);
    if (strlen(mapping) < MAX_ANL_MAP)
        PMIx_Info_list_add(list, PMIX_ANL_MAP, mapping, PMIX_STRING);
    free(mapping);
}

static void add_parts(void *list, const struct step_info *info)
{
    struct buffer sizes = {0}, leaders = {0};
    uint32_t leader = 0;
    add_u32(list, PMIX_JOB_NUM_APPS, (uint32_t)info->part_count);
    for (uint32_t i = 0; i < info->part_count; i++) {
        const uint32_t size = (uint32_t)info->parts[i].task_count;
        void *app = PMIx_Info_list_start();
        add_u32(app, PMIX_APPNUM, i);
        add_u32(app, PMIX_APP_SIZE, size);
        PMIx_Info_list_add(app, PMIX_APPLDR, &leader, PMIX_PROC_RANK);
        add_list(list, PMIX_APP_INFO_ARRAY, app);
        buffer_printf(&sizes, "%s%u", i ? " " : "", size);
        buffer_printf(&leaders, "%s%u", i ? " " : "", leader);
        leader += size;
    }
    add_text(list, "OMPI_APP_SIZES", buffer_take(&sizes));
    add_text(list, "OMPI_FIRST_RANKS", buffer_take(&leaders));
}

static void *describe_step(const struct server *server, const struct step_info *info)
{
    void *list = PMIx_Info_list_start();
    PMIx_Info_list_add(list, PMIX_JOBID, namespace_proc(server, info->id, 0).nspace, PMIX_STRING);
    add_u32(list, PMIX_JOB_SIZE, info->map.task_count);
    add_u32(list, PMIX_UNIV_SIZE, info->universe_size);
    add_u32(list, PMIX_MAX_PROCS, info->universe_size);
    add_places(list, server, info);
    add_parts(list, info);
    return list;
}

static uint32_t rank_in_part(const struct task *task)
{
    uint32_t rank = task->rank;
    for (size_t i = 0; i < task->slot->part; i++)
        rank -= (uint32_t)task->server->info.parts[i].task_count;
    return rank;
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

static void *describe_task(const struct task *task, bool with_distances)
{
    const struct server *server = task->server;
    void *list = PMIx_Info_list_start();
    PMIx_Info_list_add(list, PMIX_RANK, &task->rank, PMIX_PROC_RANK);
    PMIx_Info_list_add(list, PMIX_GLOBAL_RANK, &task->rank, PMIX_PROC_RANK);
    const pmix_rank_t app_rank = rank_in_part(task);
    PMIx_Info_list_add(list, PMIX_APP_RANK, &app_rank, PMIX_PROC_RANK);
    add_u32(list, PMIX_APPNUM, task_appnum(task));
    add_u16(list, PMIX_LOCAL_RANK, (uint16_t)task->local_rank);
    add_u16(list, PMIX_NODE_RANK, node_rank(task));
    add_u32(list, PMIX_NODEID, server->node_number);
    PMIx_Info_list_add(list, PMIX_HOSTNAME, server->host->name, PMIX_STRING);
    hardware_describe(list, task, with_distances);
    if (server->info.parent_step) {
        const bool spawned = true;
        const pmix_proc_t parent =
            namespace_proc(server, server->info.parent_step, server->info.parent_rank);
        PMIx_Info_list_add(list, PMIX_SPAWNED, &spawned, PMIX_BOOL);
        PMIx_Info_list_add(list, PMIX_PARENT_ID, &parent, PMIX_PROC);
    }
    return list;
}

/* libpmix 4 fails every client unless it knows something of the step's last rank. */
static void add_last_rank(void *list, const struct server *server)
{
    const pmix_rank_t last = server->info.map.task_count - 1;
    if (server_task(server, last))
        return;
    void *rank = PMIx_Info_list_start();
    PMIx_Info_list_add(rank, PMIX_RANK, &last, PMIX_PROC_RANK);
    PMIx_Info_list_add(rank, PMIX_GLOBAL_RANK, &last, PMIX_PROC_RANK);
    add_list(list, PMIX_PROC_DATA, rank);
}

static pmix_status_t blocking_status(pmix_status_t status)
{
    return status == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : status;
}

static pmix_status_t register_step(const struct server *server, uint32_t step, size_t local_count,
                                   void *list)
{
    pmix_data_array_t array = to_array(list);
    const pmix_status_t status =
        PMIx_server_register_nspace(namespace_proc(server, step, 0).nspace, (int)local_count,
                                    array.array, array.size, NULL, NULL);
    PMIX_DATA_ARRAY_DESTRUCT(&array);
    return blocking_status(status);
}

pmix_status_t register_own_step(const struct server *server, bool with_distances)
{
    const size_t count = server->layout.task_count;
    void *list = describe_step(server, &server->info);
    /* Not the step's folder itself: Open MPI has this removed when its first rank finalizes. */
    char *session = xasprintf("%s/session", server->folder);
    mkdir(session, S_IRWXU);
    PMIx_Info_list_add(list, PMIX_TMPDIR, session, PMIX_STRING);
    PMIx_Info_list_add(list, PMIX_NSDIR, session, PMIX_STRING);
    free(session);
    const bool yes = true;
    PMIx_Info_list_add(list, PMIX_TDIR_RMCLEAN, &yes, PMIX_BOOL);
    for (size_t i = 0; i < count; i++)
        add_list(list, PMIX_PROC_DATA, describe_task(&server->tasks[i], with_distances));
    if (!can_afford_maps(server, &server->info))
        add_last_rank(list, server);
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
    return register_step(server, info->id, 0, describe_step(server, info));
}
