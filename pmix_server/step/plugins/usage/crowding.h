/* Finds the ranks in which more threads want to run than they have CPUs. It is a calculation on
 * samples, and reads nothing itself. */
#ifndef PLUGINS_USAGE_CROWDING_H
#define PLUGINS_USAGE_CROWDING_H

#include "pmix_server/step/sample.h"
#include "wire/proto/usage_messages.h"

struct crowding_watch *crowding_watch_create(const struct layout *layout, double started);
void crowding_watch_destroy(struct crowding_watch *watch);

/* Returns how many threads wanted to run, in the mean since the last sample, in all ranks. */
double crowding_watch_take(struct crowding_watch *watch, const struct sample *sample);
/* Whether it is sure that the rank is crowded. If so, fills in all of `found` but its ranks. At the
 * step's end a shorter time is enough. */
bool crowding_watch_judge(const struct crowding_watch *watch, size_t local_rank, bool is_at_end,
                          struct crowding *found);

/* How many tasks have the very CPUs of this one. */
uint32_t count_sharers(const struct layout *layout, size_t local_rank);

#endif
