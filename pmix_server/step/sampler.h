/* Takes samples of a running step on a thread, and hands each to the plugins' `take_sample`. The
 * first comes after a second, so a short step costs nothing. */
#ifndef STEP_SAMPLER_H
#define STEP_SAMPLER_H

#include "pmix_server/step/sample.h"

void sampler_start(struct server *server,
                   void (*take)(struct server *server, const struct sample *sample));
/* For a plugin's `prepare`. Samples then come more often, and one is exact if memory may have
 * passed the limit. */
void sampler_watch_limit(uint64_t kib);
/* Returns false if a sample is still being taken. */
bool sampler_stop(void);

#endif
