/* The file from which Cray's PMI learns where every rank is: version 5 of PALS's format. */
#ifndef PALS_APINFO_H
#define PALS_APINFO_H

#include "pmix_server/step/server.h"

/* Appends the file's contents, which are the same on all nodes. */
bool apinfo_format(const struct server *server, struct buffer *file, struct error *error);

#endif
