/* Turns the options and the caller's own state into a submission: environment, directory, umask,
 * limits, and where each stream goes. */
#ifndef CLIENT_SUBMISSION_H
#define CLIENT_SUBMISSION_H

#include "launcher/client/files.h"
#include "launcher/options/options.h"
#include "wire/proto/submission_messages.h"

/* The submission borrows the options' requests. Free it even on failure. */
bool submission_build(const struct options *options, struct submission *submission,
                      struct client_files *files, struct error *error);

/* Reads a --multi-prog file into `launch`. Without -n, its ranks set the number of tasks. */
bool submission_read_multiprog(const struct options *options, struct launch *launch,
                               struct error *error);

#endif
