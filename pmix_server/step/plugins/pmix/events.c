/* libpmix gives a client's event to the clients of its own node, and then to its host. It goes
 * through the hub to the other step servers in its range, which hand it to their libpmix. That
 * would give it to its host again, so it carries a mark. */
#include "pmix_server/step/plugins/pmix/events.h"

#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/step/plugins/pmix/libpmix.h"
#include "pmix_server/step/plugins/pmix/packing.h"
#include "pmix_server/step/plugins/pmix/upcalls.h"

#include <stdlib.h>

#define KEY_IS_RELAYED "pxrun.relayed"

struct relayed_event {
    uint32_t from_step, from_agent;
    int code;
    uint32_t range;
    const char *source_nspace;
    uint32_t source_rank;
    struct bytes info;
};

static const struct field relayed_event_fields[] = {
    {FIELD(relayed_event, from_step)},     {FIELD(relayed_event, from_agent)},
    {FIELD(relayed_event, code)},          {FIELD(relayed_event, range), .bound = UINT8_MAX},
    {FIELD(relayed_event, source_nspace)}, {FIELD(relayed_event, source_rank)},
    {FIELD(relayed_event, info)},
};
static const struct schema relayed_event_schema = {SCHEMA(relayed_event)};

static void on_delivered(pmix_status_t status, void *context)
{
    (void)status;
    info_array_release(context);
}

/* Releases the list. */
static void deliver(pmix_status_t code, const pmix_proc_t *source, pmix_data_range_t range,
                    void *list)
{
    PMIx_Info_list_add(list, KEY_IS_RELAYED, NULL, PMIX_BOOL);
    pmix_data_array_t *info = info_array_from_list(list);
    if (PMIx_Notify_event(code, source, range, info->array, info->size, on_delivered, info) !=
        PMIX_SUCCESS)
        info_array_release(info);
}

/* libpmix keeps the event for ranks that have yet to call, or to register their handlers. */
static void take_event(struct server *server, void *body)
{
    const struct relayed_event *event = body;
    if ((event->from_step == server->info.id && event->from_agent == server->agent_number) ||
        !libpmix_start(server, false, &(struct error){0}))
        return;
    void *list = PMIx_Info_list_start();
    struct bytes rest = event->info;
    for (pmix_info_t info; packed_take(&rest, &info, PMIX_INFO);) {
        PMIx_Info_list_xfer(list, &info);
        PMIX_INFO_DESTRUCT(&info);
    }
    pmix_proc_t source = {.rank = event->source_rank};
    snprintf(source.nspace, sizeof source.nspace, "%s", event->source_nspace);
    deliver(event->code, &source, (pmix_data_range_t)event->range, list);
}

const struct topic event_topic = {"pmix event", &relayed_event_schema, take_event};

/* Those of the processes that a custom range lists. */
static void list_target_steps(struct announcement *announcement, const pmix_value_t *targets)
{
    const bool is_array = targets->type == PMIX_DATA_ARRAY;
    const pmix_proc_t *procs = is_array ? targets->data.darray->array : targets->data.proc;
    const size_t count = is_array ? targets->data.darray->size : 1;
    announcement->steps = xcalloc(count, sizeof *announcement->steps);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(procs[i].nspace, procs[i - 1].nspace) != 0)
            announcement->steps[announcement->step_count++] =
                namespace_step(hosted, procs[i].nspace);
}

static bool names_procs(const pmix_value_t *value)
{
    if (value && value->type == PMIX_DATA_ARRAY)
        return value->data.darray->type == PMIX_PROC && value->data.darray->size > 0;
    return value && value->type == PMIX_PROC;
}

/* The session is the step's relatives: a stranger's default handler would end its program. */
static bool choose_steps(struct announcement *announcement, pmix_data_range_t range,
                         const pmix_info_t info[], size_t count)
{
    const pmix_value_t *targets = upcall_find(info, count, PMIX_EVENT_CUSTOM_RANGE);
    if (names_procs(targets)) {
        list_target_steps(announcement, targets);
    } else if (range == PMIX_RANGE_NAMESPACE) {
        announcement->steps = xcalloc(1, sizeof *announcement->steps);
        announcement->steps[announcement->step_count++] = hosted->info.id;
    }
    return announcement->step_count > 0 || range == PMIX_RANGE_SESSION ||
           range == PMIX_RANGE_GLOBAL || range == PMIX_RANGE_UNDEF;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the type is libpmix's
static pmix_status_t on_notify(pmix_status_t code, const pmix_proc_t *source,
                               pmix_data_range_t range, pmix_info_t info[], size_t count,
                               pmix_op_cbfunc_t done, void *data)
{
    (void)done, (void)data;
    if (upcall_find(info, count, KEY_IS_RELAYED) || range == PMIX_RANGE_LOCAL ||
        range == PMIX_RANGE_PROC_LOCAL)
        return PMIX_OPERATION_SUCCEEDED;

    struct announcement announcement = {.shared.topic = event_topic.name};
    struct buffer packed = {0}, body = {0};
    bool can_go = choose_steps(&announcement, range, info, count);
    for (size_t i = 0; i < count && can_go; i++)
        can_go = packed_append(&packed, &info[i], PMIX_INFO);
    if (can_go) {
        const struct relayed_event event = {
            hosted->info.id, hosted->agent_number, code, range, source->nspace,
            source->rank,    bytes_of(&packed)};
        schema_encode(&relayed_event_schema, &event, &body);
        announcement.shared.body = bytes_of(&body);
        calls_post(hosted->calls, &(struct message){NODE_ANNOUNCE, .announcement = announcement});
    }
    free(announcement.steps);
    buffer_free(&packed);
    buffer_free(&body);
    return can_go ? PMIX_OPERATION_SUCCEEDED : PMIX_ERR_NOT_SUPPORTED;
}

/* Only handlers that ask for the code get it. Open MPI's default handler would abort. */
void events_report_gone(const struct server *server, const struct ranks_gone *gone)
{
    const pmix_proc_t source = namespace_server_proc(server);
    for (size_t i = 0; libpmix_has_started() && i < gone->count; i++) {
        const bool is_step = gone->ranks[i].rank == ALL_RANKS;
        const pmix_proc_t affected =
            namespace_proc(server, gone->step, is_step ? PMIX_RANK_WILDCARD : gone->ranks[i].rank);
        const int status = shell_status(gone->ranks[i].wait_status);
        const pmix_status_t outcome = status == 0 ? PMIX_SUCCESS : PMIX_ERR_JOB_NON_ZERO_TERM;
        void *list = PMIx_Info_list_start();
        PMIx_Info_list_add(list, PMIX_EVENT_AFFECTED_PROC, &affected, PMIX_PROC);
        PMIx_Info_list_add(list, PMIX_EVENT_NON_DEFAULT, NULL, PMIX_BOOL);
        PMIx_Info_list_add(list, PMIX_EXIT_CODE, &status, PMIX_INT);
        if (is_step)
            PMIx_Info_list_add(list, PMIX_JOB_TERM_STATUS, &outcome, PMIX_STATUS);
        deliver(is_step ? PMIX_EVENT_JOB_END : PMIX_ERR_PROC_TERM_WO_SYNC, &source,
                PMIX_RANGE_LOCAL, list);
    }
}

void upcalls_offer_events(pmix_server_module_t *module)
{
    module->notify_event = on_notify;
}
