#include "pmix_server/step/plugins/pmi/kvs.h"

#include "common/memory.h"
#include "wire/transport/shared_data.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct pair {
    const char *key, *value; /* in `text`, or in a block */
    char text[];
};

static int compare_keys(const void *left, const void *right)
{
    const struct pair *a = left, *b = right;
    return strcmp(a->key, b->key);
}

static void insert(struct kvs *store, struct pair *pair)
{
    struct pair **stored = must(tsearch(pair, &store->tree, compare_keys));
    if (*stored != pair)
        free(*stored);
    *stored = pair;
}

void kvs_put(struct kvs *store, const char *key, const char *value)
{
    const size_t key_size = strlen(key) + 1, value_size = strlen(value) + 1;
    struct pair *pair = xcalloc(1, sizeof *pair + key_size + value_size);
    pair->key = memcpy(pair->text, key, key_size);
    pair->value = memcpy(pair->text + key_size, value, value_size);
    insert(store, pair);
}

void kvs_add_reply(struct kvs *store, const struct reply *reply)
{
    if (reply->data.length == 0)
        return;
    struct shared_data *block = shared_data_keep(reply);
    store->blocks = xreallocarray(store->blocks, store->block_count + 1, sizeof(void *));
    store->blocks[store->block_count++] = block;

    struct bytes rest = {shared_data_bytes(block), reply->data.length};
    for (const char *key, *value; key_values_next(&rest, &key, &value);) {
        struct pair *pair = xcalloc(1, sizeof *pair);
        pair->key = key;
        pair->value = value;
        insert(store, pair);
    }
}

const char *kvs_get(const struct kvs *store, const char *key)
{
    struct pair *const *stored = tfind(&(struct pair){.key = key}, &store->tree, compare_keys);
    return stored ? (*stored)->value : NULL;
}

void kvs_free(struct kvs *store)
{
    tdestroy(store->tree, free);
    for (size_t i = 0; i < store->block_count; i++)
        shared_data_release(store->blocks[i]);
    free(store->blocks);
    *store = (struct kvs){0};
}
