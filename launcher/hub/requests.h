/* What clients ask of the hub. */
#ifndef HUB_REQUESTS_H
#define HUB_REQUESTS_H

#include "launcher/hub/connection.h"

/* Their owner is the hub. */
extern const struct connection_callbacks request_callbacks;

#endif
