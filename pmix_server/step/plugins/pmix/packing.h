/* PMIx's own types as bytes, which the hub passes on unread, and as arrays for libpmix. */
#ifndef PMIX_PACKING_H
#define PMIX_PACKING_H

#include "common/buffer.h"

#include <pmix.h>

/* Any number of items, also from different nodes, may follow each other. */
bool packed_append(struct buffer *packed, const void *item, pmix_data_type_t type);
/* Takes one off the front, for the caller to destruct. Returns false at the end. */
bool packed_take(struct bytes *rest, void *item, pmix_data_type_t type);

/* Both release a list of PMIx_Info_list_start's. */
pmix_data_array_t *info_array_from_list(void *list);
void info_list_nest(void *list, const char *key, void *inner);
/* It has the type of libpmix's release functions. */
void info_array_release(void *array);

#endif
