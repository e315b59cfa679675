/* The tasks' output and errors: cut into lines, labelled, and sent to the client or to files on
 * this node. Reading stops when the credit from the hub is spent, which slows the tasks. */
#ifndef STEP_TASK_OUTPUT_H
#define STEP_TASK_OUTPUT_H

#include "pmix_server/step/exec.h"

struct output *output_create(struct server *server);
/* For after output_drain has returned true. */
void output_destroy(struct output *output);

/* Makes the task's output and error streams. Under --pty the first is its terminal. */
bool output_attach(struct output *output, struct task *task, struct exec_plan *plan,
                   struct error *error);

/* Puts out a line as if the task had written it. */
void output_say(const struct task *task, enum stream stream, const char *line);

/* The master of the terminal that --pty gave a task here, or -1. */
int output_terminal(const struct output *output);
void output_resize_terminal(const struct output *output, uint32_t rows, uint32_t columns);

void output_add_credit(struct output *output, uint32_t bytes);
/* Reads on wherever there is room again. */
void output_resume(struct server *server);

/* Whether some process may still write to a pipe, and whether only a slow reader keeps it waiting.
 */
bool output_is_open(const struct output *output);
bool output_is_held_up(const struct output *output);
/* Before the tasks start: output that goes nowhere is read too, and so counts below. */
void output_read_all(struct output *output);
uint64_t output_bytes_read(const struct output *output);
uint64_t output_bytes_sent(const struct output *output);

/* For when no writer is left: reads what remains. Returns false if that needs more room. */
bool output_drain(struct output *output);
/* Once the files are closed: tells the hub how the errors of the tasks that failed ended. */
void output_report_tails(const struct output *output);

#endif
