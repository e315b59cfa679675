/* PMIx_Query_info, for the keys that PRRTE answers. A request is worked off on the loop, one key
 * after another. A key's row names what the hub must be asked first, if anything. */
#include "common/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"
#include "pmix_server/step/plugins/pmix/known_steps.h"
#include "pmix_server/step/plugins/pmix/packing.h"
#include "pmix_server/step/plugins/pmix/proc_table.h"
#include "pmix_server/step/plugins/pmix/process_sets.h"
#include "pmix_server/step/plugins/pmix/upcalls.h"

#include <stdlib.h>

/* One key, with what its answer may need. */
struct asked_key {
    const char *key;
    const pmix_query_t *query;
    uint32_t step;              /* that the query names, or else the asker's */
    struct bytes answers;       /* of that step's nodes */
    struct relatives relatives; /* of the asker */
    void *results;
};

static const char *qualifier(const struct asked_key *question, const char *key)
{
    return upcall_text(question->query->qualifiers, question->query->nqual, key);
}

static bool add_text(const struct asked_key *question, const char *text)
{
    return PMIx_Info_list_add(question->results, question->key, text, PMIX_STRING) == PMIX_SUCCESS;
}

static bool add_joined(void *list, const char *key, const struct strings *texts, char separator)
{
    char *joined = strings_join(texts, separator);
    const bool is_added = PMIx_Info_list_add(list, key, joined, PMIX_STRING) == PMIX_SUCCESS;
    free(joined);
    return is_added;
}

static bool answer_namespaces(const struct asked_key *question)
{
    struct strings names = {0};
    for (size_t i = question->relatives.count; i-- > 0;)
        strings_add(&names, namespace_proc(hosted, question->relatives.steps[i].info.id, 0).nspace);
    const bool is_added = add_joined(question->results, question->key, &names, ',');
    strings_free(&names);
    return is_added;
}

static void *describe_relative(const struct relative *relative)
{
    const struct step_info *info = &relative->info;
    void *job = PMIx_Info_list_start();
    PMIx_Info_list_add(job, PMIX_NSPACE, namespace_proc(hosted, info->id, 0).nspace, PMIX_STRING);
    add_joined(job, PMIX_CMD_LINE, &relative->argv, ' ');
    PMIx_Info_list_add(job, PMIX_JOB_SIZE, &info->map.task_count, PMIX_UINT32);

    struct strings hosts = {0};
    hostlist_expand(&hosts, info->node_list, MAX_NODES, &(struct error){0});
    uint32_t *node_of_rank = taskmap_expand(&info->map);
    uint16_t *placed_on = xcalloc(info->map.node_count, sizeof *placed_on);
    for (pmix_rank_t rank = 0; rank < info->map.task_count; rank++) {
        void *proc = PMIx_Info_list_start();
        const uint16_t local_rank = placed_on[node_of_rank[rank]]++;
        PMIx_Info_list_add(proc, PMIX_RANK, &rank, PMIX_PROC_RANK);
        PMIx_Info_list_add(proc, PMIX_HOSTNAME, hosts.items[node_of_rank[rank]], PMIX_STRING);
        PMIx_Info_list_add(proc, PMIX_LOCAL_RANK, &local_rank, PMIX_UINT16);
        info_list_nest(job, PMIX_PROC_INFO_ARRAY, proc);
    }
    free(placed_on);
    free(node_of_rank);
    strings_free(&hosts);
    return job;
}

static const struct relative *find_named(const struct asked_key *question)
{
    for (size_t i = 0; i < question->relatives.count; i++)
        if (question->relatives.steps[i].info.id == question->step)
            return &question->relatives.steps[i];
    return NULL;
}

static bool answer_namespace_info(const struct asked_key *question)
{
    const bool names_one = qualifier(question, PMIX_NSPACE) != NULL;
    if (names_one && !find_named(question))
        return false;
    void *jobs = PMIx_Info_list_start();
    for (size_t i = question->relatives.count; i-- > 0;)
        if (!names_one || question->relatives.steps[i].info.id == question->step)
            info_list_nest(jobs, PMIX_JOB_INFO_ARRAY,
                           describe_relative(&question->relatives.steps[i]));
    info_list_nest(question->results, question->key, jobs);
    return true;
}

static bool answer_job_size(const struct asked_key *question)
{
    const struct relative *named = find_named(question);
    if (named)
        PMIx_Info_list_add(question->results, question->key, &named->info.map.task_count,
                           PMIX_UINT32);
    return named != NULL;
}

static bool answer_allocation(const struct asked_key *question)
{
    void *nodes = PMIx_Info_list_start();
    for (size_t i = 0; i < question->relatives.job_nodes.count; i++) {
        void *node = PMIx_Info_list_start();
        PMIx_Info_list_add(node, PMIX_HOSTNAME, question->relatives.job_nodes.items[i],
                           PMIX_STRING);
        info_list_nest(nodes, PMIX_NODE_INFO, node);
    }
    info_list_nest(question->results, question->key, nodes);
    return true;
}

static bool answer_free_slots(const struct asked_key *question)
{
    return PMIx_Info_list_add(question->results, question->key, &question->relatives.free_cores,
                              PMIX_UINT32) == PMIX_SUCCESS;
}

static bool answer_proc_table(const struct asked_key *question)
{
    const bool is_local = strcmp(question->key, PMIX_QUERY_LOCAL_PROC_TABLE) == 0;
    const char *named = qualifier(question, PMIX_HOSTNAME);
    const char *host = named ? named : hosted->host->name;
    proc_table_add(question->results, question->key, hosted, question->step, question->answers,
                   is_local ? host : NULL);
    return true;
}

/* Without a namespace, these two are about all steps. libpmix 5.0.8 cannot be left to answer: it
 * looks for a namespace whose name it has not set. */
static uint32_t step_or_all(const struct asked_key *question)
{
    const char *nspace = qualifier(question, PMIX_NSPACE);
    if (!nspace || !*nspace)
        return 0;
    return question->step ? question->step : UINT32_MAX;
}

static bool answer_nodes(const struct asked_key *question)
{
    struct strings names = {0};
    const bool is_added = known_steps_list_nodes(hosted, step_or_all(question), &names) &&
                          add_joined(question->results, question->key, &names, ',');
    strings_free(&names);
    return is_added;
}

static bool answer_peers(const struct asked_key *question)
{
    const char *host = qualifier(question, PMIX_HOSTNAME);
    struct buffer procs = {0};
    const bool is_known = known_steps_list_peers(hosted, step_or_all(question),
                                                 host ? host : hosted->host->name, &procs);
    const pmix_data_array_t peers = {PMIX_PROC, procs.length / sizeof(pmix_proc_t), procs.data};
    if (is_known)
        PMIx_Info_list_add(question->results, question->key, &peers, PMIX_DATA_ARRAY);
    buffer_free(&procs);
    return is_known;
}

static bool answer_spawn_support(const struct asked_key *question)
{
    return add_text(question, upcall_spawn_directives);
}

/* A debugger has pxrun's own MPIR interface, and none of PMIx's ways to hold a process. */
static bool answer_debug_support(const struct asked_key *question)
{
    return add_text(question, "");
}

static bool answer_topology(const struct asked_key *question)
{
    const bool is_v1 = strcmp(question->key, PMIX_HWLOC_XML_V1) == 0;
    hwloc_topology_t topology = hosted->host->topology;
    char *xml;
    int length;
    if (hwloc_topology_export_xmlbuffer(topology, &xml, &length,
                                        is_v1 ? HWLOC_TOPOLOGY_EXPORT_XML_FLAG_V1 : 0) < 0)
        return false;
    const bool is_added = add_text(question, xml);
    hwloc_free_xmlbuffer(topology, xml);
    return is_added;
}

/* Other nodes' servers listen only on their own loopback. */
static bool answer_server_uri(const struct asked_key *question)
{
    const char *host = qualifier(question, PMIX_HOSTNAME);
    return (!host || strcmp(host, hosted->host->name) == 0) &&
           add_text(question, variable_value(&hosted->tasks[0].environment, "PMIX_SERVER_URI4"));
}

static enum set_kind kind_of_sets(const struct asked_key *question)
{
    /* All three keys of groups start alike. */
    return starts_with(question->key, PMIX_QUERY_GROUP_NAMES) ? PROCESS_GROUP : PROCESS_SET;
}

static bool answer_set_count(const struct asked_key *question)
{
    return PMIx_Info_list_add(question->results, question->key,
                              &process_sets_names(kind_of_sets(question))->count,
                              PMIX_SIZE) == PMIX_SUCCESS;
}

static bool answer_set_names(const struct asked_key *question)
{
    return add_joined(question->results, question->key, process_sets_names(kind_of_sets(question)),
                      ',');
}

static bool answer_set_members(const struct asked_key *question)
{
    const enum set_kind kind = kind_of_sets(question);
    const char *name = qualifier(question, kind == PROCESS_SET ? PMIX_PSET_NAME : PMIX_GROUP_ID);
    const pmix_data_array_t *members = name ? process_sets_find(kind, name) : NULL;
    return members && PMIx_Info_list_add(question->results, question->key, members,
                                         PMIX_DATA_ARRAY) == PMIX_SUCCESS;
}

struct query_row {
    const char *key;
    bool (*answer)(const struct asked_key *question);
    enum { NEEDS_NOTHING, NEEDS_RELATIVES, NEEDS_PROC_TABLE } needs;
};

static const struct query_row rows[] = {
    {PMIX_QUERY_NAMESPACES, answer_namespaces, NEEDS_RELATIVES},
    {PMIX_QUERY_NAMESPACE_INFO, answer_namespace_info, NEEDS_RELATIVES},
    {PMIX_JOB_SIZE, answer_job_size, NEEDS_RELATIVES},
    {PMIX_QUERY_ALLOCATION, answer_allocation, NEEDS_RELATIVES},
    {PMIX_QUERY_AVAILABLE_SLOTS, answer_free_slots, NEEDS_RELATIVES},
    {PMIX_QUERY_PROC_TABLE, answer_proc_table, NEEDS_PROC_TABLE},
    {PMIX_QUERY_LOCAL_PROC_TABLE, answer_proc_table, NEEDS_PROC_TABLE},
    {PMIX_QUERY_RESOLVE_NODE, answer_nodes, NEEDS_NOTHING},
    {PMIX_QUERY_RESOLVE_PEERS, answer_peers, NEEDS_NOTHING},
    {PMIX_QUERY_SPAWN_SUPPORT, answer_spawn_support, NEEDS_NOTHING},
    {PMIX_QUERY_DEBUG_SUPPORT, answer_debug_support, NEEDS_NOTHING},
    {PMIX_HWLOC_XML_V1, answer_topology, NEEDS_NOTHING},
    {PMIX_HWLOC_XML_V2, answer_topology, NEEDS_NOTHING},
    {PMIX_SERVER_URI, answer_server_uri, NEEDS_NOTHING},
    {PMIX_PROC_URI, answer_server_uri, NEEDS_NOTHING},
    {PMIX_QUERY_NUM_PSETS, answer_set_count, NEEDS_NOTHING},
    {PMIX_QUERY_PSET_NAMES, answer_set_names, NEEDS_NOTHING},
    {PMIX_QUERY_PSET_MEMBERSHIP, answer_set_members, NEEDS_NOTHING},
    {PMIX_QUERY_NUM_GROUPS, answer_set_count, NEEDS_NOTHING},
    {PMIX_QUERY_GROUP_NAMES, answer_set_names, NEEDS_NOTHING},
    {PMIX_QUERY_GROUP_MEMBERSHIP, answer_set_members, NEEDS_NOTHING},
};

static const struct query_row *find_row(const char *key)
{
    for (size_t i = 0; i < LENGTH_OF(rows); i++)
        if (strcmp(rows[i].key, key) == 0)
            return &rows[i];
    return NULL;
}

/* libpmix keeps the queries until it is answered. */
struct query_request {
    pmix_info_cbfunc_t done;
    void *data;
    void *results;
    size_t question_count, next, answer_count;
    struct asked_key questions[];
};

static void finish_request(struct query_request *request)
{
    pmix_status_t status = PMIX_SUCCESS;
    if (request->answer_count < request->question_count)
        status = request->answer_count > 0 ? PMIX_QUERY_PARTIAL_SUCCESS : PMIX_ERR_NOT_FOUND;
    pmix_data_array_t *results = info_array_from_list(request->results);
    request->done(status, results->array, results->size, request->data, info_array_release,
                  results);
    free(request);
}

static call_answered on_ready;

static void prepare_next(struct query_request *request)
{
    const struct asked_key *question = &request->questions[request->next];
    const struct query_row *row = find_row(question->key);
    const struct callback callback = {on_ready, &request, sizeof(void *)};
    const struct fetch_call table = {
        .kind = FETCH_PROC_TABLE, .step = question->step, .rank = ALL_RANKS};
    if (row && row->needs == NEEDS_RELATIVES)
        calls_ask(hosted->calls, &(struct message){.type = CALL_RELATIVES}, callback);
    else if (row && row->needs == NEEDS_PROC_TABLE)
        calls_ask(hosted->calls, &(struct message){CALL_FETCH, .fetch = table}, callback);
    else
        calls_defer(hosted->calls, callback);
}

static void on_ready(void *context, const struct reply *reply)
{
    struct query_request *request = *(struct query_request **)context;
    struct asked_key *question = &request->questions[request->next++];
    const struct query_row *row = find_row(question->key);
    bool is_ready = row && reply->status == REPLY_OK;
    if (is_ready && row->needs == NEEDS_RELATIVES)
        is_ready = schema_decode(&relatives_schema, reply->data, &question->relatives);
    question->answers = reply->data;
    question->results = request->results;
    if (is_ready && row->answer(question))
        request->answer_count++;
    schema_free(&relatives_schema, &question->relatives);
    if (request->next < request->question_count)
        prepare_next(request);
    else
        finish_request(request);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the type is libpmix's
static pmix_status_t on_query(pmix_proc_t *asker, pmix_query_t *queries, size_t query_count,
                              pmix_info_cbfunc_t done, void *data)
{
    (void)asker;
    size_t count = 0, known = 0;
    for (size_t i = 0; i < query_count; i++)
        for (char **key = queries[i].keys; key && *key; key++, count++)
            known += find_row(*key) != NULL;
    if (known == 0)
        return PMIX_ERR_NOT_SUPPORTED;

    struct query_request *request = xcalloc(1, sizeof *request + count * sizeof(struct asked_key));
    *request =
        (struct query_request){.done = done, .data = data, .results = PMIx_Info_list_start()};
    for (size_t i = 0; i < query_count; i++) {
        const char *nspace = upcall_text(queries[i].qualifiers, queries[i].nqual, PMIX_NSPACE);
        const uint32_t step = nspace && *nspace ? namespace_step(hosted, nspace) : hosted->info.id;
        for (char **key = queries[i].keys; key && *key; key++)
            request->questions[request->question_count++] =
                (struct asked_key){.key = *key, .query = &queries[i], .step = step};
    }
    prepare_next(request);
    return PMIX_SUCCESS;
}

void upcalls_offer_queries(pmix_server_module_t *module)
{
    module->query = on_query;
}
