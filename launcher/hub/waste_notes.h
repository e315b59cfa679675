/* Decides whether a step wastes what it was given, and says which option would mend that. Each
 * function returns a note that the caller frees, or NULL. They are calculations only. */
#ifndef HUB_WASTE_NOTES_H
#define HUB_WASTE_NOTES_H

#include "placement/plan.h"
#include "wire/proto/launch.h"
#include "wire/proto/usage_messages.h"

/* Before the launch: OMP_NUM_THREADS is more than some task's CPUs. */
char *describe_thread_setting(const struct launch *launch, const struct plan *plan);

char *describe_crowding(const struct crowding *crowding);
char *describe_idle_gpus(const struct idleness *idleness, const struct plan *plan,
                         const struct allocation *allocation);
char *describe_idle_cores(const struct idleness *idleness, const struct plan *plan);
char *describe_full_memory(struct extreme max_of_job, const struct allocation *allocation);

#endif
