/* The process sets that ranks have defined, and the groups that ranks on this node belong to. They
 * are kept for queries, on the loop's thread. */
#ifndef PMIX_PROCESS_SETS_H
#define PMIX_PROCESS_SETS_H

#include "pmix_server/step/topics.h"

#include <pmix.h>

enum set_kind { PROCESS_SET, PROCESS_GROUP, SET_KIND_COUNT };

/* The members are copied. With none, the name is removed. */
void process_sets_put(enum set_kind kind, const char *name, const pmix_proc_t members[],
                      size_t count);
const struct strings *process_sets_names(enum set_kind kind);
/* NULL if there is none. */
const pmix_data_array_t *process_sets_find(enum set_kind kind, const char *name);

/* From any thread. The set is defined on all nodes of the step's relatives. */
void process_sets_define(struct server *server, const char *name, const pmix_proc_t members[],
                         size_t count);
extern const struct topic process_set_topic;

#endif
