/* Looks into running steps: passes a client's question to their nodes, and their answers back. It
 * also asks by itself, once, which ranks keep the others waiting in MPI_Init. */
#ifndef HUB_SERVICES_INSPECT_H
#define HUB_SERVICES_INSPECT_H

#include "launcher/hub/command.h"
#include "launcher/records/reports.h"

struct inquiries *inquiries_create(struct hub *hub);
/* Takes CLIENT_INSPECT, and finishes that request in the end. */
void inquiries_take_request(struct inquiries *all, struct connection *connection, uint32_t id,
                            const struct inspection *inspection);
/* Takes NODE_INSPECTED. */
void inquiries_take_answer(struct step_node *node, struct message *message);
/* Of all its steps that run, if any do. `collected` gets what has come when the nodes have
 * answered, or their time or the steps are over. */
void inquiries_collect_stacks(struct command *command,
                              void (*collected)(struct command *command, struct reports *reports));
/* The step's first rank has called MPI_Init. */
void inquiries_watch_mpi_init(struct step *step);

void inquiries_drop_node(struct inquiries *all, const struct step_node *node);
void inquiries_drop_step(struct inquiries *all, const struct step *step);
void inquiries_drop_connection(struct inquiries *all, const struct connection *connection);

#endif
