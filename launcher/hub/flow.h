/* Back-pressure for a step's streams. A node sends output only on credit, and gets credit back
 * only while the client keeps up. Input moves a chunk at a time: the next is asked for when every
 * node has stored the last and some task has read it all. */
#ifndef HUB_FLOW_H
#define HUB_FLOW_H

#include "launcher/hub/step.h"

uint32_t flow_credit_for(size_t node_count);

void flow_pass_output(struct member *member, struct bytes payload);
void flow_confirm_output(struct client *client, size_t bytes);

void flow_send_input(struct step *step, struct bytes chunk);
void flow_take_input_receipt(struct member *member);
void flow_want_input(struct step *step);

#endif
