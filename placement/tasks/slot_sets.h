/* The sets that a plan's slots point to. A million tasks have few different masks and lists of GPUs
 * between them, even on nodes that all differ, so each is kept once. */
#ifndef PLACEMENT_SLOT_SETS_H
#define PLACEMENT_SLOT_SETS_H

#include <hwloc.h>

struct slot_sets *slot_sets_create(void);
void slot_sets_destroy(struct slot_sets *sets);

/* These return an equal copy, which lasts as long as `sets` and must not be changed. */
hwloc_bitmap_t slot_sets_bitmap(struct slot_sets *sets, hwloc_const_bitmap_t set);
unsigned *slot_sets_list(struct slot_sets *sets, const unsigned *list, size_t count);

#endif
