/* --prolog and --epilog, which run beside the client while its loop goes on. */
#ifndef CLIENT_SCRIPTS_H
#define CLIENT_SCRIPTS_H

#include "launcher/client/printer.h"

enum script_kind { SCRIPT_PROLOG, SCRIPT_EPILOG, SCRIPT_KIND_COUNT };
enum script_state { SCRIPT_SUCCEEDED, SCRIPT_RUNNING, SCRIPT_FAILED };

/* Those of one step. One runs at a time. */
struct scripts;

/* Returns NULL if the step has neither, and all calls below accept that. As under srun, the step's
 * command becomes the arguments. The options tell the user's scripts from the site's. */
struct scripts *scripts_create(const struct placed_step *step, const struct options *options,
                               const struct strings *command, struct printer *printer);
void scripts_destroy(struct scripts *scripts);

/* A failure has been reported. As under srun, the site's scripts fail nothing. */
enum script_state scripts_start(struct scripts *scripts, enum script_kind kind);
/* For after SIGCHLD, while one is running. */
enum script_state scripts_poll(struct scripts *scripts);
/* Sends a signal to the one that is running, if any. */
void scripts_signal(const struct scripts *scripts, int number);

#endif
