/* How a command ends: when its steps must be cut short, and with what status. This is decided in
 * the hub, so that it holds while the client is stopped or blocked. */
#ifndef HUB_OUTCOME_H
#define HUB_OUTCOME_H

#include "launcher/hub/step.h"

struct outcome *outcome_create(struct client *client);
void outcome_destroy(struct outcome *outcome);

void outcome_take_waiting(struct outcome *outcome, const struct step *step);
void outcome_start(struct outcome *outcome);
void outcome_take_note(struct outcome *outcome, const char *node, const char *text);
void outcome_take_joining(struct outcome *outcome, struct step *step);
void outcome_take_ends(struct outcome *outcome, struct step *step, struct reader *ends);
void outcome_take_abort(struct outcome *outcome, const struct step *step, struct reader *abort);

/* Sends a signal to all of the command's tasks, and SIGKILL after --kill-wait. A step that has
 * no tasks yet ends at once, so after these two the client may be gone. */
void outcome_end(struct outcome *outcome, int signal_number);
void outcome_fault(struct outcome *outcome, const struct error *cause);

/* Whether the tasks are being ended, or soon will be. */
bool outcome_is_sealed(const struct outcome *outcome);

/* Sends the client the summary of failures, and returns the exit status. */
int outcome_conclude(struct outcome *outcome);
bool outcome_gave_up_waiting(const struct outcome *outcome);

#endif
