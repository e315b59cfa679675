/* Sending signals to the tasks, each exactly once though Slurm sends some too. */
#ifndef STEP_SIGNALS_H
#define STEP_SIGNALS_H

#include "pmix_server/step/strays.h"

struct signals *signals_create(struct server *server, struct strays *strays);

void signals_send(struct signals *signals, int number);
/* For a signal that Slurm sent to the agent, and may have sent to its descendants as well. */
void signals_send_unless_seen(struct signals *signals, int number);
/* This process got that signal. */
void signals_note_own(struct signals *signals, int number);

#endif
