/* A hash table with open addressing, at most half full. */
#include "placement/nodes/result_cache.h"

#include "common/memory.h"

#include <string.h>

struct memo_entry {
    uint64_t hash;
    struct buffer key; /* empty in an unused entry */
    void *result;
};

void memo_key_number(struct memo *memo, uint64_t number)
{
    buffer_append(&memo->key, &number, sizeof number);
}

void memo_key_pointer(struct memo *memo, const void *pointer)
{
    memo_key_number(memo, (uintptr_t)pointer);
}

void memo_key_set(struct memo *memo, hwloc_const_bitmap_t set)
{
    const unsigned words = (unsigned)hwloc_bitmap_nr_ulongs(set);
    memo_key_number(memo, words);
    for (unsigned i = 0; i < words; i++)
        memo_key_number(memo, hwloc_bitmap_to_ith_ulong(set, i));
}

static uint64_t hash_of(const struct buffer *key)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */
    for (size_t i = 0; i < key->length; i++)
        hash = (hash ^ (unsigned char)key->data[i]) * UINT64_C(0x100000001b3);
    return hash ^ hash >> 32;
}

static struct memo_entry *find(const struct memo *memo, uint64_t hash, const struct buffer *key)
{
    for (size_t i = hash;; i++) {
        struct memo_entry *entry = &memo->entries[i % memo->capacity];
        if (!entry->key.length || (entry->hash == hash && entry->key.length == key->length &&
                                   memcmp(entry->key.data, key->data, key->length) == 0))
            return entry;
    }
}

static void grow(struct memo *memo)
{
    const struct memo old = *memo;
    memo->capacity = MAX(2 * old.capacity, 8);
    memo->entries = xcalloc(memo->capacity, sizeof *memo->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key.length)
            *find(memo, old.entries[i].hash, &old.entries[i].key) = old.entries[i];
    free(old.entries);
}

void **memo_result(struct memo *memo)
{
    if (2 * memo->count >= memo->capacity)
        grow(memo);
    const uint64_t hash = hash_of(&memo->key);
    struct memo_entry *entry = find(memo, hash, &memo->key);
    if (!entry->key.length) {
        entry->hash = hash;
        buffer_append(&entry->key, memo->key.data, memo->key.length);
        memo->count++;
    }
    memo->key.length = 0;
    return &entry->result;
}

void memo_free(struct memo *memo, void (*destroy)(void *result))
{
    for (size_t i = 0; i < memo->capacity; i++) {
        if (destroy && memo->entries[i].result)
            destroy(memo->entries[i].result);
        buffer_free(&memo->entries[i].key);
    }
    buffer_free(&memo->key);
    free(memo->entries);
    *memo = (struct memo){0};
}
