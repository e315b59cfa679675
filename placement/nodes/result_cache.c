/* A hash table with open addressing, at most half full. */
#include "placement/nodes/result_cache.h"

#include "common/memory.h"

#include <string.h>

struct cache_entry {
    uint64_t hash;
    struct buffer key; /* empty in an unused entry */
    void *result;
};

void cache_key_add_number(struct result_cache *cache, uint64_t number)
{
    buffer_append(&cache->key, &number, sizeof number);
}

void cache_key_add_pointer(struct result_cache *cache, const void *pointer)
{
    cache_key_add_number(cache, (uintptr_t)pointer);
}

void cache_key_add_bitmap(struct result_cache *cache, hwloc_const_bitmap_t set)
{
    const unsigned words = (unsigned)hwloc_bitmap_nr_ulongs(set);
    cache_key_add_number(cache, words);
    for (unsigned i = 0; i < words; i++)
        cache_key_add_number(cache, hwloc_bitmap_to_ith_ulong(set, i));
}

static uint64_t hash_of(const struct buffer *key)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */
    for (size_t i = 0; i < key->length; i++)
        hash = (hash ^ (unsigned char)key->data[i]) * UINT64_C(0x100000001b3);
    return hash ^ hash >> 32;
}

static struct cache_entry *find(const struct result_cache *cache, uint64_t hash,
                                const struct buffer *key)
{
    for (size_t i = hash;; i++) {
        struct cache_entry *entry = &cache->entries[i % cache->capacity];
        if (!entry->key.length || (entry->hash == hash && entry->key.length == key->length &&
                                   memcmp(entry->key.data, key->data, key->length) == 0))
            return entry;
    }
}

static void grow(struct result_cache *cache)
{
    const struct result_cache old = *cache;
    cache->capacity = MAX(2 * old.capacity, 8);
    cache->entries = xcalloc(cache->capacity, sizeof *cache->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key.length)
            *find(cache, old.entries[i].hash, &old.entries[i].key) = old.entries[i];
    free(old.entries);
}

void **cache_lookup(struct result_cache *cache)
{
    if (2 * cache->count >= cache->capacity)
        grow(cache);
    const uint64_t hash = hash_of(&cache->key);
    struct cache_entry *entry = find(cache, hash, &cache->key);
    if (!entry->key.length) {
        entry->hash = hash;
        buffer_append(&entry->key, cache->key.data, cache->key.length);
        cache->count++;
    }
    cache->key.length = 0;
    return &entry->result;
}

void cache_free(struct result_cache *cache, void (*destroy)(void *result))
{
    for (size_t i = 0; i < cache->capacity; i++) {
        if (destroy && cache->entries[i].result)
            destroy(cache->entries[i].result);
        buffer_free(&cache->entries[i].key);
    }
    buffer_free(&cache->key);
    free(cache->entries);
    *cache = (struct result_cache){0};
}
