/* CPUs of one node waiting to be handed out, in units of whole cores or of single threads. */
#ifndef PLACEMENT_CPU_POOL_H
#define PLACEMENT_CPU_POOL_H

#include "placement/model/machine.h"
#include "placement/request/setting_value.h"

enum grain {
    GRAIN_CORES,          /* amounts count cores */
    GRAIN_ROUND_TO_CORES, /* amounts count threads, and are rounded up to whole cores */
    GRAIN_THREADS,
};

struct pool_shape {
    enum grain grain;
    size_t run;              /* threads that one core gives before the next one's turn; 0 for all */
    enum level groups;       /* what tasks are dealt over */
    enum level sockets;      /* what the next one limits */
    size_t tasks_per_socket; /* 0 for any number */
};

struct pool;

/* `cpus` must outlive the pool. */
struct pool *pool_create(const struct machine *machine, hwloc_const_bitmap_t cpus,
                         const struct pool_shape *shape);
void pool_destroy(struct pool *pool);

/* For a task that must share: frees `region` again, but for the `cpus` that it already has. */
void pool_refill(struct pool *pool, hwloc_const_bitmap_t region, hwloc_const_bitmap_t cpus);
/* How much there is, free or not; in `region`, unless that is NULL. */
size_t pool_size(const struct pool *pool, hwloc_const_bitmap_t region);
size_t pool_group_count(const struct pool *pool);
size_t pool_group_size(const struct pool *pool, size_t group);

/* Each of these moves up to `amount` into a task's `cpus`, and returns how much is still missing.
 */
size_t pool_take_in(struct pool *pool, hwloc_const_bitmap_t region, size_t amount,
                    hwloc_bitmap_t cpus);
size_t pool_take_of_group(struct pool *pool, size_t group, size_t amount, hwloc_bitmap_t cpus);
/* In one of the orders of -m's second level. Each call goes on where the last one ended. */
size_t pool_deal(struct pool *pool, enum order order, size_t amount, hwloc_bitmap_t cpus);
/* Nearest to `region` first. It takes nothing of `forbidden`, which may be NULL, and between
 * equals it spares `spared`. */
size_t pool_take_near(struct pool *pool, hwloc_const_bitmap_t region,
                      hwloc_const_bitmap_t forbidden, hwloc_const_bitmap_t spared, size_t amount,
                      hwloc_bitmap_t cpus);

#endif
