/* The event loop of a process that lingers. */
#ifndef COMMON_LOOP_H
#define COMMON_LOOP_H

#include <ev.h>

/* A loop that does not wake while nothing happens. Returns NULL with errno set on failure. */
struct ev_loop *loop_create_quiet(void);

#endif
