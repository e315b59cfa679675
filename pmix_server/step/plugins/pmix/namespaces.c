#include "pmix_server/step/plugins/pmix/namespaces.h"

#include "common/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "pmix_server/step/plugins/pmix/hardware.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Open MPI 5 makes a job's id from a 16-bit hash of what precedes an "@", and the number that
 * follows. So two steps have different ids, and different names for their shared memory. */
#define NAMESPACE_PREFIX "pxrun-%016" PRIx64 "@"

pmix_proc_t namespace_proc(const struct server *server, uint32_t step, pmix_rank_t rank)
{
    pmix_proc_t proc = {.rank = rank};
    snprintf(proc.nspace, sizeof proc.nspace, NAMESPACE_PREFIX "%u", server->info.hub_id, step);
    return proc;
}

pmix_proc_t namespace_server_proc(const struct server *server)
{
    return namespace_proc(server, 0, server->agent_number);
}

uint32_t namespace_step(const struct server *server, const char *nspace)
{
    char prefix[PMIX_MAX_NSLEN];
    const int length = snprintf(prefix, sizeof prefix, NAMESPACE_PREFIX, server->info.hub_id);
    uint64_t step = 0;
    if (starts_with(nspace, prefix))
        number_parse(nspace + length, UINT32_MAX, &step);
    return (uint32_t)step;
}

/* Bob Jenkins's "one at a time", which Open MPI uses for namespaces. */
static uint32_t hash_text(const char *text, size_t length)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < length; i++) {
        hash = (hash + (uint8_t)text[i]) * ((1U << 10) + 1);
        hash ^= hash >> 6;
    }
    hash *= (1U << 3) + 1;
    hash ^= hash >> 11;
    return hash * ((1U << 15) + 1);
}

static bool has_open_mpi_id(const struct server *server, uint32_t step, uint64_t id)
{
    const pmix_proc_t proc = namespace_proc(server, step, 0);
    const uint32_t whole = hash_text(proc.nspace, strlen(proc.nspace));
    const uint32_t family = hash_text(proc.nspace, strcspn(proc.nspace, "@"));
    const uint32_t in_version_4 = whole & ~0x8000U;
    const uint32_t in_version_5 = (family ^ family >> 16) << 16 | (step & 0xffff);
    return id == in_version_4 || id == in_version_5;
}

uint32_t namespace_step_of_port(const struct server *server, const char *port)
{
    enum { NEARBY_STEPS = 2000 };
    uint64_t id;
    if (!number_scan(&port, UINT32_MAX, &id) || *port != '.')
        return 0;
    const uint32_t own = server->info.id;
    const uint32_t first = own > NEARBY_STEPS ? own - NEARBY_STEPS : 1;
    for (uint32_t step = first; step < own + NEARBY_STEPS; step++)
        if (has_open_mpi_id(server, step, id))
            return step;
    return 0;
}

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

static void add_map(void *list, const char *key, struct buffer *text,
                    pmix_status_t (*compress)(const char *, char **))
{
    char *compressed = NULL;
    if (compress(buffer_text(text), &compressed) == PMIX_SUCCESS)
        PMIx_Info_list_add(list, key, compressed, PMIX_REGEX);
    free(compressed);
    buffer_free(text);
}

/* libpmix takes every rank on its own host for a client of its own. Another step's ranks have
 * another server, so to this one they are elsewhere. */
static void add_node_map(void *list, const struct server *server, const struct step_info *info)
{
    struct strings names = {0};
    hostlist_expand(&names, info->node_list, MAX_NODES, &(struct error){0});
    struct buffer text = {0};
    for (size_t i = 0; i < names.count; i++) {
        const bool disguised =
            info != &server->info && strcmp(names.items[i], server->host->name) == 0;
        buffer_printf(&text, "%s%s%s", i ? "," : "", disguised ? "also-" : "", names.items[i]);
    }
    strings_free(&names);
    add_map(list, PMIX_NODE_MAP, &text, PMIx_generate_regex);
}

static void add_rank_map(void *list, const struct taskmap *map)
{
    struct buffer *by_node = xcalloc(map->node_count, sizeof *by_node);
    uint32_t *node_of_rank = taskmap_expand(map);
    for (uint32_t rank = 0; rank < map->task_count; rank++) {
        struct buffer *ranks = &by_node[node_of_rank[rank]];
        buffer_printf(ranks, "%s%u", ranks->length ? "," : "", rank);
    }
    free(node_of_rank);
    struct buffer text = {0};
    for (uint32_t node = 0; node < map->node_count; node++) {
        buffer_printf(&text, "%s%s", node ? ";" : "", buffer_text(&by_node[node]));
        buffer_free(&by_node[node]);
    }
    free(by_node);
    add_map(list, PMIX_PROC_MAP, &text, PMIx_generate_ppn);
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
    PMIx_Info_list_add(list, "OMPI_APP_SIZES", buffer_text(&sizes), PMIX_STRING);
    PMIx_Info_list_add(list, "OMPI_FIRST_RANKS", buffer_text(&leaders), PMIX_STRING);
    buffer_free(&sizes);
    buffer_free(&leaders);
}

static void *describe_step(const struct server *server, const struct step_info *info)
{
    void *list = PMIx_Info_list_start();
    PMIx_Info_list_add(list, PMIX_JOBID, namespace_proc(server, info->id, 0).nspace, PMIX_STRING);
    add_u32(list, PMIX_JOB_SIZE, info->map.task_count);
    add_u32(list, PMIX_UNIV_SIZE, info->universe_size);
    add_u32(list, PMIX_MAX_PROCS, info->universe_size);
    add_node_map(list, server, info);
    add_rank_map(list, &info->map);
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

pmix_status_t namespace_register_own(const struct server *server, bool with_distances)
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
    pmix_status_t status = register_step(server, server->info.id, count, list);
    for (size_t i = 0; i < count && status == PMIX_SUCCESS; i++) {
        struct task *task = &server->tasks[i];
        const pmix_proc_t proc = namespace_proc(server, server->info.id, task->rank);
        status = blocking_status(
            PMIx_server_register_client(&proc, geteuid(), getegid(), task, NULL, NULL));
    }
    return status;
}

pmix_status_t namespace_register_other(const struct server *server, const struct step_info *info)
{
    return register_step(server, info->id, 0, describe_step(server, info));
}
