/* Publishing and looking up names. The hub keeps them, with values that it cannot read. */
#include "common/memory.h"
#include "pmix_server/step/plugins/pmix/packing.h"
#include "pmix_server/step/plugins/pmix/upcalls.h"

#include <stdio.h>
#include <stdlib.h>

static uint32_t flags_of(const pmix_info_t info[], size_t count)
{
    const uint32_t persistence = upcall_number(info, count, PMIX_PERSISTENCE, PMIX_PERSIST_APP);
    const uint32_t range = upcall_number(info, count, PMIX_RANGE, PMIX_RANGE_SESSION);
    const bool outlives = persistence != PMIX_PERSIST_APP && persistence != PMIX_PERSIST_PROC;
    return (persistence == PMIX_PERSIST_FIRST_READ ? NAME_READ_ONCE : 0U) |
           (outlives ? NAME_OUTLIVES_STEP : 0U) |
           (range == PMIX_RANGE_NAMESPACE ? NAME_PRIVATE_TO_STEP : 0U);
}

static void ask(struct message *message, pmix_op_cbfunc_t done, void *data)
{
    const struct operation operation = {done, data, PMIX_SUCCESS};
    calls_ask(hosted->calls, message,
              (struct callback){upcall_finish_operation, &operation, sizeof operation});
}

static pmix_status_t on_publish(const pmix_proc_t *proc, const pmix_info_t info[], size_t count,
                                pmix_op_cbfunc_t done, void *data)
{
    struct publish_call call = {.rank = proc->rank,
                                .flags = flags_of(info, count),
                                .names = xcalloc(count, sizeof *call.names)};
    bool encoded = true;
    for (size_t i = 0; i < count && encoded; i++) {
        /* Directives share the array with the data. */
        if (starts_with(info[i].key, "pmix."))
            continue;
        struct published_name *name = &call.names[call.name_count++];
        name->key = info[i].key;
        struct buffer packed = {0};
        encoded = packed_append(&packed, &info[i].value, PMIX_VALUE);
        name->value = bytes_of(&packed);
    }
    if (encoded)
        ask(&(struct message){CALL_PUBLISH, .publish = call}, done, data);
    for (size_t i = 0; i < call.name_count; i++)
        free((char *)call.names[i].value.data);
    free(call.names);
    return encoded ? PMIX_SUCCESS : PMIX_ERR_PACK_FAILURE;
}

static struct strings borrow(char **keys)
{
    struct strings list = {.items = keys};
    while (keys && keys[list.count])
        list.count++;
    return list;
}

static pmix_status_t on_unpublish(const pmix_proc_t *proc, char **keys, const pmix_info_t info[],
                                  size_t count, pmix_op_cbfunc_t done, void *data)
{
    (void)info, (void)count;
    ask(&(struct message){CALL_UNPUBLISH, .unpublish = {proc->rank, borrow(keys)}}, done, data);
    return PMIX_SUCCESS;
}

struct pending_lookup {
    pmix_lookup_cbfunc_t done;
    void *data;
    size_t key_count;
};

static void on_found(void *context, const struct reply *reply)
{
    const struct pending_lookup *lookup = context;
    pmix_pdata_t *found = xcalloc(lookup->key_count, sizeof *found);
    size_t count = 0;
    for (; count < lookup->key_count && count < reply->name_count; count++) {
        struct published_name name = reply->names[count];
        found[count].proc = namespace_proc(hosted, name.step, name.rank);
        snprintf(found[count].key, sizeof found[count].key, "%s", name.key);
        packed_take(&name.value, &found[count].value, PMIX_VALUE);
    }
    lookup->done(upcall_status(reply->status), count ? found : NULL, count, lookup->data);
    for (size_t i = 0; i < count; i++)
        PMIX_VALUE_DESTRUCT(&found[i].value);
    free(found);
}

/* PMIX_WAIT is a flag, or how many keys to wait for, where 0 means all. */
static uint32_t keys_to_wait_for(const pmix_info_t info[], size_t count, uint32_t key_count)
{
    if (!upcall_flag(info, count, PMIX_WAIT))
        return 0;
    const uint32_t number = upcall_number(info, count, PMIX_WAIT, 0);
    return number ? MIN(number, key_count) : key_count;
}

/* In MPI_Comm_connect, Open MPI waits ten minutes for the port's owner to publish this key. */
static uint32_t only_publisher(const struct strings *keys)
{
    const char *role = keys->count == 1 ? strrchr(keys->items[0], ':') : NULL;
    if (!role || strcmp(role, ":accept") != 0)
        return 0;
    return namespace_step_of_port(hosted, keys->items[0]);
}

static pmix_status_t on_lookup(const pmix_proc_t *proc, char **keys, const pmix_info_t info[],
                               size_t count, pmix_lookup_cbfunc_t done, void *data)
{
    (void)proc;
    const struct strings list = borrow(keys);
    const struct lookup_call call = {
        .keys = list,
        .wanted = keys_to_wait_for(info, count, (uint32_t)list.count),
        .timeout = upcall_number(info, count, PMIX_TIMEOUT, 0),
        .publisher = only_publisher(&list),
    };
    const struct pending_lookup lookup = {done, data, list.count};
    calls_ask(hosted->calls, &(struct message){CALL_LOOKUP, .lookup = call},
              (struct callback){on_found, &lookup, sizeof lookup});
    return PMIX_SUCCESS;
}

void upcalls_offer_names(pmix_server_module_t *module)
{
    module->publish = on_publish;
    module->unpublish = on_unpublish;
    module->lookup = on_lookup;
}
