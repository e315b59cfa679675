/* CPUs of one node waiting to be handed out, in units of whole cores or of single threads. */
#ifndef PLACEMENT_CPU_POOL_H
#define PLACEMENT_CPU_POOL_H

#include "placement/model/machine.h"
#include "placement/request/setting_value.h"
#include "placement/tasks/nearest_cpus.h"

enum granularity {
    UNIT_CORE,            /* amounts count cores */
    UNIT_CORE_OF_THREADS, /* amounts count threads, and are rounded up to whole cores */
    UNIT_THREAD,
};

struct cpu_pool_shape {
    enum granularity granularity;
    size_t run; /* threads that one core gives before the next one's turn; 0 for all */
    enum topology_level groups;  /* what tasks are spread over */
    enum topology_level sockets; /* what the next one limits */
    size_t tasks_per_socket;     /* 0 for any number */
};

struct cpu_pool;

/* `cpus` must outlive the pool. */
struct cpu_pool *pool_create(const struct machine *machine, hwloc_const_bitmap_t cpus,
                             const struct cpu_pool_shape *shape);
void pool_destroy(struct cpu_pool *pool);

/* For a task that must share: frees `region` again, but for the `cpus` that it already has. */
void pool_refill(struct cpu_pool *pool, hwloc_const_bitmap_t region, hwloc_const_bitmap_t cpus);
/* How much there is, free or not; in `region`, unless that is NULL. */
size_t pool_size(const struct cpu_pool *pool, hwloc_const_bitmap_t region);
size_t pool_group_count(const struct cpu_pool *pool);
size_t pool_group_size(const struct cpu_pool *pool, size_t group);

/* Each of these moves up to `amount` into a task's `cpus`, and returns how much is still missing.
 * A region must not change while the pool lives. */
size_t pool_take_in(struct cpu_pool *pool, hwloc_const_bitmap_t region, size_t amount,
                    hwloc_bitmap_t cpus);
size_t pool_take_of_group(struct cpu_pool *pool, size_t group, size_t amount, hwloc_bitmap_t cpus);
/* In one of the orders of -m's second level. Each call goes on where the last one ended. */
size_t pool_take_in_order(struct cpu_pool *pool, enum distribution_order order, size_t amount,
                          hwloc_bitmap_t cpus);
/* In the given order, which must outlive the pool. */
size_t pool_take_near(struct cpu_pool *pool, const struct nearest_cpus *nearest, size_t amount,
                      hwloc_bitmap_t cpus);

#endif
