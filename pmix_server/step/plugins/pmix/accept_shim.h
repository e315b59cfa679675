/* Gives libpmix a connection. It has no call for that and always listens on a TCP port of its
 * own. But it takes `accept` from the C library, and this program defines its own: libpmix's
 * port then only wakes its listener, and whoever else connects there gets nothing. */
#ifndef PMIX_ACCEPT_SHIM_H
#define PMIX_ACCEPT_SHIM_H

#include "common/error.h"

/* Returns our end of a new connection to libpmix, or -1. */
int accept_shim_connect(unsigned libpmix_port, struct error *error);

#endif
