/* --prolog and --epilog, which run beside the client. */
#ifndef CLIENT_SCRIPTS_H
#define CLIENT_SCRIPTS_H

#include "common/error.h"
#include "pmix_server/proto/message.h"

/* Fills their environment, from the step's number and the rest of TELL_PLACED. */
void scripts_describe_step(struct strings *environment, const struct placed_step *step);

/* Does nothing without a path. As under srun, the step's command becomes the arguments. */
bool script_run(const char *option, const char *path, const struct strings *command,
                const struct strings *environment, struct error *error);

#endif
