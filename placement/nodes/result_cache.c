/* A hash table with open addressing, at most half full. All keys lie end to end in one array, and
 * the next one is built after them, so a lookup allocates nothing. */
#include "placement/nodes/result_cache.h"

#include "common/memory.h"

#include <assert.h>
#include <string.h>

struct cache_entry {
    uint64_t hash;
    size_t key_start, key_length; /* in the cache's words; the length is 0 in an unused entry */
    void *result;
};

/* Returns where `count` more words of the next key go. */
static unsigned long *extend_key(struct result_cache *cache, size_t count)
{
    const size_t start = cache->word_count;
    cache->word_count += count;
    if (cache->word_count > cache->word_capacity) {
        cache->word_capacity = 2 * cache->word_count + 16;
        cache->words = xreallocarray(cache->words, cache->word_capacity, sizeof *cache->words);
    }
    return cache->words + start;
}

void cache_key_add_number(struct result_cache *cache, uint64_t number)
{
    const size_t word_size = sizeof *cache->words;
    memcpy(extend_key(cache, sizeof number / word_size), &number, sizeof number);
}

void cache_key_add_pointer(struct result_cache *cache, const void *pointer)
{
    cache_key_add_number(cache, (uintptr_t)pointer);
}

void cache_key_add_bitmap(struct result_cache *cache, hwloc_const_bitmap_t set)
{
    const unsigned count = (unsigned)hwloc_bitmap_nr_ulongs(set);
    unsigned long *words = extend_key(cache, 1 + count);
    words[0] = count;
    hwloc_bitmap_to_ulongs(set, count, words + 1);
}

static uint64_t hash_of(const unsigned long *words, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        hash = (hash ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15); /* 2^64 over the golden ratio */
        hash ^= hash >> 32;
    }
    return hash * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

/* The entry that has the same key as `wanted`, or else the unused one where it belongs. */
static struct cache_entry *find(const struct result_cache *cache, const struct cache_entry *wanted)
{
    for (size_t i = wanted->hash;; i++) {
        struct cache_entry *entry = &cache->entries[i & (cache->capacity - 1)];
        if (entry->key_length == 0)
            return entry;
        if (entry->hash == wanted->hash && entry->key_length == wanted->key_length &&
            memcmp(cache->words + entry->key_start, cache->words + wanted->key_start,
                   wanted->key_length * sizeof *cache->words) == 0)
            return entry;
    }
}

static void grow(struct result_cache *cache)
{
    const struct result_cache old = *cache;
    cache->capacity = MAX(2 * old.capacity, 8);
    cache->entries = xcalloc(cache->capacity, sizeof *cache->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key_length)
            *find(cache, &old.entries[i]) = old.entries[i];
    free(old.entries);
}

void **cache_lookup(struct result_cache *cache)
{
    assert(cache->word_count > cache->next_key);
    if (2 * cache->count >= cache->capacity)
        grow(cache);
    struct cache_entry wanted = {.key_start = cache->next_key,
                                 .key_length = cache->word_count - cache->next_key};
    wanted.hash = hash_of(cache->words + wanted.key_start, wanted.key_length);
    struct cache_entry *entry = find(cache, &wanted);
    if (entry->key_length == 0) {
        *entry = wanted;
        cache->count++;
        cache->next_key = cache->word_count;
    } else {
        cache->word_count = cache->next_key;
    }
    return &entry->result;
}

void cache_free(struct result_cache *cache, void (*destroy)(void *result))
{
    for (size_t i = 0; destroy && i < cache->capacity; i++)
        if (cache->entries[i].result)
            destroy(cache->entries[i].result);
    free(cache->words);
    free(cache->entries);
    *cache = (struct result_cache){0};
}
