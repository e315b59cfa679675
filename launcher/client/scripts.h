/* --prolog, --epilog and the copying for --bcast, which run beside the client while its loop goes
 * on. */
#ifndef CLIENT_SCRIPTS_H
#define CLIENT_SCRIPTS_H

#include "launcher/client/printer.h"

/* Those of one step. One runs at a time. */
struct scripts;

/* Returns NULL if the step has none, and all calls below accept that. The options tell the
 * user's scripts from the site's, which as under srun fail nothing. A failure has been reported
 * when `ended` is called with a few words for it, or else with NULL. */
struct scripts *scripts_create(struct ev_loop *loop, const struct placed_step *step,
                               const struct options *options, struct printer *printer,
                               void (*ended)(void *owner, const char *failure), void *owner);
void scripts_destroy(struct scripts *scripts);

/* These return false if there is nothing to run. As under srun, the step's command becomes the
 * arguments. The epilog runs only if the prolog's turn has come. */
bool scripts_start_prolog(struct scripts *scripts, const struct strings *command);
bool scripts_start_epilog(struct scripts *scripts);
/* Sends a signal to the one that is running, if any. */
void scripts_signal(const struct scripts *scripts, int number);

#endif
