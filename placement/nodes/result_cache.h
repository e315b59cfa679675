/* Remembers what was worked out for a key of a few words, so that equal nodes cost nothing. */
#ifndef PLACEMENT_RESULT_CACHE_H
#define PLACEMENT_RESULT_CACHE_H

#include "common/buffer.h"

#include <hwloc.h>
#include <stdint.h>

/* A zeroed memo is empty. */
struct memo {
    struct buffer key; /* the one being spelled */
    struct memo_entry *entries;
    size_t count, capacity;
};

/* These spell the next key. */
void memo_key_number(struct memo *memo, uint64_t number);
void memo_key_pointer(struct memo *memo, const void *pointer);
void memo_key_set(struct memo *memo, hwloc_const_bitmap_t set);

/* Where the result for that key is kept: NULL at first. Good until the next call. */
void **memo_result(struct memo *memo);
/* Empties the memo. `destroy`, unless NULL, is called on each result. */
void memo_free(struct memo *memo, void (*destroy)(void *result));

#endif
