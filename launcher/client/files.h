/* The files of --input, --output and --error that all tasks share, which the client opens. */
#ifndef CLIENT_FILES_H
#define CLIENT_FILES_H

#include "wire/proto/launch.h"

/* Patterns; NULL for the standard stream. */
struct client_files {
    const char *input;
    const char *output[STREAM_COUNT];
    bool are_made_for_programs; /* by client_files_make */
};

/* Whether the name is not known until the step has its number. */
bool client_file_is_per_step(const char *pattern);

/* The caller frees the path. As under srun, -D does not move these files. */
char *client_file_path(const char *pattern, const struct launch *launch, uint64_t step);

/* Neither waits for the other end of a FIFO, and nor do reads and writes. They return -1 on
 * failure, and leave errno set: ENXIO means a FIFO that has no reader yet. */
int client_file_open_input(const char *path, struct error *error);
int client_file_open_output(const char *path, bool append, struct error *error);
/* Makes or empties the files to which the nodes of the step's programs append. */
bool client_files_make(const struct launch *launch, uint64_t step, bool append,
                       struct error *error);

#endif
