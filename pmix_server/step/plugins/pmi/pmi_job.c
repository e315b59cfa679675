#include "pmix_server/step/plugins/pmi/pmi_job.h"

#include "common/environment.h"
#include "common/memory.h"
#include "pmix_server/step/calls.h"
#include "pmix_server/step/plugins/mpi.h"
#include "pmix_server/step/plugins/pmi/kvs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct pmi_job {
    TAILQ_ENTRY(pmi_job) link;
    struct server *server;
    char *name;
    bool is_singleton; /* its one rank has nothing to do with the step's */
    size_t local_size;
    bool *has_joined; /* by local rank */
    size_t join_count;
    LIST_HEAD(, pmi_client) clients;

    struct kvs values, attributes;
    struct buffer unshared; /* put here since the last barrier */
    size_t in_barrier;
};

/* Oldest first. Singletons are not among them. */
static TAILQ_HEAD(, pmi_job) jobs = TAILQ_HEAD_INITIALIZER(jobs);

static char *name_job(const struct server *server, uint32_t step, uint32_t number)
{
    return xasprintf("pxrun_%" PRIx64 "_%u_%u", server->info.hub_id, step, number);
}

char *pmi_first_job_name(const struct server *server, uint32_t step)
{
    return name_job(server, step, 0);
}

static void put_spawners_values(struct pmi_job *job)
{
    const struct plugin_settings *settings = &job->server->launch.settings;
    for (size_t i = 0; i < settings->count; i++) {
        if (strcmp(settings->items[i].name, SETTING_PMI_PREPUT) != 0)
            continue;
        for (char **word = settings->items[i].words.items; word && *word; word++) {
            char *key = xstrndup(*word, strcspn(*word, "="));
            kvs_put(&job->values, key, environment_get(&settings->items[i].words, key));
            free(key);
        }
    }
}

static struct pmi_job *create_job(struct server *server, bool is_singleton)
{
    static uint32_t job_count, singleton_count;
    const struct step_info *info = &server->info;
    struct pmi_job *job = xcalloc(1, sizeof *job);
    job->server = server;
    job->is_singleton = is_singleton;
    if (is_singleton) {
        job->name = xasprintf("pxrun_%" PRIx64 "_%u_%u_%u", info->hub_id, info->id,
                              server->node_number, singleton_count++);
        job->local_size = 1;
    } else {
        job->name = name_job(server, info->id, job_count++);
        job->local_size = server->layout.task_count;
        job->has_joined = xcalloc(job->local_size, sizeof *job->has_joined);
        put_spawners_values(job);
        TAILQ_INSERT_TAIL(&jobs, job, link);
    }
    return job;
}

/* A barrier that all have entered is with the hub, whose answer needs the job. */
static void destroy_if_over(struct pmi_job *job)
{
    if (job->join_count < job->local_size || !LIST_EMPTY(&job->clients) ||
        job->in_barrier == job->local_size)
        return;
    if (!job->is_singleton)
        TAILQ_REMOVE(&jobs, job, link);
    kvs_free(&job->values);
    kvs_free(&job->attributes);
    buffer_free(&job->unshared);
    free(job->has_joined);
    free(job->name);
    free(job);
}

static struct pmi_job *enter_next_job(const struct task *task)
{
    struct pmi_job *job;
    TAILQ_FOREACH (job, &jobs, link)
        if (!job->has_joined[task->local_rank])
            break;
    if (!job)
        job = create_job(task->server, false);
    job->has_joined[task->local_rank] = true;
    return job;
}

/* A program that starts beside another of the same task, as when a rank calls system(), has no
 * peers that it could be matched with. */
static bool may_join_step(const struct pmi_client *client, const struct task *task)
{
    struct server *server = task->server;
    if (server->info.map.task_count == 1 || !mpi_is_in_use(task))
        return mpi_join(task, MPI_BY_PMI, pmi_client_is_in_shell(client, task));
    server_note(server, "rank %u runs two MPI programs at once; the second is a job of one rank",
                task->rank);
    return false;
}

/* MPICH finalizes only at exit. Each of its sessions connects anew, and forgets the last socket. */
static struct pmi_client *find_earlier_session(const struct pmi_client *client)
{
    struct pmi_job *job;
    struct pmi_client *other;
    TAILQ_FOREACH (job, &jobs, link)
        LIST_FOREACH (other, &job->clients, link)
            if (other->task == client->task && other->caller.inode && !other->waiting &&
                callers_are_one_process(&other->caller, &client->caller, client->task))
                return other;
    return NULL;
}

static void take_place_of(struct pmi_client *client, struct pmi_client *earlier)
{
    client->job = earlier->job;
    LIST_INSERT_AFTER(earlier, client, link);
    LIST_REMOVE(earlier, link);
    earlier->job = NULL;
    earlier->task = NULL;
    pmi_client_hang_up(earlier);
}

void pmi_job_join(struct pmi_client *client, const struct task *task)
{
    client->task = task;
    client->has_finalized = false;
    struct pmi_client *earlier = mpi_is_in_use(task) ? find_earlier_session(client) : NULL;
    if (earlier) {
        take_place_of(client, earlier);
        return;
    }
    client->job =
        may_join_step(client, task) ? enter_next_job(task) : create_job(task->server, true);
    client->job->join_count++;
    LIST_INSERT_HEAD(&client->job->clients, client, link);
}

static bool is_rank_of_step(const struct pmi_client *client)
{
    return client->job && !client->job->is_singleton;
}

void pmi_job_finalize(struct pmi_client *client)
{
    if (is_rank_of_step(client) && !client->has_finalized)
        mpi_finalize(client->task);
    client->has_finalized = true;
}

void pmi_job_leave(struct pmi_client *client)
{
    struct pmi_job *job = client->job;
    if (!job)
        return;
    if (is_rank_of_step(client))
        mpi_leave(client->task);
    LIST_REMOVE(client, link);
    client->job = NULL;
    client->waiting = NULL;
    client->in_barrier = false;
    destroy_if_over(job);
}

/* Older clients wait for an answer to it, and exit once they see that none will come. */
void pmi_job_abort(struct pmi_client *client, int status, const char *message)
{
    if (!is_rank_of_step(client) || !mpi_abort(client->task, status, false, message))
        pmi_client_hang_up(client);
}

const char *pmi_job_name(const struct pmi_client *client)
{
    return client->job->name;
}

const char *pmi_job_spawner(const struct pmi_client *client)
{
    return client->job->is_singleton ? NULL
                                     : plugin_option(&client->server->launch, SETTING_PMI_SPAWNER);
}

uint32_t pmi_job_size(const struct pmi_client *client)
{
    return client->job->is_singleton ? 1 : client->server->info.map.task_count;
}

uint32_t pmi_job_rank(const struct pmi_client *client)
{
    return client->job->is_singleton ? 0 : client->task->rank;
}

static bool spans_nodes(const struct pmi_job *job)
{
    return !job->is_singleton && job->server->info.map.node_count > 1;
}

void pmi_put(struct pmi_client *client, const char *key, const char *value)
{
    kvs_put(&client->job->values, key, value);
    if (spans_nodes(client->job))
        key_values_append(&client->job->unshared, key, value);
}

/* Without it, as when it is too long for a value, the ranks compare host names. */
static char *describe_mapping(const struct pmi_job *job)
{
    if (job->is_singleton)
        return xstrdup("(vector,(0,1,1))");
    return taskmap_for_pmi(&job->server->info.map, PMI_MAX_VALUE);
}

/* Each rank would otherwise discover the hardware again. NULL on failure. */
static char *export_topology(struct server *server)
{
    struct error error;
    if (!host_find_devices(server->host, &error) || !server_make_folder(server, &error))
        return NULL;
    char *path = xasprintf("%s/topology.xml", server->folder);
    if (access(path, F_OK) == 0 || hwloc_topology_export_xml(server->host->topology, path, 0) == 0)
        return path;
    unlink(path);
    free(path);
    return NULL;
}

const char *pmi_get(struct pmi_client *client, const char *key)
{
    struct pmi_job *job = client->job;
    const char *value = kvs_get(&job->values, key);
    if (value)
        return value;
    char *made = NULL;
    if (strcmp(key, "PMI_process_mapping") == 0)
        made = describe_mapping(job);
    else if (strcmp(key, "PMI_hwloc_xmlfile") == 0)
        made = export_topology(job->server);
    if (made && strlen(made) < PMI_MAX_VALUE)
        kvs_put(&job->values, key, made);
    free(made);
    return kvs_get(&job->values, key);
}

static void start_waiting(struct pmi_client *client, pmi_answer *answer)
{
    client->waiting = answer;
    if (is_rank_of_step(client))
        mpi_set_waiting(client->task, true);
}

static void stop_waiting(struct pmi_client *client, bool succeeded, const char *value)
{
    pmi_answer *answer = client->waiting;
    client->waiting = NULL;
    client->in_barrier = false;
    if (is_rank_of_step(client))
        mpi_set_waiting(client->task, false);
    answer(client, succeeded, value);
}

static void release_barrier(struct pmi_job *job, bool succeeded)
{
    job->in_barrier = 0;
    struct pmi_client *client;
    LIST_FOREACH (client, &job->clients, link)
        if (client->in_barrier)
            stop_waiting(client, succeeded, NULL);
}

static void on_barrier(void *context, const struct reply *reply)
{
    struct pmi_job *job = *(struct pmi_job **)context;
    kvs_add_reply(&job->values, reply);
    release_barrier(job, reply->status == REPLY_OK);
    destroy_if_over(job);
}

void pmi_barrier(struct pmi_client *client, pmi_answer *answer)
{
    struct pmi_job *job = client->job;
    if (client->in_barrier)
        return;
    client->in_barrier = true;
    start_waiting(client, answer);
    if (++job->in_barrier < job->local_size)
        return;
    if (!spans_nodes(job)) {
        release_barrier(job, true);
        return;
    }
    calls_join_all(job->server->calls, job->name, bytes_of(&job->unshared),
                   (struct callback){on_barrier, &job, sizeof(void *)});
    buffer_free(&job->unshared);
}

static uint32_t ring_neighbor(const struct pmi_client *client, int offset)
{
    const int64_t size = pmi_job_size(client);
    return (uint32_t)((pmi_job_rank(client) + size + offset) % size);
}

static char *ring_key(uint32_t rank)
{
    return xasprintf("ring of %u", rank);
}

/* A value leaves the node only for a neighbor elsewhere, which is the point of a ring. */
void pmi_ring(struct pmi_client *client, const char *value, pmi_answer *answer)
{
    char *key = ring_key(pmi_job_rank(client));
    if (server_task(client->server, ring_neighbor(client, -1)) &&
        server_task(client->server, ring_neighbor(client, +1)))
        kvs_put(&client->job->values, key, value);
    else
        pmi_put(client, key, value);
    free(key);
    pmi_barrier(client, answer);
}

const char *pmi_ring_value(struct pmi_client *client, int offset)
{
    char *key = ring_key(ring_neighbor(client, offset));
    const char *value = kvs_get(&client->job->values, key);
    free(key);
    return value;
}

void pmi_put_node_attribute(struct pmi_client *client, const char *key, const char *value)
{
    kvs_put(&client->job->attributes, key, value);
    struct pmi_client *other;
    LIST_FOREACH (other, &client->job->clients, link)
        if (other->waiting && !other->in_barrier && strcmp(pmi_field(other, "key"), key) == 0)
            stop_waiting(other, true, value);
}

void pmi_get_node_attribute(struct pmi_client *client, bool wait, pmi_answer *answer)
{
    const char *value = kvs_get(&client->job->attributes, pmi_field(client, "key"));
    if (value || !wait)
        answer(client, true, value);
    else if (!client->in_barrier)
        start_waiting(client, answer);
}
