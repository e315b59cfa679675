#include "pmix_server/step/plugins/pmix/upcalls.h"

struct server *hosted;
_Atomic unsigned long client_major_version;

pmix_status_t upcall_status(enum reply_status status)
{
    static const pmix_status_t statuses[REPLY_STATUS_COUNT] = {
        [REPLY_OK] = PMIX_SUCCESS,
        [REPLY_FAILED] = PMIX_ERROR,
        [REPLY_NOT_FOUND] = PMIX_ERR_NOT_FOUND,
        [REPLY_DUPLICATE] = PMIX_ERR_DUPLICATE_KEY,
        [REPLY_TIMED_OUT] = PMIX_ERR_TIMEOUT,
        [REPLY_UNREACHABLE] = PMIX_ERR_UNREACH,
        [REPLY_NO_ROOM] = PMIX_ERR_OUT_OF_RESOURCE,
    };
    return statuses[status];
}

const pmix_value_t *upcall_find(const pmix_info_t info[], size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(info[i].key, key) == 0)
            return &info[i].value;
    return NULL;
}

const char *upcall_text(const pmix_info_t info[], size_t count, const char *key)
{
    const pmix_value_t *value = upcall_find(info, count, key);
    return value && value->type == PMIX_STRING ? value->data.string : NULL;
}

/* A key without a value counts as true. */
bool upcall_flag(const pmix_info_t info[], size_t count, const char *key)
{
    const pmix_value_t *value = upcall_find(info, count, key);
    return value && (value->type != PMIX_BOOL || value->data.flag);
}

uint32_t upcall_number(const pmix_info_t info[], size_t count, const char *key, uint32_t otherwise)
{
    const pmix_value_t *value = upcall_find(info, count, key);
    switch (value ? value->type : PMIX_UNDEF) {
    case PMIX_INT:
    case PMIX_UINT:
    case PMIX_INT32:
    case PMIX_UINT32:
        return value->data.uint32;
    case PMIX_SIZE:
        return (uint32_t)value->data.size;
    case PMIX_UINT8:
    case PMIX_PERSIST:
    case PMIX_DATA_RANGE:
        return value->data.uint8;
    default:
        return otherwise;
    }
}

void upcall_finish_operation(void *context, const struct reply *reply)
{
    const struct operation *operation = context;
    if (operation->done)
        operation->done(reply->status == REPLY_OK ? operation->status
                                                  : upcall_status(reply->status),
                        operation->data);
}
