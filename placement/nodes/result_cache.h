/* A hash table of what was worked out for a key, so that equal nodes are worked out once. */
#ifndef PLACEMENT_RESULT_CACHE_H
#define PLACEMENT_RESULT_CACHE_H

#include <hwloc.h>
#include <stdint.h>

/* A zeroed cache is empty. */
struct result_cache {
    unsigned long *words; /* of all keys */
    size_t word_count, word_capacity;
    size_t next_key; /* where it starts */
    struct cache_entry *entries;
    size_t count, capacity;
};

/* These build the next key. */
void cache_key_add_number(struct result_cache *cache, uint64_t number);
void cache_key_add_pointer(struct result_cache *cache, const void *pointer);
void cache_key_add_bitmap(struct result_cache *cache, hwloc_const_bitmap_t set);

/* Where the result for that key is kept: NULL at first. Good until the next call. */
void **cache_lookup(struct result_cache *cache);
/* Empties the cache. `destroy`, unless NULL, is called on each result. */
void cache_free(struct result_cache *cache, void (*destroy)(void *result));

#endif
