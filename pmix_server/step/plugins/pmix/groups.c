/* Groups, on which Open MPI builds the communicators of sessions. A group is a fence whose number
 * becomes its context. Each node gives its members' endpoints and their PMIX_GROUP_INFO. */
#include "common/memory.h"
#include "pmix_server/step/plugins/pmix/collectives.h"
#include "pmix_server/step/plugins/pmix/libpmix.h"
#include "pmix_server/step/plugins/pmix/packing.h"
#include "pmix_server/step/plugins/pmix/process_sets.h"

#include <stdlib.h>

struct pending_group {
    pmix_info_cbfunc_t done;
    void *data;
    bool constructing;
    char *name;
    pmix_data_array_t members;
};

/* libpmix wants the endpoints of all nodes in one piece. */
static void add_contributions(void *results, struct bytes rest)
{
    struct buffer endpoints = {0};
    for (pmix_info_t info; packed_take(&rest, &info, PMIX_INFO);) {
        if (info.value.type == PMIX_BYTE_OBJECT)
            buffer_append(&endpoints, info.value.data.bo.bytes, info.value.data.bo.size);
        else
            PMIx_Info_list_xfer(results, &info);
        PMIX_INFO_DESTRUCT(&info);
    }
    if (endpoints.length > 0)
        PMIx_Info_list_add(results, PMIX_GROUP_ENDPT_DATA,
                           &(pmix_byte_object_t){endpoints.data, endpoints.length},
                           PMIX_BYTE_OBJECT);
    buffer_free(&endpoints);
}

static void on_grouped(void *context, const struct reply *reply)
{
    const struct pending_group *group = context;
    void *list = PMIx_Info_list_start();
    if (reply->status == REPLY_OK && group->constructing) {
        PMIx_Info_list_add(list, PMIX_GROUP_CONTEXT_ID, &(size_t){reply->number}, PMIX_SIZE);
        PMIx_Info_list_add(list, PMIX_GROUP_MEMBERSHIP, &group->members, PMIX_DATA_ARRAY);
        add_contributions(list, reply->data);
    }
    if (reply->status == REPLY_OK)
        process_sets_put(PROCESS_GROUP, group->name, group->members.array,
                         group->constructing ? group->members.size : 0);
    pmix_data_array_t *results = info_array_from_list(list);
    group->done(upcall_status(reply->status), results->array, results->size, group->data,
                info_array_release, results);
    free(group->members.array);
    free(group->name);
}

/* If the upcall itself fails, libpmix leaves the members waiting. */
static void on_refused(void *context, const struct reply *reply)
{
    (void)reply;
    const struct pending_group *group = context;
    group->done(PMIX_ERR_NOT_SUPPORTED, NULL, 0, group->data, NULL, NULL);
}

static void on_left_locally(void *context, const struct reply *reply)
{
    (void)reply;
    char *name = *(char **)context;
    process_sets_put(PROCESS_GROUP, name, NULL, 0);
    free(name);
}

/* The client would fail to unpack the answer, or wait for ever. */
static bool is_client_too_new(void)
{
    if (client_major_version <= strtoul(libpmix_version(), NULL, 10))
        return false;
    calls_note(hosted->calls,
               "the program makes a PMIx group, as MPI's sessions do, with libpmix %lu, but pxrun "
               "was built with libpmix %s; build pxrun with version %lu or later (configure "
               "--with-pmix=DIR)",
               client_major_version, libpmix_version(), client_major_version);
    return true;
}

/* Clients before libpmix 6 leave out whose it is, and libpmix 6 never answers if it is given that.
 */
static bool names_its_owner(const pmix_value_t *value)
{
    const pmix_data_array_t *array = value->type == PMIX_DATA_ARRAY ? value->data.darray : NULL;
    return array && array->type == PMIX_INFO && array->size > 0 &&
           strcmp(((const pmix_info_t *)array->array)->key, PMIX_PROCID) == 0;
}

static struct buffer gather_contribution(const pmix_proc_t procs[], size_t proc_count,
                                         const pmix_info_t info[], size_t count)
{
    struct buffer packed = {0};
    const bool takes_endpoints = !collective_spans_steps(procs, proc_count);
    for (size_t i = 0; i < count; i++) {
        const bool is_endpoints = strcmp(info[i].key, PMIX_GROUP_ENDPT_DATA) == 0 &&
                                  info[i].value.type == PMIX_BYTE_OBJECT;
        const bool is_group_info =
            strcmp(info[i].key, PMIX_GROUP_INFO) == 0 && names_its_owner(&info[i].value);
        if ((is_endpoints && takes_endpoints) || is_group_info)
            packed_append(&packed, &info[i], PMIX_INFO);
    }
    return packed;
}

static pmix_status_t on_group(pmix_group_operation_t operation, char name[],
                              const pmix_proc_t procs[], size_t proc_count,
                              const pmix_info_t info[], size_t info_count, pmix_info_cbfunc_t done,
                              void *data)
{
    const bool constructing = operation == PMIX_GROUP_CONSTRUCT;
    const bool has_unnamed_members = proc_count == 0 ||
                                     upcall_find(info, info_count, PMIX_GROUP_ADD_MEMBERS) ||
                                     upcall_find(info, info_count, PMIX_GROUP_BOOTSTRAP);
    if ((!constructing && operation != PMIX_GROUP_DESTRUCT) || has_unnamed_members ||
        is_client_too_new()) {
        const struct pending_group refused = {.done = done, .data = data};
        calls_defer(hosted->calls, (struct callback){on_refused, &refused, sizeof refused});
        return PMIX_SUCCESS;
    }

    struct pending_group group = {done, data, constructing, xstrdup(name), {0}};
    /* All members have come, so there is nothing to wait for. Told otherwise, libpmix 5 asks twice.
     */
    if (!constructing && upcall_find(info, info_count, PMIX_GROUP_LOCAL_ONLY)) {
        calls_defer(hosted->calls, (struct callback){on_left_locally, &group.name, sizeof(char *)});
        return PMIX_OPERATION_SUCCEEDED;
    }
    group.members = (pmix_data_array_t){PMIX_PROC, proc_count, xcalloc(proc_count, sizeof *procs)};
    memcpy(group.members.array, procs, proc_count * sizeof *procs);
    struct buffer contribution = gather_contribution(procs, proc_count, info, info_count);
    char *identity = xasprintf("group %s", name);
    collective_join(COLLECTIVE_FENCE, identity, procs, proc_count, info, info_count,
                    bytes_of(&contribution), (struct callback){on_grouped, &group, sizeof group});
    free(identity);
    buffer_free(&contribution);
    return PMIX_SUCCESS;
}

void upcalls_offer_groups(pmix_server_module_t *module)
{
    module->group = on_group;
}
