/* What changes a node's state in the ledger, and what users hear of it. */
#ifndef HUB_NODES_H
#define HUB_NODES_H

#include "launcher/hub/command.h"
#include "wire/proto/frame.h"

struct node_watch *nodes_create(struct hub *hub);

void nodes_set_state(struct hub *hub, uint32_t node, enum node_state state);
/* Takes for silent the nodes on which the step would not die. */
void nodes_set_aside_busy(const struct step *step);
/* Takes AGENT_OUTAGE, and tells the commands that wait for those nodes. */
void nodes_report_outage(struct hub *hub, const struct frame *frame);

/* Lines of lists are what nodes are judged by. Suspicion ends with the last list's connection. */
void nodes_take_start(const struct step *step);
void nodes_take_end(const struct step *step, enum step_result result);
void nodes_drop_connection(struct hub *hub, const struct connection *connection);

/* Tells the client, even under --quiet, if the plan is smaller for want of silent or lost nodes. */
void nodes_warn_if_smaller(const struct step *step);

#endif
