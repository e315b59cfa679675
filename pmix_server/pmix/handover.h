/* Gives libpmix a connection. It has no call for that and always listens on a TCP port of its
 * own. But it takes `accept` from the C library, and this program defines its own: libpmix's
 * port is then only a doorbell, and whoever else rings it gets nothing. */
#ifndef PMIX_HANDOVER_H
#define PMIX_HANDOVER_H

#include "common/error.h"

/* Returns our end of a new connection to libpmix, or -1. */
int handover_connect(unsigned libpmix_port, struct error *error);

#endif
