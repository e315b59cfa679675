/* The tasks' standard input. It comes a chunk at a time, as fast as the fastest task reads.
 * What a slower one has yet to read waits in a nameless file, or holds the input back. */
#ifndef STEP_TASK_INPUT_H
#define STEP_TASK_INPUT_H

#include "pmix_server/step/exec.h"

struct input *input_create(struct server *server);
/* Not once a thread has been started for its spool. */
bool input_can_be_destroyed(const struct input *input);
void input_destroy(struct input *input);

bool input_attach(struct input *input, struct task *task, struct exec_plan *plan,
                  struct error *error);
void input_detach(struct input *input, const struct task *task);

/* Passes on what came before the tasks existed. */
void input_start(struct input *input);
/* An empty chunk ends the input. */
void input_receive(struct input *input, struct bytes chunk);

#endif
