/* PMI's keys and values. A zeroed store is empty. */
#ifndef PMI_KVS_H
#define PMI_KVS_H

#include "wire/proto/call_messages.h"

struct kvs {
    void *tree;
    size_t block_count;
    struct shared_data **blocks; /* the data of the replies */
};

void kvs_put(struct kvs *store, const char *key, const char *value);
/* Adds the pairs that a barrier has brought, and makes no copy of them. */
void kvs_add_reply(struct kvs *store, const struct reply *reply);
/* NULL if there is none. It is good until the key is next put. */
const char *kvs_get(const struct kvs *store, const char *key);
void kvs_free(struct kvs *store);

#endif
