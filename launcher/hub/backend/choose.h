/* Which back end runs a step: the agents, unless they cannot give all that is asked for. */
#ifndef HUB_BACKEND_CHOOSE_H
#define HUB_BACKEND_CHOOSE_H

#include "launcher/hub/step.h"

/* Sets the back end of a command's own step, or says why none can run it. */
bool backend_choose(struct step *step, struct error *error);
/* Has the last word once the step has its plan. Fails if the back end cannot carry out that plan.
 * Sets *explanation, which the caller frees, to why it is this back end. */
bool backend_settle(struct step *step, char **explanation, struct error *error);

#endif
