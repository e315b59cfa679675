/* Turns the options and the caller's own state into a submission: environment, directory, umask,
 * limits, and where each stream goes. */
#ifndef CLIENT_WORLD_H
#define CLIENT_WORLD_H

#include "launcher/options/options.h"
#include "pmix_server/proto/submission.h"

/* The files that the client itself reads or writes for the tasks. */
struct client_files {
    const char *input; /* patterns; NULL for the standard stream */
    const char *output[STREAM_COUNT];
};

/* The submission borrows the options' requests. Free it even on failure. */
bool world_describe(const struct options *options, struct submission *submission,
                    struct client_files *files, struct error *error);

/* Reads a --multi-prog file into `launch`. Without -n, its ranks set the number of tasks. */
bool world_read_multiprog(const struct options *options, struct launch *launch,
                          struct error *error);

#endif
