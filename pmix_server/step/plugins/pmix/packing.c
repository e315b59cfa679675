#include "pmix_server/step/plugins/pmix/packing.h"

#include "common/memory.h"

#include <stdlib.h>

bool packed_append(struct buffer *packed, const void *item, pmix_data_type_t type)
{
    pmix_data_buffer_t own = {0};
    const bool is_packed = PMIx_Data_pack(NULL, &own, (void *)item, 1, type) == PMIX_SUCCESS;
    if (is_packed)
        buffer_append(packed, own.base_ptr, own.bytes_used);
    free(own.base_ptr);
    return is_packed;
}

bool packed_take(struct bytes *rest, void *item, pmix_data_type_t type)
{
    if (rest->length == 0)
        return false;
    char *start = (char *)rest->data;
    pmix_data_buffer_t packed = {start, start + rest->length, start, rest->length, rest->length};
    int32_t count = 1;
    if (PMIx_Data_unpack(NULL, &packed, item, &count, type) != PMIX_SUCCESS)
        return false;
    *rest = (struct bytes){packed.unpack_ptr, rest->length - (size_t)(packed.unpack_ptr - start)};
    return true;
}

pmix_data_array_t *info_array_from_list(void *list)
{
    pmix_data_array_t *array = xcalloc(1, sizeof *array);
    PMIx_Info_list_convert(list, array);
    PMIx_Info_list_release(list);
    array->type = PMIX_INFO; /* also if it is empty */
    return array;
}

void info_list_nest(void *list, const char *key, void *inner)
{
    pmix_data_array_t *array = info_array_from_list(inner);
    PMIx_Info_list_add(list, key, array, PMIX_DATA_ARRAY);
    info_array_release(array);
}

void info_array_release(void *array)
{
    pmix_data_array_t *info = array;
    PMIX_DATA_ARRAY_DESTRUCT(info);
    free(info);
}
