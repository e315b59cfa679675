/* What a command's options and variables say about the back end. The hub makes the choice. */
#ifndef CLIENT_BACKEND_REQUEST_H
#define CLIENT_BACKEND_REQUEST_H

#include "common/error.h"
#include "launcher/options/options.h"
#include "wire/proto/backend_messages.h"
#include "wire/proto/launch.h"

/* Fills a zeroed request, for a launch whose programs are described. */
bool backend_request_fill(const struct options *options, const struct launch *launch,
                          struct backend_request *request, struct error *error);

#endif
