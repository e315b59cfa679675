/* Finite sets of CPUs, GPUs or NUMA nodes: what hwloc's bitmaps lack. */
#ifndef PLACEMENT_BITMAP_H
#define PLACEMENT_BITMAP_H

#include "common/limits.h"

#include <hwloc.h>
#include <limits.h>
#include <stdbool.h>

hwloc_bitmap_t bitmap_create(void);
hwloc_bitmap_t bitmap_copy(hwloc_const_bitmap_t set);
size_t bitmap_size(hwloc_const_bitmap_t set);
/* The member that has `position` members below it. There must be one. */
unsigned bitmap_member(hwloc_const_bitmap_t set, size_t position);

/* `count` empty sets. */
hwloc_bitmap_t *bitmaps_create(size_t count);
void bitmaps_destroy(hwloc_bitmap_t *sets, size_t count);

/* Adds the ranges at *cursor, such as "1-7,9", and moves past them. Members are below `limit`. */
bool bitmap_scan(const char **cursor, unsigned limit, hwloc_bitmap_t set);
/* The same for a whole string, which is empty for no member. */
bool bitmap_parse(const char *text, unsigned limit, hwloc_bitmap_t set);
/* The set as ranges. The caller frees the text. */
char *bitmap_format(hwloc_const_bitmap_t set);

enum { BITS_PER_WORD = CHAR_BIT * sizeof(unsigned long) };

/* A copy of a set of CPUs, for loops over a machine's: each test of a bitmap is a call into hwloc,
 * and those were a large part of planning. */
struct flat_cpuset {
    unsigned long words[MAX_CPUS / BITS_PER_WORD];
};

/* Only numbers below `limit` may be asked about. */
void flat_cpuset_fill(struct flat_cpuset *flat, hwloc_const_bitmap_t cpus, size_t limit);

static inline bool flat_cpuset_has(const struct flat_cpuset *flat, unsigned cpu)
{
    return flat->words[cpu / BITS_PER_WORD] >> cpu % BITS_PER_WORD & 1;
}

/* The inside of a for statement, which declares `member`. */
#define EACH_MEMBER(member, set)                                                                   \
    int member = hwloc_bitmap_first(set);                                                          \
    (member) >= 0;                                                                                 \
    (member) = hwloc_bitmap_next(set, member)

#endif
