/* What groups share with fences. */
#ifndef PMIX_COLLECTIVES_H
#define PMIX_COLLECTIVES_H

#include "pmix_server/step/plugins/pmix/upcalls.h"

bool collective_spans_steps(const pmix_proc_t procs[], size_t count);
/* See calls_join. `info` may have a timeout. */
void collective_join(enum collective_kind kind, const char *name, const pmix_proc_t procs[],
                     size_t proc_count, const pmix_info_t info[], size_t info_count,
                     struct bytes contribution, struct callback callback);

#endif
