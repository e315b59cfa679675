/* Back-pressure for a step's streams. A node sends output only on credit, and gets credit back
 * only while the client keeps up. Input moves a chunk at a time: the next is asked for when every
 * node has stored the last and some task has read it all. */
#ifndef HUB_SERVICES_STDIO_H
#define HUB_SERVICES_STDIO_H

#include "launcher/hub/command.h"

/* Sets the step's credit for output, so call it before the launch. */
void stdio_start(struct step *step);
void stdio_end(struct step *step);

void stdio_pass_output(struct step_node *node, struct message *message);
void stdio_confirm_output(struct command *command, size_t bytes);
/* So much of a list's output has reached its client. */
void stdio_take_receipt(struct connection *connection, size_t bytes);
bool stdio_is_backed_up(const struct connection *connection);

void stdio_send_input(struct step *step, const struct input_chunk *chunk);
void stdio_take_input_receipt(struct step_node *node);
void stdio_want_input(struct step *step);

#endif
