/* The tasks that failed, folded into a summary of a few lines however many there are. */
#ifndef HUB_FAILURES_H
#define HUB_FAILURES_H

#include "wire/proto/node_messages.h"

struct failures *failures_create(void);
void failures_destroy(struct failures *failures);

/* `node` must outlive the failures. */
void failures_add(struct failures *failures, const struct task_end *end, const char *node,
                  bool spawned);

/* Keeps it if it is of the first failure's rank. */
void failures_take_tail(struct failures *failures, const struct error_tail *tail, bool spawned);
bool failures_are_several(const struct failures *failures);
/* NULL if none has failed. */
const char *failures_first_node(const struct failures *failures);
/* A message about the first failure, for while the step goes on. The caller frees it. */
char *failures_report_first(const struct failures *failures);

/* Makes the newest kind of failure count as the first. */
void failures_blame_latest(struct failures *failures);

/* The first failure leads. Tasks that pxrun killed are mentioned only with a `consequence`,
 * which says why, since otherwise the user asked for it or has been told. */
void failures_summarize(const struct failures *failures, const char *consequence,
                        struct strings *lines);

/* "rank 3" or "ranks 0-7,9", cut short if that is long. The caller frees it. */
char *describe_ranks(hwloc_const_bitmap_t ranks);

#endif
