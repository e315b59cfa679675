/* Calls one hook of every plugin that the step wants. plugin.h says what each is for. */
#ifndef STEP_HOOKS_H
#define STEP_HOOKS_H

#include "pmix_server/step/plugin.h"

/* Also settles which plugins are wanted. Until then none is. */
bool hooks_prepare(struct server *server, struct error *error);
bool hooks_are_ready(const struct server *server);
void hooks_step_environment(const struct server *server, struct variables *environment);
void hooks_task_environment(const struct task *task, struct variables *environment);
bool hooks_before_exec(struct task *task, struct exec_plan *plan, struct error *error);
void hooks_task_started(struct task *task);
void hooks_task_ended(struct task *task, const struct rusage *usage, struct task_end *end);
void hooks_stray_ended(struct task *task, const struct rusage *usage);
void hooks_take_sample(struct server *server, const struct sample *sample);
void hooks_take_shared(struct server *server, const struct shared_value *shared);
void hooks_take_message(struct server *server, const struct message *message);
void hooks_finish(struct server *server);
bool hooks_may_exit(const struct server *server);
bool hooks_forget(struct server *server);

#endif
