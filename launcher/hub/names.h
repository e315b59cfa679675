/* The names that ranks publish. All steps of the job share them, which is how two pxrun
 * commands meet. */
#ifndef HUB_NAMES_H
#define HUB_NAMES_H

#include "launcher/hub/step.h"

struct names *names_create(struct hub *hub);

void names_publish(struct names *names, const struct member *member, uint64_t call,
                   struct reader *reader);
void names_unpublish(struct names *names, const struct member *member, uint64_t call,
                     struct reader *reader);
void names_lookup(struct names *names, const struct member *member, uint64_t call,
                  struct reader *reader);

/* Whether a rank of the step waits for a name, as MPI's parents do for their children's. */
bool names_are_awaited(const struct names *names, uint32_t step);

void names_drop_step(struct names *names, uint32_t step);

#endif
