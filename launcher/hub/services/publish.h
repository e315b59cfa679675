/* The names that ranks publish. All steps of the job share them, which is how two pxrun
 * commands meet. */
#ifndef HUB_SERVICES_PUBLISH_H
#define HUB_SERVICES_PUBLISH_H

#include "launcher/hub/step.h"

struct names *names_create(struct hub *hub);
/* Take CALL_PUBLISH, CALL_UNPUBLISH and CALL_LOOKUP. */
void names_publish(struct step_node *node, struct message *message);
void names_unpublish(struct step_node *node, struct message *message);
void names_lookup(struct step_node *node, struct message *message);
/* Whether a rank of the step waits for a name, as MPI's parents do for their children's. */
bool names_are_awaited(const struct names *names, uint32_t step);
void names_drop_step(struct names *names, const struct step *step);

#endif
