/* What changes a node's state in the ledger, and what users hear of it. */
#ifndef HUB_NODES_H
#define HUB_NODES_H

#include "launcher/hub/command.h"
#include "wire/proto/frame.h"

struct node_watch *nodes_create(struct hub *hub);

void nodes_set_state(struct hub *hub, uint32_t node, enum node_state state);
/* Changes only a node that is in use. */
void nodes_set_drained(struct hub *hub, uint32_t node, bool is_drained);
/* Whether every node is silent or lost. */
bool nodes_are_all_out(const struct hub *hub);
/* Takes for silent the nodes on which the step would not die. */
void nodes_set_aside_busy(const struct step *step);
/* Takes AGENT_OUTAGE, and tells the commands that wait for those nodes. */
void nodes_report_outage(struct hub *hub, const struct frame *frame);

/* For how many seconds a node has been out of reach, as far as is known; else 0. */
double nodes_silence(const struct hub *hub, size_t node);

/* Lines of lists are what nodes are judged by. Suspicion ends with the last list's connection. */
void nodes_take_start(const struct step *step);
void nodes_take_end(const struct step *step, enum step_result result);
void nodes_drop_connection(struct hub *hub, const struct connection *connection);

/* Fails if the plan is smaller for want of nodes that are only silent, as srun would count on
 * those. If it is for want of nodes that Slurm has taken, the client is told, even under --quiet.
 */
bool nodes_check_size(const struct step *step, struct error *error);

#endif
